"""The stored models of topics and clusters, applied to new pages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...features.encoder import Encoder
from ...features.new_pages import NewPages
from ...features.page_entry import PageEntry
from ...models.common.neighbours import nearest_among, thread_pools
from ...models.topics.model import centred
from ...store.errors import UserError
from ...store.queries import SQL
from ..context import RunContext
from ..stages.clusters.placing import place_pages
from ..stages.clusters.previous import ClusterModel
from ..stages.topics.rows import page_rows
from ..stages.topics.training import PageScores, TrainedTopicModel
from ..user_code import code_key

_RUN_AGAIN = "Run `crawl-classify run --no-crawl` to train them again."


class Predictor:
    """Reads the models once, so that a run which publishes meanwhile changes nothing."""

    def __init__(self, run: RunContext) -> None:
        self._run, self._languages = run, run.db.mapping(SQL["usual_languages"])
        classifier, (published,) = run.settings.topics.classifier, run.db.rows(SQL["models_in_use"])
        user_code = code_key(run.project.folder, classifier) if classifier else ""
        self._template = _load(run, "template")
        topics = _load(run, "topics", user_code) if published["topics"] else None
        self._topics: TrainedTopicModel | None = topics and topics.model
        self._clusters: ClusterModel | None = _load(run, "clusters").model if published["clusters"] else None
        settings, fingerprint = topics.basis.settings if topics else (run.settings.topics, None)
        fingerprint = fingerprint or (self._clusters and self._clusters.encoder)
        self._encoder = _encoder(run, settings.encoder, fingerprint) if fingerprint else None

    @property
    def has_topics(self) -> bool:
        return self._topics is not None

    @property
    def has_clusters(self) -> bool:
        return self._clusters is not None

    def predict(self, entries: Sequence[PageEntry]) -> list[dict[str, Any]]:
        """For each page, its columns of page_topics and page_clusters."""
        corpus = NewPages(entries, self._run.page_store, self._template, self._languages, self._encoder)
        embeddings = corpus.embeddings(np.arange(len(corpus)))
        with thread_pools().limit(limits=1):
            topics = _topic_rows(self._topics, corpus, embeddings) if self._topics else [{}] * len(corpus)
            clusters = _cluster_rows(self._clusters, corpus) if self._clusters else [{}] * len(corpus)
        return [topic | cluster for topic, cluster in zip(topics, clusters, strict=True)]


def _load(run: RunContext, name: str, user_code: str = "") -> Any:
    if (model := run.models.load(name, user_code)) is None:
        raise UserError(f"The stored models are missing, or were made by other code or libraries. {_RUN_AGAIN}")
    return model


def _encoder(run: RunContext, name: str, fingerprint: str) -> Encoder:
    encoder = (
        Encoder(name, run.project.folder, run.page_store.vectors, run.settings.compute.processes or -1)
        if name
        else None
    )
    if encoder is None or encoder.fingerprint != fingerprint:
        raise UserError(f"[topics] encoder has changed since the models were trained. {_RUN_AGAIN}")
    return encoder


def _topic_rows(trained: TrainedTopicModel, corpus: NewPages, embeddings: np.ndarray | None) -> list[dict[str, Any]]:
    """The pages are set beside those that the model was trained on, as a later night sets its new pages."""
    assert trained.model and trained.around
    old, known, count = trained.pages, trained.rows, len(corpus)
    content = trained.reader.read(corpus, np.arange(count), embeddings)
    old_vectors, vectors = old.vectors.astype(np.float32), centred(content.vectors, trained.centre)
    around = trained.around.with_pages(nearest_among(vectors, old_vectors, old.neighbours.indices.shape[1]))
    scores = {name: np.concatenate([old.scores[name], own]) for name, own in trained.model.score(content).items()}
    pages = PageScores(np.vstack([old_vectors, vectors]), scores, around.neighbours)
    # Labelled pages that have left the crawl have rows, but no address to show.
    urls = known.urls + [""] * (len(known.y) - len(known.urls)) + corpus.urls
    y = np.pad(known.y, (0, count), constant_values=-1)
    everyone = known._replace(urls=urls, y=y, is_clean=np.ones(len(y), bool))
    rows = np.arange(len(known.y), len(y))
    return page_rows(everyone, trained, pages, trained.model.predict(scores, around), rows, content).to_pylist()


def _cluster_rows(fitted: ClusterModel, corpus: NewPages) -> list[dict[str, Any]]:
    ids, similarities = place_pages(fitted, corpus, np.arange(len(corpus)))
    pages = zip(ids.tolist(), similarities.tolist(), strict=True)
    return [{"cluster_id": number, "role": "attached", "similarity": near} for number, near in pages]
