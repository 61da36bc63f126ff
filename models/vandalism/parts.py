"""The pieces of a fitted detector. Each is a few arrays, and predicts with NumPy alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Linear:
    """A linear function of measures that are log-scaled, standardised and clipped, and of which ones are unknown."""

    means: np.ndarray
    scales: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    @staticmethod
    def log_scaled(X: np.ndarray) -> np.ndarray:
        return np.sign(X) * np.log1p(np.abs(X))

    def inputs(self, X: np.ndarray) -> np.ndarray:
        standard = np.clip((self.log_scaled(X) - self.means) / self.scales, -4, 4)
        return np.hstack([np.nan_to_num(standard), np.isnan(X)])

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        return (self.inputs(X) * self.weights).sum(axis=1, dtype=float) + self.intercept


@dataclass(frozen=True)
class BagScorer:
    """A linear function of which known words or n-grams are present, scaled to unit length."""

    weights: np.ndarray  # zero: unknown
    intercept: np.ndarray

    def score(self, bag: sparse.csr_array) -> np.ndarray:
        weights = self.weights.take(bag.indices).astype(float)
        return _row_sums(bag, weights) / np.sqrt(np.maximum(_row_sums(bag, weights != 0), 1)) + self.intercept


@dataclass(frozen=True)
class Lexicon:
    """In how many training edits each word or n-gram appeared before the edit, in accepted text."""

    counts: np.ndarray

    def familiarity(self, bag: sparse.csr_array, own: sparse.csr_array | None = None) -> dict[str, np.ndarray]:
        """`own` is what each row added to the lexicon. It is left out, as it would be for a new edit."""
        counts, sizes = self.counts.take(bag.indices).astype(np.float32), np.diff(bag.indptr)
        if own is not None and len(counts):
            counts -= own[np.repeat(np.arange(len(sizes)), sizes), bag.indices] > 0
        unseen, total, size = _row_sums(bag, counts == 0), _row_sums(bag, np.log1p(counts)), np.maximum(sizes, 1)
        return {"familiarity": total / size, "unseen": unseen, "unseen_share": unseen / size}


def _row_sums(bag: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Sums a value of each of the bag's entries by row."""
    filled, sums = np.diff(bag.indptr) > 0, np.zeros(len(bag.indptr) - 1)
    sums[filled] = np.add.reduceat(values, bag.indptr[:-1][filled], dtype=float)
    return sums
