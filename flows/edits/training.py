"""Fits a project's own detector, and puts it to use if it beats the shipped one on held-out edits."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ...features.edits import evidence as measuring
from ...features.edits.word_lists import WordLists
from ...models.vandalism.detector import Detector, shipped
from ...models.vandalism.evidence import Evidence, source_of
from ...store.errors import UserError
from ...store.files import replacing
from ...store.project import ProjectFolder
from ...store.user_files.edit_labels import EditLabels, read_edit_labels
from ..settings.vandalism import VandalismSettings
from .detectors import model_file, word_lists
from .examples import file_examples, keep_examples, kept_examples, with_own_labels

MIN_OF_A_CLASS = 5
MIN_REVIEWED_OF_A_CLASS = 20  # where the review queue's labels are all there is
_EDITS_AT_ONCE = 1_000


class TooFewLabels(UserError):
    pass


def fingerprint(settings: VandalismSettings, labels: EditLabels, lists: WordLists) -> str:
    """A hash of everything that a training depends on, except its file."""
    inputs = (settings.model, settings.vandalism_weight, sorted(labels.of_wiki_edits().items()), lists.fingerprint)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def train_edits(
    project: ProjectFolder,
    settings: VandalismSettings,
    path: Path | None,
    wiki: str | None,
    say: Callable[[str], object],
) -> Detector:
    """A file's edits take the place of the last file's, and are kept for later trainings."""
    labels, lists = read_edit_labels(project.edit_labels), word_lists(project, settings)
    if path:
        of_file, summary = file_examples(path, wiki, settings, labels, lists)
        say(summary)
    else:
        of_file = kept_examples(project)
    examples, notes = with_own_labels(project, of_file, labels)
    for note in notes:
        say(note)
    detector = _fit(examples, settings, lists)
    detector.about["fingerprint"] = fingerprint(settings, labels, lists)
    if path:
        keep_examples(project, of_file)
    with replacing(model_file(project)) as scratch, scratch.open("wb") as file:
        detector.save(file)
    return detector


def _fit(examples: pa.Table, settings: VandalismSettings, lists: WordLists) -> Detector:
    y, weights = examples["label"].to_numpy().astype(bool), examples["weight"].to_numpy()
    is_sampled = _fewest(y[weights > 0]) >= MIN_OF_A_CLASS
    if not is_sampled and _fewest(y) < MIN_REVIEWED_OF_A_CLASS:
        raise TooFewLabels(
            f"There are {y.sum():,} vandal and {(~y).sum():,} regular edits to learn from. Training needs "
            f"{MIN_OF_A_CLASS} of each from a file with a `label` column or an export with reverts, or "
            f"{MIN_REVIEWED_OF_A_CLASS} of each from labels/edits.csv."
        )
    from ...models.vandalism import training
    from ...models.vandalism.learners import PAPER_LEARNERS

    given = shipped("edits")
    if not is_sampled:  # What people chose to review says nothing of how common vandalism is.
        rate = given.calibration.base_rate
        weights = np.where(y, rate / y.mean(), (1 - rate) / (1 - y.mean()))
    evidence = _evidence(examples, lists)
    if settings.model in PAPER_LEARNERS:
        name = settings.model
        config = training.StackConfig(measuring.paper_measures(), learners=[PAPER_LEARNERS[name]])
    else:
        name, measures = "own", [name for name in evidence.measures if source_of(name) != "revision"]
        optional = (*measuring.OPTIONAL_SOURCES, "record")
        config = training.StackConfig(measures, measuring.EDIT_BAGS, measuring.LEXICONS, optional)
    config = replace(config, vandalism_weight=settings.vandalism_weight)

    editors = [editor or f"#{row}" for row, editor in enumerate(examples["editor"].to_pylist())]
    own = training.held_out_log_odds(config, evidence, y, training.folds_by_group(y, np.array(editors)))
    held_out = {"shipped": given.log_odds(evidence), name: own}
    if name == "own":
        held_out["blend"] = (held_out["shipped"] + own) / 2
    calibrations = {key: training.calibrate(values, y, weights) for key, values in held_out.items()}
    calibrations["shipped"] = given.calibration
    metrics = {
        key: training.validation_metrics(calibrations[key], values, y, weights) for key, values in held_out.items()
    }

    chosen = settings.model
    if chosen == "auto":
        # A model that has seen only suspects has seen no ordinary edit, so it is only used in a blend.
        allowed = ("shipped", "blend", "own") if is_sampled else ("shipped", "blend")
        chosen = max(allowed, key=lambda key: metrics[key]["pr_auc"])
    stacks = [] if chosen == "shipped" else [training.fit_stack(config, evidence, y)]
    about = {
        "setting": settings.model,
        "chosen": chosen,
        "edits": len(y),
        "vandal_edits": int(y.sum()),
        "candidates": metrics,
    }
    return Detector(stacks + (given.stacks if chosen == "blend" else []), calibrations[chosen], about)


def _fewest(y: np.ndarray) -> int:
    return int(np.bincount(y, minlength=2).min())


def _evidence(examples: pa.Table, lists: WordLists) -> Evidence:
    parts = (examples.slice(start, _EDITS_AT_ONCE) for start in range(0, len(examples), _EDITS_AT_ONCE))
    return Evidence.concatenate(
        [
            measuring.edit_evidence(part, measuring.diffs_of(part, lists), lists, wiki_sources=True, for_training=True)
            for part in parts
        ]
    )
