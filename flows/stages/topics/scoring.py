"""Scores pages with a trained model, a batch at a time: those outside its sample, changed ones, and for `classify`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ....features.corpus import Corpus
from ....features.topics.fields import LinkedBatch, linked_batches
from ....models.common.neighbours import thread_pools
from ....models.topics.links import LinkGraph, LinkPaths
from ....models.topics.pages import centred
from ....store.queries import SQL
from ...context import RunContext
from .rows import KnownPages, Scored, page_rows
from .stored import TrainedTopicModel
from .supervision import Supervision


class _ScoringTask(NamedTuple):
    batch: LinkedBatch
    known: KnownPages
    paths: LinkPaths | None
    crawl_verdicts: np.ndarray | None


def score_pages(
    run: RunContext, trained: TrainedTopicModel, given: Supervision, rows: np.ndarray
) -> Iterator[pa.Table]:
    """The rows of page_topics for these pages of the corpus, in order. Reading the result does not use `run.db`."""
    corpus, scorer, graph, is_shown = given.corpus, trained.scorer, None, None
    if not len(rows):
        return iter(())
    if scorer:
        training_rows = np.array([corpus.index.get(url, -1) for url in scorer.urls.to_pylist()])
        is_shown = training_rows >= 0
        if scorer.model.uses_links:
            graph = link_graph(given, training_rows, scorer.weights)
    verdicts = crawl_verdicts(run, corpus)

    def task(batch: LinkedBatch) -> _ScoringTask:
        own = batch.pages.rows
        known = known_pages(given, batch.pages.urls, given.is_clean[own])
        return _ScoringTask(batch, known, graph and graph.paths(own), None if verdicts is None else verdicts[own])

    return run.map(partial(_score, trained, is_shown), map(task, linked_batches(corpus, rows, scorer is not None)))


def score_new_pages(trained: TrainedTopicModel, pages: Corpus) -> list[dict[str, Any]]:
    """For pages that have no label, and that no link joins to the crawl."""
    rows = []
    for batch in linked_batches(pages, np.arange(len(pages)), with_links=True):
        count = len(batch.pages)
        known = KnownPages(pa.array(batch.pages.urls, pa.string()), pa.nulls(count, pa.string()), np.ones(count, bool))
        rows += _score(trained, None, _ScoringTask(batch, known, None, None)).to_pylist()
    return rows


def known_pages(given: Supervision, urls: list[str], is_clean: np.ndarray) -> KnownPages:
    return KnownPages(pa.array(urls, pa.string()), pa.array(map(given.labels.get, urls), pa.string()), is_clean)


def link_graph(given: Supervision, training_rows: np.ndarray, weights: np.ndarray) -> LinkGraph:
    is_trainable = given.is_clean | (given.y[: len(given.corpus)] >= 0)
    # Walks help to choose among topics. They made the cut of a lone topic slightly worse.
    return LinkGraph(given.corpus.adjacency, is_trainable, training_rows, weights, may_walk=len(given.topics) > 1)


def crawl_verdicts(run: RunContext, corpus: Corpus) -> np.ndarray | None:
    """`Surroundings.crawl_verdicts` for all pages. None unless the crawl was focused."""
    found = run.db.mapping(SQL["crawl_verdicts"])
    return np.array([found.get(url, 0) for url in corpus.urls], np.int8) if found else None


def _score(trained: TrainedTopicModel, is_shown: np.ndarray | None, task: _ScoringTask) -> pa.Table:
    with thread_pools().limit(limits=1):
        content, scored = trained.reader.read(task.batch), None
        vectors = centred(content.vectors, trained.centre)
        if scorer := trained.scorer:
            around = scorer.neighbours.around(vectors, task.paths, task.crawl_verdicts)
            scored = Scored(scorer.model.predict(scorer.model.score(content), around), around.neighbours)
        return page_rows(trained, is_shown, task.known, content, vectors, scored)
