"""The clusters of one language: small communities of a nearest-neighbour graph, joined into subjects."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from graspologic_native import leiden_csr  # pyright: ignore[reportAttributeAccessIssue]
from scipy import sparse

from ..common.neighbours import unit_rows
from .centres import (
    UNCLASSIFIED,
    Placement,
    by_size,
    compact,
    looked_up,
    refined,
    shares,
    spread,
    voted,
    without_small,
)
from .continuity import keep_previous_splits, kinship, successors_of, weaken_between_clusters
from .granularity import join_groups, neighbour_graph
from .links import Smoothing
from .prototypes import Prototypes
from .slices import is_one_subject, joined_if_alike, joined_if_mixed
from .space import MAX_FITTED_PAGES, Space, Views

_NEIGHBOURS_TIMES_SIGNAL = 7.5
_NEIGHBOURS_RANGE = (10, 25)
_PAGES_PER_RESOLUTION = 5
_REFINEMENTS = 2
_PLACED_PAGES = 20_000


class FittedPages(NamedTuple):
    """The pages on which clusters are found."""

    rows: np.ndarray
    unsmoothed: np.ndarray
    """Their vectors, before links have moved them."""

    @classmethod
    def of(cls, vectors: np.ndarray, is_trainable: np.ndarray) -> "FittedPages":
        rows = spread(np.flatnonzero(is_trainable), MAX_FITTED_PAGES)
        return cls(rows, vectors[rows])


@dataclass(frozen=True)
class Communities:
    """A fitted clustering, which can place later pages."""

    space: Space
    smoothing: Smoothing
    prototypes: Prototypes
    means: np.ndarray
    """Each cluster's mean page, towards which a link moves a later page."""

    def centres(self) -> np.ndarray:
        return unit_rows(self.prototypes.centres().sharp)

    def place(self, vectors: np.ndarray, linked: sparse.csr_array, preferred: np.ndarray) -> Placement:
        """`linked` is pages by clusters: the weight of each page's links with the cluster's pages."""
        views = self.space.views(self.smoothing.towards(vectors, linked, self.means))
        return self.prototypes.placement(views, self.prototypes.place(views, preferred))


def smallest_cluster(pages: int) -> int:
    return 2 if pages < 12 else 3 if pages < 200 else 5 if pages < 2_000 else 8


def find_communities(
    vectors: np.ndarray,
    sample: FittedPages,
    space: Space,
    smoothing: Smoothing,
    previous: np.ndarray,
    smallest: int | None,
    seed: int,
) -> tuple[Communities, Placement, np.ndarray]:
    """The clustering, every page's place in it, and which pages formed it. `vectors` are smoothed already.

    `previous` holds earlier clusters (-1: none). They are kept unless the pages clearly differ from them.
    """
    rows, smallest = sample.rows, smallest or smallest_cluster(len(sample.rows))
    labels, prototypes = _cluster_sample(
        space.views(vectors[rows]), space.views(sample.unsmoothed), space.text_signal, previous[rows], smallest, seed
    )
    everyone = np.full(len(vectors), UNCLASSIFIED)
    everyone[rows] = labels
    is_centre, similarity = everyone >= 0, np.zeros(len(vectors), np.float32)
    means, preferred = shares(everyone) @ vectors, looked_up(successors_of(previous, everyone), previous)
    for first in range(0, len(vectors), _PLACED_PAGES):
        part = slice(first, first + _PLACED_PAGES)
        views, own = space.views(vectors[part]), everyone[part]
        others = np.flatnonzero(own < 0)
        own[others] = prototypes.place(views.take(others), preferred[part][others])
        similarity[part] = prototypes.placement(views, own).similarity
    return Communities(space, smoothing, prototypes, means), Placement(everyone, similarity), is_centre


def _cluster_sample(
    sample: Views, text: Views, text_signal: float, previous: np.ndarray, smallest: int, seed: int
) -> tuple[np.ndarray, Prototypes]:
    """Each page's cluster, and the clusters' prototypes. `text` shows the pages before smoothing."""
    pages = len(previous)
    groups, labels = np.zeros(pages, np.int64), np.full(pages, UNCLASSIFIED)
    if pages >= smallest and is_one_subject(sample.plain):
        labels[:] = 0
    elif pages >= smallest:
        # Noisier text gets more neighbours.
        wanted = np.clip(_NEIGHBOURS_TIMES_SIGNAL / max(text_signal, 0.01), *_NEIGHBOURS_RANGE)
        neighbours = neighbour_graph(sample.sharp, int(wanted), seed)
        weakened = weaken_between_clusters(neighbours, previous)
        groups = _leiden_groups(weakened, seed)
        labels = join_groups(sample.sharp, text.sharp, groups, kinship(groups, previous), text_signal)
        preferred = looked_up(successors_of(previous, labels), previous)
        labels = compact(voted(weakened, refined(sample.sharp, labels, _REFINEMENTS, preferred)))
        labels = joined_if_alike(text.plain, sample, labels, previous)
        labels = joined_if_mixed(weakened, sample.plain, labels)
        labels = without_small(keep_previous_splits(labels, previous, neighbours, smallest), smallest)
        prototypes, own = Prototypes.of(sample, labels, groups)
        if len(prototypes.clusters):
            labels[(own >= 0) & ~prototypes.accepts(sample, own, members=True)] = UNCLASSIFIED
    labels = by_size(without_small(labels, smallest))
    return labels, Prototypes.of(sample, labels, groups)[0]


def _leiden_groups(neighbours: sparse.csr_array, seed: int) -> np.ndarray:
    """Leiden communities of a few dozen pages: no larger than any cluster, so that each holds one subject."""
    pages = len(neighbours.indptr) - 1
    if not neighbours.nnz:
        return np.arange(pages)
    graph = neighbours.indptr.astype(np.int64), neighbours.indices.astype(np.int32), neighbours.data, pages
    groups = leiden_csr(*graph, resolution=max(np.sqrt(pages / _PAGES_PER_RESOLUTION), 1), iterations=2, seed=seed)[1]
    return np.array([groups[page] for page in range(pages)])
