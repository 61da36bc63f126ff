"""Trains when labels, descriptions, settings or enough pages have changed, and otherwise scores only what changed."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....models.common.neighbours import thread_pools
from ....store.memory import release_memory
from ....store.queries import SQL
from ...context import RunContext
from ...user_code import code_key
from ..retraining import Basis, Stored, reason_to_train
from .advice import keep_advice, renew_advice
from .findings import report_training
from .stored import MODEL, SUMMARY, TrainingSummary
from .supervision import Supervision
from .training_set import sample_keys


class _RowChanges(NamedTuple):
    scored_pages: int
    dropped_rows: int = 0


def predict_topics(run: RunContext, given: Supervision) -> None:
    classifier = run.settings.topics.classifier
    user_code = code_key(run.project.folder, classifier) if classifier else ""
    basis, keys, sample = _basis(run, given), _content_keys(given), sample_keys(given.corpus)
    stored: Stored[TrainingSummary] | None = run.models.load(SUMMARY, user_code)
    changes = None
    if stored and not reason_to_train(stored, basis, _drift(run, stored.model.sample_keys, sample)):
        changes = _update(run, given, keys, stored.model.run_id, user_code)
    if stored is None or changes is None:
        stored, changes = Stored(basis, _train(run, given, keys, sample, user_code)), _RowChanges(len(keys))
        run.models.store(SUMMARY, stored, user_code)
    if not given.topics:
        return
    report_training(run, given, stored.model, changes.scored_pages)
    if any(changes) or stored.model.run_id == run.run_id:
        run.db.execute(SQL["summarise_topics"])
        renew_advice(run, given, keys)
    else:
        run.db.carry_over("topic_summaries")
        keep_advice(run)


def _train(
    run: RunContext, given: Supervision, keys: np.ndarray, sample: np.ndarray, user_code: str
) -> TrainingSummary:
    from .scoring import score_pages  # Their libraries load only for a run that needs them.
    from .training import train

    with thread_pools().limit(limits=1):
        training = train(run, given, sample, user_code)
    release_memory()
    others = np.delete(np.arange(len(keys)), training.rows)
    tables = chain([training.table], score_pages(run, training.trained, given, others))
    run.db.clear("page_topics")
    _append(run, tables, keys[np.append(training.rows, others)], run.run_id)
    return training.summary


def _update(
    run: RunContext, given: Supervision, keys: np.ndarray, trained_in: int, user_code: str
) -> _RowChanges | None:
    """Scores the pages whose key is new. None if the stored model is missing or damaged."""
    if not run.models.find(MODEL, user_code):
        return None
    if not run.db.has_last_rows:
        run.db.carry_over("page_topics")
    scored_keys = run.db.execute(SQL["scored_keys"], {"trained_in": trained_in})[0].to_numpy()
    rows, stale = np.flatnonzero(~np.isin(keys, scored_keys)), scored_keys[~np.isin(scored_keys, keys)]
    if len(rows) or len(stale):
        run.db.execute(SQL["drop_stale_topics"], {"trained_in": trained_in}, stale={"content_key": stale})
    if len(rows):
        from .scoring import score_pages

        if (trained := run.models.load(MODEL, user_code)) is None:
            return None
        _append(run, score_pages(run, trained, given, rows), keys[rows], trained_in)
    return _RowChanges(len(rows), len(stale))


def _append(run: RunContext, tables: Iterable[pa.Table], keys: np.ndarray, trained_in: int) -> None:
    """`keys` has an element for each row of the tables."""
    schema = run.db.execute(SQL["page_topics_columns"]).schema

    def completed() -> Iterator[dict[str, object]]:
        start = 0
        for table in tables:
            columns = {field.name: pa.nulls(len(table), field.type) for field in schema}
            columns |= dict(zip(table.column_names, table.columns, strict=True))
            own_keys, start = keys[start : start + len(table)], start + len(table)
            yield columns | {"content_key": own_keys, "trained_in": np.full(len(table), trained_in)}

    with thread_pools().limit(limits=1):
        run.db.stream("page_topics", schema, completed())
    release_memory()


def _basis(run: RunContext, given: Supervision) -> Basis:
    seeds = {given.corpus.urls[row] for row in given.seeds.tolist()}
    settings = run.settings.topics, run.encoder and run.encoder.fingerprint
    return Basis(settings, (given.labels, seeds, given.described_texts))


def _content_keys(given: Supervision) -> np.ndarray:
    """For each page, a number that changes with its address, its content, the anchors of links to it and `is_clean`."""
    keys = given.corpus.text_keys
    if given.topics:
        keys = keys + 2 * given.corpus.links.incoming_anchor_keys() + given.is_clean
    return keys.view(np.uint64)


def _drift(run: RunContext, before: np.ndarray, now: np.ndarray) -> str | None:
    changed_share = 1 - np.isin(now, before).sum() / max(len(before), len(now), 1)
    return "many pages changed" if changed_share > run.settings.topics.retrain_share else None
