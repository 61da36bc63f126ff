"""Scores a file of edits, a batch at a time, and stores the results in the project."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ...models.common.parallel import BatchRunner
from ...store.project import ProjectFolder
from ..results import EditScore
from .reader import Read, batch_reader

if TYPE_CHECKING:
    import pyarrow as pa

_THREADS = min(os.cpu_count() or 1, 2)  # Much of scoring holds the interpreter's lock.


def score_file(
    project: ProjectFolder, path: Path, wiki: str | None, say: Callable[[str], object]
) -> Iterator[list[EditScore]]:
    with batch_reader(path) as read:
        yield from _score(project, read, wiki, say)


def _score(
    project: ProjectFolder, read: Read, wiki: str | None, say: Callable[[str], object]
) -> Iterator[list[EditScore]]:
    # The imports are here so that the reader's process starts and reads meanwhile.
    from ..settings import load_settings

    settings = load_settings(project).vandalism
    batches = read(settings.namespaces, settings.reads_whole_revisions)

    from ...crawler.sources.wikis.source import storable_name
    from ...store.edits import open_store
    from ...store.memory import reuse_freed_memory
    from ...store.user_files.edit_labels import read_edit_labels
    from .detectors import predictor_for

    reuse_freed_memory()
    predictor, labels = predictor_for(project, settings), read_edit_labels(project.edit_labels)
    first, decisions, skipped = next(batches), Counter[str](), Counter[str]()
    wiki = storable_name(wiki or "") or first.wiki

    def tables() -> Iterator["pa.Table"]:
        for batch in chain([first], batches):
            skipped.update(batch.skipped)
            if len(batch.edits):
                yield batch.edits

    with open_store(project) as store:
        for scored in BatchRunner(_THREADS, waiting=1).map(predictor.predict, tables()):
            with store.transaction():
                store.append(wiki, scored)
            scores = list(map(EditScore, *(scored[name].to_pylist() for name in EditScore._fields)))
            for row, score in enumerate(scores):
                if (label := labels.of(wiki, score.edit_id)) is not None:
                    scores[row] = score._replace(decision="vandalism" if label else "ok", reasons="labelled by you")
            decisions.update("unreadable" if score.score is None else score.decision for score in scores)
            yield scores
    for line in labels.conflicts:
        say(line)
    counts = [f"{decisions[name]:,} {name}" for name in ("vandalism", "review", "ok")]
    counts += [f"{decisions['unreadable']:,} whose text is hidden or missing"] * bool(decisions["unreadable"])
    say(f"Scored {decisions.total():,} edits of {wiki}: {', '.join(counts)}.")
    for reason, count in skipped.items():
        say(f"Skipped {count:,} {reason}" + ("; see `namespaces` under [vandalism]." if "namespace" in reason else "."))
