"""Trains when labels, descriptions, settings or enough pages have changed, and otherwise scores only what changed."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from ....features.corpus import Corpus
from ....models.common.neighbours import thread_pools
from ....store.ids import id_of
from ....store.memory import release_memory
from ....store.queries import SQL
from ...context import RunContext
from ...user_code import code_key
from ..retraining import Basis, Stored, reason_to_train
from . import stored
from .advice import keep_advice, renew_advice
from .findings import report_training
from .stored import MODEL, SUMMARY, TrainingSummary
from .supervision import Supervision


def predict_topics(run: RunContext, given: Supervision) -> None:
    classifier = run.settings.topics.classifier
    user_code = code_key(run.project.folder, classifier) if classifier else ""
    basis, keys, sample_keys = _basis(run, given), _content_keys(given), _sample_keys(given.corpus)
    last: Stored[TrainingSummary] | None = run.models.load(SUMMARY, user_code)
    with thread_pools().limit(limits=1):
        changes = None
        if last and not reason_to_train(last, basis, _drift(run, last.model.sample_keys, sample_keys)):
            changes = _update(run, given, keys, last.model.run_id, user_code)
        if last is None or changes is None:
            last, changes = Stored(basis, _train(run, given, keys, sample_keys, user_code)), (len(keys), 0)
            run.models.store(SUMMARY, last, user_code)
        if given.topics:
            report_training(run, given, last.model, scored=changes[0])
            if any(changes):
                run.db.execute(SQL["summarise_topics"])
                renew_advice(run, given, keys, may_keep_proposals=changes[0] < len(keys))
            else:
                run.db.carry_over("topic_summaries")
                keep_advice(run)


def _train(
    run: RunContext, given: Supervision, keys: np.ndarray, sample_keys: np.ndarray, user_code: str
) -> TrainingSummary:
    from .scoring import score_pages  # Their libraries load only for a run that needs them.
    from .training import train

    training = train(run, given, sample_keys, user_code)
    release_memory()
    others = np.delete(np.arange(len(keys)), training.rows)
    tables = chain([training.table], score_pages(run, training.trained, given, others))
    run.db.clear("page_topics")
    _append(run, tables, keys[np.append(training.rows, others)], run.run_id)
    return training.summary


def _update(
    run: RunContext, given: Supervision, keys: np.ndarray, trained_in: int, user_code: str
) -> tuple[int, int] | None:
    """Returns how many pages were scored and how many rows were dropped, or None if the model is lost."""
    scored_keys = run.db.execute(SQL["scored_keys"], {"trained_in": trained_in})[0].to_numpy()
    rows, stale = np.flatnonzero(~np.isin(keys, scored_keys)), scored_keys[~np.isin(scored_keys, keys)]
    if not run.models.find(MODEL, user_code):
        return None
    if len(rows) or len(stale):
        run.db.execute(SQL["drop_stale_topics"], {"trained_in": trained_in}, stale={"content_key": stale})
    if len(rows):
        from .scoring import score_pages

        if (trained := run.models.load(MODEL, user_code)) is None:
            return None
        _append(run, score_pages(run, trained, given, rows), keys[rows], trained_in)
    return len(rows), len(stale)


def _append(run: RunContext, tables: Iterable[pa.Table], keys: np.ndarray, trained_in: int) -> None:
    """`keys` has an element for each row of the tables."""
    schema = run.db.execute("FROM internal.page_topics LIMIT 0").schema

    def completed() -> Iterator[dict[str, object]]:
        start = 0
        for table in tables:
            columns = {field.name: pa.nulls(len(table), field.type) for field in schema}
            columns |= dict(zip(table.column_names, table.columns, strict=True))
            yield columns | {
                "content_key": keys[start : start + len(table)],
                "trained_in": np.full(len(table), trained_in),
            }
            start += len(table)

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


def _sample_keys(corpus: Corpus) -> np.ndarray:
    """The sample is drawn by address, so the share of it that is new, changed or gone is about that of the crawl."""
    rows = corpus.sample(np.arange(len(corpus)), stored.SAMPLE_PAGES).tolist()
    return np.array([id_of(corpus.urls[row].encode() + corpus.sketches[row].tobytes()) for row in rows], np.int64)


def _drift(run: RunContext, before: np.ndarray, now: np.ndarray) -> str | None:
    changed_share = 1 - np.isin(now, before).sum() / max(len(before), len(now), 1)
    return "many pages changed" if changed_share > run.settings.topics.retrain_share else None
