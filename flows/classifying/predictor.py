"""The stored models of topics and clusters, applied to new pages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...features.encoder import Encoder
from ...features.new_pages import NewPages
from ...features.page_entry import PageEntry
from ...models.common.neighbours import thread_pools
from ...store.errors import UserError
from ...store.queries import SQL
from ..context import RunContext
from ..stages.clusters.placing import place_pages
from ..stages.clusters.previous import ClusterModel
from ..stages.topics.scoring import score_new_pages
from ..stages.topics.stored import MODEL, TrainedTopicModel
from ..user_code import code_key

_RUN_AGAIN = "Run `crawl-classify run --no-crawl` to train them again."


class Predictor:
    """Reads the models once, so that a run which publishes meanwhile changes nothing."""

    def __init__(self, run: RunContext) -> None:
        self._run, self._languages = run, run.db.mapping(SQL["usual_languages"])
        classifier, (published,) = run.settings.topics.classifier, run.db.rows(SQL["models_in_use"])
        user_code = code_key(run.project.folder, classifier) if classifier else ""
        self._template = _load(run, "template")
        self._topics: TrainedTopicModel | None = _load(run, MODEL, user_code) if published["topics"] else None
        self._clusters: ClusterModel | None = _load(run, "clusters").model if published["clusters"] else None
        name, fingerprint = self._topics.encoder if self._topics else (run.settings.topics.encoder, None)
        fingerprint = fingerprint or (self._clusters and self._clusters.encoder)
        self._encoder = _encoder(run, name, fingerprint) if fingerprint else None

    @property
    def has_topics(self) -> bool:
        return self._topics is not None

    @property
    def has_clusters(self) -> bool:
        return self._clusters is not None

    def predict(self, entries: Sequence[PageEntry]) -> list[dict[str, Any]]:
        """For each page, its columns of page_topics and page_clusters."""
        corpus = NewPages(entries, self._run.page_store, self._template, self._languages, self._encoder)
        with thread_pools().limit(limits=1):
            topics = score_new_pages(self._topics, corpus) if self._topics else [{}] * len(corpus)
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


def _cluster_rows(fitted: ClusterModel, corpus: NewPages) -> list[dict[str, Any]]:
    ids, similarities = place_pages(fitted, corpus, np.arange(len(corpus)))
    pages = zip(ids.tolist(), similarities.tolist(), strict=True)
    return [{"cluster_id": number, "role": "attached", "similarity": near} for number, near in pages]
