"""Nearest neighbours of dense vectors, in about linear time and memory, with the same result on any number of cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

Metric = Literal["cosine", "euclidean"]

EXACT_UP_TO = 6_000
_CELL_ROWS = 192
_CELLS_JOINED = 10
_MAX_VISITORS = 6_000
_BLOCK_SCORES = 2_000_000


class Neighbours(NamedTuple):
    """Each row's neighbours, nearest first. The cosine distance is one minus the cosine."""

    indices: np.ndarray
    distances: np.ndarray

    def graph(self, weights: np.ndarray | None = None, columns: int | None = None) -> sparse.csr_array:
        """The directed graph, whose row i points at i's neighbours. Weights default to the positive cosines."""
        rows, k = self.indices.shape
        weights = np.maximum(1 - self.distances, 0) if weights is None else weights
        entries = weights.ravel(), self.indices.ravel(), np.arange(rows + 1, dtype=np.int32) * k
        graph = sparse.csr_array(entries, (rows, columns or rows), copy=True)
        graph.eliminate_zeros()
        return graph

    def first(self, k: int) -> "Neighbours":
        return Neighbours(self.indices[:, :k], self.distances[:, :k])


@cache
def thread_pools() -> ThreadpoolController:
    """BLAS sums in an order that depends on its threads: `with thread_pools().limit(limits=1)` fixes that order."""
    import_module("scipy.linalg")  # It has a BLAS of its own, and only a loaded one is controlled.
    return ThreadpoolController()


def nearest_neighbours(vectors: np.ndarray, k: int, *, metric: Metric = "cosine", random_state: int = 0) -> Neighbours:
    """The `min(k, n - 1)` nearest other rows of each of the n rows.

    Exact up to `EXACT_UP_TO` rows. Beyond that, k-means cuts the rows into small cells, every row also visits the
    cells nearest to it, and a row is compared only with its own cell's members and visitors.
    """
    points = _prepare(vectors, metric, vectors)
    rows = len(points)
    k = max(min(k, rows - 1), 0)
    indices, distances = np.zeros((rows, k), np.int32), np.zeros((rows, k), np.float32)
    if k == 0:
        return Neighbours(indices, distances)
    everyone = np.arange(rows)

    def answer(cell: tuple[np.ndarray, np.ndarray]) -> None:
        members, candidates = cell
        found = _search(points[members], points[candidates], k, metric, np.searchsorted(candidates, members))
        indices[members], distances[members] = candidates[found.indices], found.distances

    with thread_pools().limit(limits=1), ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(answer, [(everyone, everyone)] if rows <= EXACT_UP_TO else _cells(points, k, random_state)))
    return Neighbours(indices, distances)


def nearest_among(queries: np.ndarray, vectors: np.ndarray, k: int, *, metric: Metric = "cosine") -> Neighbours:
    """The `min(k, len(vectors))` rows of `vectors` nearest to each query. Exact."""
    with thread_pools().limit(limits=1):
        points = _prepare(vectors, metric, vectors)
        return _search(_prepare(queries, metric, vectors), points, min(k, len(points)), metric)


@dataclass(frozen=True)
class NeighbourIndex:
    """Finds a query's nearest rows by cosine, with the cells of `nearest_neighbours`."""

    vectors: np.ndarray
    centres: np.ndarray
    cells: list[np.ndarray]
    """For each centre, the sorted rows that a query there is compared with."""

    @classmethod
    def fit(cls, vectors: np.ndarray) -> Self:
        if len(vectors) <= EXACT_UP_TO:
            return cls(vectors, vectors[:1], [np.arange(len(vectors))])
        with thread_pools().limit(limits=1):
            centres, cells = _partition(unit_rows(vectors), _CELL_ROWS, 0)
        return cls(vectors, centres, [np.unique(visitors).astype(np.int32) for _, visitors in cells])

    def search(self, queries: np.ndarray, k: int) -> Neighbours:
        """The `min(k, len(vectors))` nearest rows. `k` must be small beside a cell."""
        queries, points, k = unit_rows(queries), unit_rows(self.vectors), min(k, len(self.vectors))
        indices, distances = np.zeros((len(queries), k), np.int32), np.zeros((len(queries), k), np.float32)
        with thread_pools().limit(limits=1):
            nearest_cell = _search(queries, self.centres, 1, "euclidean").indices[:, 0]
            for cell in np.unique(nearest_cell):
                asking, candidates = np.flatnonzero(nearest_cell == cell), self.cells[cell]
                found = _search(queries[asking], points[candidates], k, "cosine")
                indices[asking], distances[asking] = candidates[found.indices], found.distances
        return Neighbours(indices, distances)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Rows of length one, in float32. A row of zeros stays so."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-20))


