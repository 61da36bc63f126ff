"""Smooths pages over their links, and measures how far that helps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..common.neighbours import unit_rows
from .centres import membership, spread
from .held_out import SCORED_PAGES, Halves, best_weight, held_out_score, settled_weight

_HUB_LINKS = 20
_MAX_HUB_LINKS = 1_000
_HOPS = 8
_MANY_LINKS = 500_000
_DEGREE_POWER = 0.7
_WEIGHTS = (0.0, 0.25, 0.5, 0.65, 0.8, 0.88)
_BONUS = 0.05
_MIN_EVIDENCE = 5
_EVIDENCE_TO_KEEP = 3.5
_PROBED_LINKS = 10_000
_SEARCHED_PAGES = 10_000
_SEARCHED_LINKS = 12
_SMOOTHED_VALUES = 1 << 23
MAX_LINKS = 3_000_000


class Step(NamedTuple):
    """One step of smoothing."""

    kept: np.ndarray
    """The share of itself that each page keeps."""
    taken: sparse.csr_array
    """The share that it takes of each of its neighbours."""
    hops: int
    """How often the step is repeated."""

    def apply_in_place(self, vectors: np.ndarray) -> None:
        """Each page becomes a weighted mean of itself and the pages around it, as in personalised PageRank."""
        # The last hop averages over all links, so that a sample of them is enough for the earlier ones.
        rough = _thinned(self.taken, 0) if self.hops > 1 and self.taken.nnz > _MANY_LINKS else self.taken
        for columns in np.array_split(vectors, 1 + vectors.size // _SMOOTHED_VALUES, axis=1):
            smoothed = columns.copy()
            columns *= self.kept
            for _ in range(self.hops - 1):
                smoothed = rough @ smoothed
                smoothed += columns
            columns += self.taken @ smoothed


class Smoothing(NamedTuple):
    weight: float = 0.0
    """The share of its position that links decide, for a page with the usual number of them."""
    usual_links: float = 1.0

    @classmethod
    def of(cls, graph: sparse.csr_array, weight: float) -> "Smoothing":
        totals = graph.sum(axis=1)
        return cls(weight, max(float(totals.sum()) / max(np.count_nonzero(totals), 1), 1))

    def step(self, vectors: np.ndarray, graph: sparse.csr_array) -> Step:
        totals = graph.sum(axis=1)
        # One link says less than ten. It would otherwise make two linked pages alike, and unlike all others.
        odds = self.weight / (1 - self.weight) * (totals / self.usual_links) ** _DEGREE_POWER
        pull = np.where(vectors.any(axis=1), odds / (1 + odds), totals > 0)
        taken = sparse.diags_array((pull / np.maximum(totals, 1e-9)).astype(np.float32)) @ graph
        hops = next((hop for hop in range(1, _HOPS) if self.weight ** (hop + 1) < 0.1), _HOPS)
        return Step((1 - pull[:, None]).astype(np.float32), sparse.csr_array(taken), hops)

    def towards(self, vectors: np.ndarray, graph: sparse.csr_array, others: np.ndarray) -> np.ndarray:
        """Takes one step, where the columns of `graph` are `others`, which stay where they are."""
        if not self.weight:
            return vectors
        step = self.step(vectors, graph)
        return vectors * step.kept + step.taken @ others


def bounded(links: sparse.csr_array) -> sparse.csr_array:
    """Keeps at most `MAX_LINKS` links, or two a page. The pages with most keep an evenly spaced part of theirs."""
    degrees = np.diff(links.indptr)
    if links.nnz <= MAX_LINKS:
        return links
    totals = np.cumsum(len(degrees) - np.cumsum(np.bincount(degrees)))  # With a cap of 1, of 2, and so on.
    kept = np.minimum(degrees, max(np.count_nonzero(totals <= MAX_LINKS), 2))
    starts, rows = np.append(0, np.cumsum(kept)).astype(np.int32), np.repeat(np.arange(len(kept)), kept)
    # Targets are in the order of their addresses, so each page starts at another one.
    places = ((np.arange(len(rows)) - starts[rows]) * degrees[rows] // kept[rows] + rows) % degrees[rows]
    entries = links.indptr[rows] + places
    return sparse.csr_array((links.data[entries], links.indices[entries], starts), links.shape)


def link_graph(links: sparse.csr_array, is_trainable: np.ndarray) -> sparse.csr_array:
    """Row i weighs the pages that i links to or from. A hub counts for less, the more links it has."""
    graph = sparse.csr_array(links + links.T)
    graph.data = _worth(graph, is_trainable)[graph.indices]
    graph.eliminate_zeros()
    return graph


class ClusterLinks:
    """The weight of pages' links with the pages of each cluster."""

    def __init__(self, links: sparse.csr_array, labels: np.ndarray, clusters: int) -> None:
        """`labels` has -1 for a page in none."""
        self._graph = sparse.csr_array(links + links.T)
        members = membership(labels, _worth(self._graph, labels >= 0))
        members.resize(clusters, len(labels))
        self._members = sparse.csr_array(members.T)

    def of(self, rows: np.ndarray) -> sparse.csr_array:
        """These pages by clusters."""
        return sparse.csr_array(self._graph[rows].astype(bool) @ self._members)


