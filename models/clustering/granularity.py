"""Joins small groups of pages into clusters, and decides where to stop."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from ..common.neighbours import nearest_neighbours
from .centres import compact, membership, spread

_ENTROPY_POWER = 0.7
_RESOLUTION_PER_SIGNAL = 4.0
_MIN_RESOLUTION = 0.9
_MAX_RESOLUTION = 2.5
_UNRELATED_PER_SIGNAL = 0.3
_INERTIA = 3.0
_MAX_SCORED_PAGES = 5_000
_SCORED_NEIGHBOURS = 15


class Join(NamedTuple):
    kept: int
    absorbed: int
    resistance: float
    """Above 1 if the two come from different earlier clusters, and below 1 if from the same."""


def join_groups(
    vectors: np.ndarray, text: np.ndarray, groups: np.ndarray, kinship: np.ndarray, text_signal: float
) -> np.ndarray:
    """Each page's cluster: the level of a hierarchy of the groups that best keeps pages with their neighbours.

    `vectors` build the hierarchy. The neighbours are found in `text`, which links have not smoothed: smoothing makes
    any few linked pages look like a subject. `kinship` is groups by groups, from 1 for the same earlier cluster to -1
    for different ones.
    """
    joins = hierarchy(membership(groups) @ vectors, np.bincount(groups), kinship, _UNRELATED_PER_SIGNAL * text_signal)
    # Rich text tells finer subjects apart than noisy text does.
    resolution = min(max(_RESOLUTION_PER_SIGNAL * text_signal**2, _MIN_RESOLUTION), _MAX_RESOLUTION)
    modularity = _modularity_after(joins, _edges_between(text, groups), resolution)
    labels = np.arange(len(kinship))
    for join in joins[: modularity.argmax()]:
        labels[labels == join.absorbed] = join.kept
    return compact(labels)[groups]


def hierarchy(sums: np.ndarray, sizes: np.ndarray, kinship: np.ndarray, min_cosine: float) -> list[Join]:
    """Ward's method for cosines, from the sum of each group's rows. Groups below `min_cosine` are never joined.

    A join costs the cosine that the pages lose with their centre, over a power of the entropy that it saves. Ward's
    own cost would make clusters of equal size, which subjects are not.
    """
    products, sizes, kinship = (sums @ sums.T).astype(np.float64), sizes.astype(np.float64), kinship.copy()
    is_open = np.ones(len(sizes), bool)

    def costs_of(group: int) -> np.ndarray:
        squares, resistance = products.diagonal(), _INERTIA ** -kinship[group]
        lengths, total = np.sqrt(np.maximum(squares, 0)), sizes + sizes[group]
        lost = lengths + lengths[group] - np.sqrt(np.maximum(squares + squares[group] + 2 * products[group], 0))
        saved = xlogy(total, total) - xlogy(sizes, sizes) - xlogy(sizes[group], sizes[group])
        allowed = is_open & (products[group] >= min_cosine * np.minimum(resistance, 1) * lengths * lengths[group])
        allowed[group] = False
        return np.where(allowed, resistance * lost / saved**_ENTROPY_POWER, np.inf)

    costs, joins = np.array([costs_of(group) for group in range(len(sizes))], np.float32), []
    while np.isfinite(costs.flat[cheapest := int(costs.argmin())]):
        kept, absorbed = divmod(cheapest, len(sizes))
        joins.append(Join(kept, absorbed, float(_INERTIA ** -kinship[kept, absorbed])))
        pair = [kept, absorbed]
        kinship[kept] = kinship[:, kept] = sizes[pair] @ kinship[pair] / sizes[pair].sum()
        _add_to(products, kept, absorbed)
        sizes[kept], is_open[absorbed] = sizes[pair].sum(), False
        costs[kept] = costs[:, kept] = costs_of(kept)
        costs[absorbed] = costs[:, absorbed] = np.inf
    return joins


def neighbour_graph(vectors: np.ndarray, most: int, seed: int = 0) -> sparse.csr_array:
    """The undirected graph of nearest neighbours. A small crawl gets fewer than `most`."""
    k = int(np.clip(np.sqrt(len(vectors)) / 2, 1, most))
    directed = nearest_neighbours(vectors, k, random_state=seed).graph()
    return sparse.csr_array((directed + directed.T).power(2), dtype=np.float64)


def _edges_between(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Groups by groups: their shares of the edges between nearest neighbours, in a sample."""
    rows = spread(np.arange(len(groups)), _MAX_SCORED_PAGES)
    members = membership(groups)[:, rows]
    edges = (members @ neighbour_graph(vectors[rows], _SCORED_NEIGHBOURS) @ members.T).toarray()
    return edges / max(edges.sum(), 1e-9)


def _modularity_after(joins: list[Join], edges: np.ndarray, resolution: float) -> np.ndarray:
    """What the first 0, 1, 2... joins add to the share of edges within clusters, beyond chance."""
    volumes, gains = edges.sum(axis=1), [0.0]
    for kept, absorbed, resistance in joins:
        gains.append(2 * (edges[kept, absorbed] - resolution * resistance * volumes[kept] * volumes[absorbed]))
        _add_to(edges, kept, absorbed)
        volumes[kept] += volumes[absorbed]
    return np.cumsum(gains)


def _add_to(square: np.ndarray, kept: int, absorbed: int) -> None:
    square[kept] += square[absorbed]
    square[:, kept] += square[:, absorbed]