def _prepare(vectors: np.ndarray, metric: Metric, reference: np.ndarray) -> np.ndarray:
    if metric == "cosine":
        return unit_rows(vectors)
    # Far from the origin, |a|² + |b|² - 2ab loses every digit of a small distance.
    return (vectors - reference.mean(axis=0, dtype=np.float64)).astype(np.float32)


def _search(
    queries: np.ndarray, points: np.ndarray, k: int, metric: Metric, own_column: np.ndarray | None = None
) -> Neighbours:
    indices, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k), np.float32)
    half_norms = np.einsum("ij,ij->i", points, points) / 2 if metric == "euclidean" else None
    step = max(_BLOCK_SCORES // max(len(points), 1), 1)
    for start in range(0, len(queries) if k else 0, step):
        block = slice(start, start + step)
        costs = -queries[block] @ points.T
        if half_norms is not None:
            costs += half_norms
        if own_column is not None:
            costs[np.arange(len(costs)), own_column[block]] = np.inf
        best = np.sort(np.argpartition(costs, k - 1, axis=1)[:, :k], axis=1)
        best = np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(axis=1, kind="stable"), 1)
        indices[block], distances[block] = best, np.take_along_axis(costs, best, 1)
    if metric == "cosine":
        return Neighbours(indices, np.clip(1 + distances, 0, 2))
    return Neighbours(indices, np.sqrt(np.maximum(2 * distances + np.einsum("ij,ij->i", queries, queries)[:, None], 0)))


def _cells(points: np.ndarray, k: int, random_state: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pairs of rows to answer and the sorted rows to compare them with, which include them."""
    cells = []
    for members, visitors in _partition(points, k, random_state)[1]:
        # Thousands of identical rows share one cell, which must not make the work quadratic.
        for start in range(0, len(members), _MAX_VISITORS):
            part = members[start : start + _MAX_VISITORS]
            cells.append((part, np.union1d(part, visitors)))
    return cells


def _partition(points: np.ndarray, k: int, random_state: int) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """The cells' centres, and for each its members and the rows that visit it, which are more than `k`."""
    rows = len(points)
    centres = _centres(points, rows // _CELL_ROWS, np.random.default_rng(random_state))
    # Column by column, so that a cell lists its members first, and then its visitors from the nearest down.
    visits = _search(points, centres, _CELLS_JOINED, "euclidean").indices.T.ravel()
    by_cell = np.split(np.argsort(visits, kind="stable"), np.cumsum(np.bincount(visits, minlength=len(centres)))[:-1])
    return centres, [
        (entries[entries < rows], entries[:_MAX_VISITORS] % rows if len(entries) > k else np.arange(rows))
        for entries in by_cell
    ]


def _centres(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    sample = points[rng.choice(len(points), min(len(points), 48 * count), replace=False)]
    centres = sample[:count].copy()
    for _ in range(4):
        cell = _search(sample, centres, 1, "euclidean").indices[:, 0]
        membership = sparse.csr_array(
            (np.ones(len(cell), np.float32), (cell, np.arange(len(cell)))), (count, len(cell))
        )
        sizes = np.bincount(cell, minlength=count)
        centres[sizes > 0] = (membership @ sample)[sizes > 0] / sizes[sizes > 0, None]
    return centres