def _worth(graph: sparse.csr_array, is_trainable: np.ndarray) -> np.ndarray:
    degrees = np.diff(graph.indptr)
    is_hub = degrees > min(_MAX_HUB_LINKS, max(len(degrees) // 2, 5))
    return ((is_trainable & ~is_hub) * np.minimum(1, _HUB_LINKS / np.maximum(degrees, 1))).astype(np.float32)


def choose_link_weight(
    halves_of: Callable[[np.ndarray], Halves],
    graph: sparse.csr_array,
    is_trainable: np.ndarray,
    previous: float | None,
    seed: int,
) -> float:
    """The weight at which clusters of half of the terms, smoothed, best predict the other half, not smoothed."""
    if not graph.nnz:
        return 0.0
    scored = spread(np.flatnonzero(is_trainable), SCORED_PAGES)
    thinned = _thinned(graph, seed)
    rows = _with_surroundings(scored, thinned)
    halves, around = halves_of(rows), sparse.csr_array(thinned[rows][:, rows])
    both = np.hstack(halves)
    centred = unit_rows(both - both[: len(scored)].mean(axis=0))
    if _evidence_of_agreement(centred, around, is_trainable[rows]) < (_EVIDENCE_TO_KEEP if previous else _MIN_EVIDENCE):
        return 0.0

    def smoothed(weight: float) -> Halves:
        vectors = both.copy()
        if weight:
            Smoothing.of(around, weight).step(vectors, around).apply_in_place(vectors)
        first, second = np.hsplit(vectors[: len(scored)], 2)
        return Halves(unit_rows(first), unit_rows(second))

    held_out = smoothed(0)
    scores = np.array([held_out_score(smoothed(weight), held_out, seed) for weight in _WEIGHTS])
    # Links also know what the text does not say, so a weight wins where the text has nothing against it.
    return settled_weight(best_weight(_WEIGHTS, scores, _BONUS), previous)


def _thinned(graph: sparse.csr_array, seed: int) -> sparse.csr_array:
    """About a dozen links of each page at most, which stand for all its links."""
    degrees = np.diff(graph.indptr)
    chance = np.repeat((_SEARCHED_LINKS / np.maximum(degrees, _SEARCHED_LINKS)).astype(np.float32), degrees)
    weights = (np.random.default_rng(seed).random(graph.nnz, np.float32) < chance) / chance
    del chance
    weights *= graph.data
    thinned = sparse.csr_array((weights, graph.indices.copy(), graph.indptr.copy()), graph.shape)
    thinned.eliminate_zeros()
    return thinned


def _with_surroundings(rows: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """The rows, and after them the pages within a few links, as far as there is room."""
    for _ in range(3):
        rows = np.append(rows, spread(np.setdiff1d(graph[rows].indices, rows), _SEARCHED_PAGES - len(rows)))
    return rows


def _evidence_of_agreement(vectors: np.ndarray, graph: sparse.csr_array, is_trainable: np.ndarray) -> float:
    """The mean cosine of linked pages, in standard errors. Each link counts from both its ends."""
    entries = spread(np.arange(graph.nnz), _PROBED_LINKS)
    sources = np.searchsorted(graph.indptr, entries, side="right") - 1
    weights = graph.data[entries] * is_trainable[sources]
    cosines = weights * np.einsum("ij,ij->i", vectors[sources], vectors[graph.indices[entries]])
    return float(cosines.sum() / max(np.linalg.norm(cosines), 1e-9))
