"""Finds the training pages around a page by random walks on the links, where few are linked to it directly."""

from typing import Any

import numpy as np
from scipy import sparse

from ..common.compiled import Matrix, Vector, kernel

_WALKS, _STEPS = 128, 12
_PULL = 0.9  # of the pages that are one link further away
_ENOUGH_MET = 128  # different training pages; no further walk starts


def walk_to_training_pages(
    links: Any, influence: np.ndarray, scales: np.ndarray, training_rows: np.ndarray, rows: np.ndarray
) -> sparse.csr_array:
    """(rows, training pages): how much the walks from each row meet each training page other than itself.

    `links` is sparse (pages, pages) and symmetric. A step from page a to page b weighs `scales[a] * influence[b]`.
    All pages use the same random numbers, so a page's result does not depend on the other `rows`.
    """
    present, places = np.flatnonzero(training_rows >= 0), np.full(len(influence), -1, np.int32)
    places[training_rows[present]] = present
    draws = np.random.default_rng(0).random((_WALKS, _STEPS))
    size, totals = len(rows) * (_ENOUGH_MET + _STEPS), np.zeros(len(training_rows), np.float32)
    met, weights, starts = np.empty(size, np.int32), np.empty(size, np.float32), np.zeros(len(rows) + 1, np.int32)
    graph = links.indptr.astype(np.int64, copy=False), links.indices.astype(np.int32, copy=False)
    _walk(*graph, influence, scales, places, rows.astype(np.int64), draws, totals, met, weights, starts)
    return sparse.csr_array((weights[: starts[-1]], met[: starts[-1]], starts), (len(rows), len(training_rows)))


@kernel
def _walk(
    link_starts: Vector[np.int64],
    targets: Vector[np.int32],
    influence: Vector[np.float32],
    scales: Vector[np.float32],
    places: Vector[np.int32],
    rows: Vector[np.int64],
    draws: Matrix[np.float64],
    totals: Vector[np.float32],
    met: Vector[np.int32],
    weights: Vector[np.float32],
    starts: Vector[np.int32],
) -> None:
    """Fills the last three, which are a CSR matrix. `totals` is zero before and after each row."""
    for number in range(len(rows)):
        end = starts[number]
        for walk in range(len(draws)):
            if end - starts[number] >= _ENOUGH_MET:
                break
            page, weight = rows[number], 1.0
            for draw in draws[walk]:
                degree = link_starts[page + 1] - link_starts[page]
                if not degree:
                    break
                weight *= _PULL * degree * scales[page]  # Each link is drawn with the chance 1 / degree.
                page = targets[link_starts[page] + int(draw * degree)]
                weight *= influence[page]
                if weight < 1e-9:
                    break
                if places[page] >= 0 and page != rows[number]:
                    if not totals[places[page]]:
                        met[end] = places[page]
                        end += 1
                    totals[places[page]] += weight
        for entry in range(starts[number], end):
            weights[entry], totals[met[entry]] = totals[met[entry]], 0
        starts[number + 1] = end
