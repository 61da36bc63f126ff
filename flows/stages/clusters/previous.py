"""Clusters as one run leaves them for the next. Ids and names live in the database, so they outlast any model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....features.clusters.terms import SubjectTerms
from ....features.corpus import Corpus
from ....models.clustering.fitting import FittedClusters
from ....models.clustering.lineage import Signature
from ....store.database import Database
from ....store.queries import SQL


class ClusterPages(NamedTuple):
    corpus: Corpus
    is_trainable: np.ndarray
    versions: np.ndarray
    encoder: str | None
    """The fingerprint of the corpus's encoder."""


@dataclass(frozen=True)
class ClusterModel:
    """A full clustering, as it is stored."""

    terms: SubjectTerms
    clusters: FittedClusters
    ids: np.ndarray
    """The lasting id of each of those clusters."""
    sizes: np.ndarray
    """How many pages that may shape clusters each one had. The last entry counts the unclassified."""
    signatures: list[Signature]
    encoder: str | None
    """The fingerprint of the encoder whose vectors it takes."""

    def labels_of(self, ids: np.ndarray) -> np.ndarray:
        labels = np.full(max(self.ids.max(initial=0), ids.max(initial=0)) + 2, -1)
        labels[self.ids] = np.arange(len(self.ids))
        return labels[ids]


@dataclass
class Members:
    """A value for each page of tonight's corpus."""

    ids: np.ndarray
    """Its cluster, or -1."""
    similarity: np.ndarray
    is_centre: np.ndarray
    is_settled: np.ndarray
    """It took part in the last full clustering, and has not moved since."""

    @classmethod
    def unclassified(cls, pages: int) -> "Members":
        return cls(np.full(pages, -1), np.zeros(pages), np.zeros(pages, bool), np.zeros(pages, bool))


@dataclass(frozen=True)
class PreviousClusters:
    """What tonight starts from: the last run's clusters."""

    members: Members
    is_pending: np.ndarray
    """The page is new or has changed."""
    clusters: dict[int, dict[str, Any]]
    """Rows of internal.clusters, by id."""
    shaping: dict[int, int]
    """For each cluster, how many of its pages could shape it. Some may have left since."""
    next_id: int


def previous_clusters(db: Database, pages: ClusterPages) -> PreviousClusters:
    db.carry_over("cluster_sizes", "cluster_events")
    tonight = {"url": pages.corpus.urls, "version": pages.versions, "position": np.arange(len(pages.corpus))}
    rows = db.execute(SQL["last_page_clusters"], tonight=tonight)
    *members, is_pending = (column.to_numpy().copy() for column in rows.columns)
    clusters = {row["cluster_id"]: row for row in db.rows(SQL["last_clusters"])}
    counts = db.mapping(SQL["last_trainable_counts"])
    shaping = {cluster_id: counts.get(cluster_id, 0) for cluster_id in clusters}
    return PreviousClusters(Members(*members), is_pending, clusters, shaping, db.column(SQL["next_cluster_id"])[0])
