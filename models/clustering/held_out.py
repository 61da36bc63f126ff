"""Compares ways to cluster without labels: clusters of half of the terms must predict the other half."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..common.neighbours import unit_rows
from .centres import membership, refined, spread
from .space import blended

SCORED_PAGES = 3_000
_ITERATIONS = 5
_TOLERANCE = 0.015
_CHANCE = 0.25
_ENCODER_WEIGHTS = (0.0, 0.2, 0.35, 0.5)
_ENCODER_BONUS = 0.05
_MIN_SCORE_ALONE = 0.5
_CLEAR_GAIN = 0.03
_MIN_PAGES = 30


class Halves(NamedTuple):
    """The same pages as each half of the terms shows them, in rows of length one and of the same width."""

    first: np.ndarray
    second: np.ndarray


def best_weight(weights: Sequence[float], scores: np.ndarray, bonus: float) -> float:
    """A mean of the weights that score about as well as the best, which varies less than the best alone.

    A score is relative to the best, and `bonus` times the weight is added to it.
    """
    merits = scores / max(scores.max(), 1e-9) + bonus * np.array(weights)
    return round(float(np.average(weights, weights=np.exp((merits - merits.max()) / _TOLERANCE))), 2)


def choose_encoder_weight(
    halves_of: Callable[[np.ndarray], Halves],
    encoded: np.ndarray,
    is_trainable: np.ndarray,
    previous: float | None,
    seed: int,
) -> float:
    """The encoder's share at which clusters best predict held-out terms; 0 if they do so as well without it."""
    rows = spread(np.flatnonzero(is_trainable), SCORED_PAGES)
    if len(rows) < _MIN_PAGES:
        return 0.0
    halves, encoded = halves_of(rows), encoded[rows]
    scores = np.array(
        [
            held_out_score(Halves(*(blended(half, encoded, weight) for half in halves)), halves, seed)
            for weight in (*_ENCODER_WEIGHTS, 1)
        ]
    )
    # An earlier choice for or against the encoder is changed only by a clear difference.
    needed = 1 if previous is None else 1 - _CLEAR_GAIN if previous else 1 + _CLEAR_GAIN
    # By chance a little noise may score best, so the encoder must also know the pages by itself.
    if scores[1:-1].max() <= needed * scores[0] or scores[-1] < _MIN_SCORE_ALONE * scores[0]:
        return 0.0
    return settled_weight(best_weight(_ENCODER_WEIGHTS, scores[:-1], _ENCODER_BONUS), previous)


def settled_weight(measured: float, previous: float | None) -> float:
    """The previous weight, unless the measured one differs by more than chance would make it."""
    return previous if previous and abs(measured - previous) <= _CHANCE else measured


def held_out_score(clustered: Halves, held_out: Halves, seed: int) -> float:
    """The variance of each half of `held_out` that k-means on the other half of `clustered` explains."""
    pages, rng, score = len(clustered.first), np.random.default_rng(seed), 0.0
    for vectors, target in zip(clustered, reversed(held_out), strict=True):
        starts = rng.choice(pages, max(int(np.sqrt(pages) / 2), min(pages, 2)), replace=False)
        labels = refined(vectors, (vectors @ unit_rows(vectors[starts]).T).argmax(axis=1), _ITERATIONS)
        members, centred = membership(labels), target - target.mean(axis=0)
        # A page is compared with the others of its cluster alone, or small clusters would explain more.
        between = np.square(members @ centred).sum(axis=1) - members @ np.square(centred).sum(axis=1)
        score += float((between / np.maximum(np.bincount(labels) - 1, 1)).sum()) / pages
    return score / 2
