"""Turns the caller's counts or vectors into the vectors that a clustering method compares."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ..common.lsa import DIMENSIONS, TermWeights, fit_projection, project
from ..common.neighbours import unit_rows
from .centres import dense, directions, spread
from .held_out import Halves

_MAX_UNPROJECTED = 8 * DIMENSIONS
_PROJECTED_FROM_PAGES = 8_000
_COMMON_TERMS = 2_000


class Projection(NamedTuple):
    columns: np.ndarray
    axes: np.ndarray
    """A row for each of the columns."""

    def apply(self, rows: Any, is_used: np.ndarray | None = None) -> np.ndarray:
        """`is_used` chooses among all columns of `rows`."""
        axes = np.zeros((rows.shape[1], self.axes.shape[1]), np.float32)
        axes[self.columns] = self.axes
        return project(rows, axes) if is_used is None else project(rows[:, is_used], axes[is_used])


@dataclass(frozen=True)
class PageEncoder:
    weights: TermWeights | None
    projection: Projection | None
    stays_sparse: bool = False

    @classmethod
    def latent(cls, X: Any, is_trainable: np.ndarray, seed: int) -> tuple[Self, np.ndarray]:
        """The default's rows: latent semantics, unless `X` is a few dense columns already."""
        training = np.flatnonzero(is_trainable) if is_trainable.any() else np.arange(len(is_trainable))
        weights = TermWeights.fit(X[training]) if holds_counts(X) else None
        if weights is None and X.shape[1] <= (DIMENSIONS if sparse.issparse(X) else _MAX_UNPROJECTED):
            return cls(None, None), directions(dense(X))
        terms = sparse.csr_array(cls(weights, None, stays_sparse=True).transform(X))
        sample = terms[spread(training, _PROJECTED_FROM_PAGES)]
        # One language of several uses few of the columns.
        columns = np.flatnonzero(np.bincount(sample.indices)) if sample.nnz else np.arange(np.shape(sample)[1])
        sample = sample[:, columns]
        emphasis = _term_weights(sample)
        axes = fit_projection(directions(sample * emphasis), random_state=seed) * emphasis[:, None]
        projection = Projection(columns, axes)
        return cls(weights, projection), projection.apply(terms)

    @classmethod
    def common_terms(cls, X: Any, max_idf: float) -> tuple[Self, Any]:
        """The paper's rows: TF-IDF over the terms that are common enough."""
        weights = None
        if holds_counts(X):
            counts = sparse.csr_array(X)
            frequency = np.bincount(counts.indices[counts.data > 0], minlength=X.shape[1])
            idf = np.log(X.shape[0] / np.maximum(frequency, 1))
            columns = np.flatnonzero((frequency >= 2) & (idf <= max_idf))
            weights = TermWeights(columns, idf[columns].astype(np.float32))
        encoder = cls(weights, None, stays_sparse=True)
        return encoder, encoder.transform(X)

    def transform(self, X: Any) -> Any:
        """Rows of length one."""
        rows = directions(X) if self.weights is None else self.weights.transform(X)
        if self.projection is not None:
            return self.projection.apply(rows)
        return rows if self.stays_sparse else dense(rows)

    def halves(self, X: Any) -> Halves:
        """`transform` of a random half of the terms, and of the others."""
        rows = directions(X) if self.weights is None else self.weights.transform(X)
        is_first = np.random.default_rng(0).permutation(rows.shape[1]) % 2 == 0
        if self.projection is None:
            return Halves(*(unit_rows(dense(rows) * chosen) for chosen in (is_first, ~is_first)))
        return Halves(*(self.projection.apply(rows, chosen) for chosen in (is_first, ~is_first)))


def _term_weights(terms: sparse.csr_array) -> np.ndarray:
    """A weight for each term. Rare terms get less: they tend to name one thing, not a kind of thing."""
    frequency = np.bincount(terms.indices, minlength=max(_COMMON_TERMS, np.shape(terms)[1]))
    common = max(np.sort(frequency)[-_COMMON_TERMS], 1)
    return (np.minimum(frequency / common, 1) ** 0.3).astype(np.float32)[: np.shape(terms)[1]]


def holds_counts(X: Any) -> bool:
    values = X.data if sparse.issparse(X) else X
    return bool((values >= 0).all() and (values == np.floor(values)).all())
