"""Labels as matrices, and the centres that they define."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..common.lsa import unit_sparse_rows
from ..common.neighbours import unit_rows

UNCLASSIFIED = -1
PREFERENCE = 0.15
"""How much nearer another cluster must be, as a cosine, for a page to leave its own."""
_BLOCK_SCORES = 4_000_000


class Placement(NamedTuple):
    labels: np.ndarray
    similarity: np.ndarray
    """The cosine of each page and its cluster's centre; 0 if it is unclassified."""

    @classmethod
    def joined(cls, parts: Iterable["Placement"]) -> "Placement":
        return cls(*map(np.concatenate, zip((np.zeros(0, np.int64), np.zeros(0, np.float32)), *parts, strict=True)))


def membership(labels: np.ndarray, weights: np.ndarray | None = None) -> sparse.csr_array:
    """Clusters by pages."""
    members = np.flatnonzero(labels >= 0)
    values = np.ones(len(members), np.float32) if weights is None else weights[members].astype(np.float32)
    return sparse.csr_array((values, (labels[members], members)), (labels.max(initial=-1) + 1, len(labels)))


def shares(labels: np.ndarray) -> sparse.csr_array:
    """Clusters by pages, each row summing to one."""
    return membership(labels, 1 / np.bincount(labels + 1)[labels + 1])


def looked_up(table: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`table[labels]`, where unclassified stays so."""
    return np.append(table, UNCLASSIFIED).astype(np.int64)[labels]


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same clusters under consecutive numbers from 0, the largest first."""
    return looked_up(np.argsort(np.argsort(-np.bincount(labels[labels >= 0]), kind="stable")), labels)


def compact(labels: np.ndarray) -> np.ndarray:
    """Any ids as consecutive numbers from 0; what is negative is unclassified."""
    return np.where(labels >= 0, np.searchsorted(np.unique(labels[labels >= 0]), labels), UNCLASSIFIED)


def without_small(labels: np.ndarray, smallest: int) -> np.ndarray:
    return np.where(np.bincount(labels + 1)[labels + 1] >= smallest, labels, UNCLASSIFIED)


def spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def directions(rows: Any) -> Any:
    """Dense or sparse rows, scaled to length one."""
    return unit_sparse_rows(sparse.csr_array(rows, copy=True)) if sparse.issparse(rows) else unit_rows(rows)


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def cosine_blocks(rows: Any, centres: Any) -> Iterator[tuple[slice, np.ndarray]]:
    """Pages by centres, a few million cosines at a time. Both have rows of length one."""
    step = max(_BLOCK_SCORES // centres.shape[0], 1)
    columns = sparse.csr_array(centres.T) if sparse.issparse(centres) else centres.T
    for start in range(0, rows.shape[0], step):
        yield slice(start, start + step), dense(rows[start : start + step] @ columns)


def largest_columns(matrix: Any) -> np.ndarray:
    """Each row's column with the largest value; -1 for an empty row."""
    entries = sparse.coo_array(matrix)
    order = np.lexsort((entries.col, np.negative(entries.data), entries.row))
    rows, first = np.unique(entries.row[order], return_index=True)
    columns = np.full(matrix.shape[0], UNCLASSIFIED)
    columns[rows] = entries.col[order[first]]
    return columns


def voted(neighbours: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Gives each page the label of most of its neighbours, which smooths the borders between groups."""
    votes = neighbours + sparse.diags_array(neighbours.max(axis=1).toarray() + 1e-9)
    for _ in range(2):
        labels = largest_columns(votes @ membership(labels).T)
    return labels


def refined(
    vectors: np.ndarray, labels: np.ndarray, iterations: int, preferred: np.ndarray | None = None
) -> np.ndarray:
    """Spherical k-means from these labels. A page's `preferred` cluster wins a near tie."""
    for _ in range(iterations):
        cosines = vectors @ unit_rows(membership(labels) @ vectors).T
        if preferred is not None:
            cosines += np.float32(PREFERENCE) * (preferred[:, None] == np.arange(cosines.shape[1]))
        cosines[:, np.bincount(labels) == 0] = -np.inf
        labels = cosines.argmax(axis=1)
    return labels
