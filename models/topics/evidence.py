"""What decided a page's topic: its terms, and its nearest labelled pages."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..common.compiled import Matrix, Vector, kernel
from ..common.neighbours import Neighbours, nearest_among

TERMS = 6
LABELLED_NEIGHBOURS = 2
_MAX_EXAMPLES_A_TOPIC = 200

TermExplainer = Callable[[Any, np.ndarray], np.ndarray]
"""`deciding_terms` for some pages' terms and best classes."""


def by_weights(weights: np.ndarray, shown_as: np.ndarray) -> TermExplainer:
    """`weights` is (terms, classes). A term counts by how much more it adds to a class than to the others."""
    by_class = np.ascontiguousarray((weights - weights.mean(axis=1, keepdims=True) * (weights.shape[1] > 1)).T)
    return partial(deciding_terms, by_class, shown_as)


def deciding_terms(by_class: np.ndarray, shown_as: np.ndarray, terms: Any, best: np.ndarray) -> np.ndarray:
    """(pages, TERMS): the terms that add most to each page's score for `best`, padded with -1.

    `by_class` is (classes, terms). Columns with the same `shown_as` add up, and those with -1 are left out.
    """
    found, totals = np.full((len(best), TERMS), -1, np.int32), np.zeros(shown_as.max(initial=0) + 1, np.float32)
    _strongest(
        terms.indptr, terms.indices, terms.data, by_class, best, shown_as, totals, np.zeros(TERMS, np.float32), found
    )
    return found


def nearest_labelled(pages: np.ndarray, best: np.ndarray, vectors: np.ndarray, y: np.ndarray) -> Neighbours:
    """For each of `pages`, the nearest labelled `vectors` of its `best` class. A missing one is at distance 1."""
    shape = (len(pages), LABELLED_NEIGHBOURS)
    found = Neighbours(np.zeros(shape, np.int32), np.ones(shape, np.float32))
    for topic in np.unique(best):
        examples, asking = np.flatnonzero(y == topic), np.flatnonzero(best == topic)
        examples = examples[:: 1 + len(examples) // _MAX_EXAMPLES_A_TOPIC]
        if len(examples):
            near = nearest_among(pages[asking], vectors[examples], LABELLED_NEIGHBOURS)
            width = near.indices.shape[1]
            found.indices[asking, :width], found.distances[asking, :width] = examples[near.indices], near.distances
    return found


@kernel
def _strongest(
    starts: Vector[np.int32],
    columns: Vector[np.int32],
    values: Vector[np.float32],
    weights: Matrix[np.float32],
    best: Vector[np.int64],
    shown_as: Vector[np.int32],
    totals: Vector[np.float32],
    strengths: Vector[np.float32],
    found: Matrix[np.int32],
) -> None:
    for row in range(len(best)):
        for entry in range(starts[row], starts[row + 1]):
            if shown_as[columns[entry]] >= 0:
                totals[shown_as[columns[entry]]] += values[entry] * weights[best[row], columns[entry]]
        for place in range(TERMS):
            strengths[place] = 0
        for entry in range(starts[row], starts[row + 1]):
            term = shown_as[columns[entry]]
            if term < 0:
                continue
            total, place = totals[term], TERMS - 1
            totals[term] = 0
            if total > strengths[place]:
                while place and total > strengths[place - 1]:
                    strengths[place], found[row, place] = strengths[place - 1], found[row, place - 1]
                    place -= 1
                strengths[place], found[row, place] = total, term
