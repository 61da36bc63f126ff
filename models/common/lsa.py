"""TF-IDF weights and latent semantic analysis of term counts, with the same result on any number of cores."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from .neighbours import thread_pools, unit_rows

DIMENSIONS = 128
MAX_TERMS = 12_000
_MAX_FITTED_ROWS = 12_000
_FEW_ROWS = 50
_ROUNDING_ERROR = 1e-3
_POWER_ITERATIONS = 2
_SPARE_DIMENSIONS = 16


@dataclass(frozen=True)
class TermWeights:
    """Which columns of a count matrix are terms, and their inverse document frequencies."""

    columns: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, counts: Any, language_rows: np.ndarray | None = None) -> Self:
        """Keeps the commonest terms that appear in two rows or more, but not in most rows.

        `language_rows` gives each column the number of rows in its language, among which alone it is then judged.
        """
        counts = sparse.csr_array(counts)
        rows, width = counts.shape
        frequency = np.bincount(counts.indices[counts.data > 0], minlength=width)
        among = np.full(width, rows) if language_rows is None else np.minimum(language_rows + _FEW_ROWS, rows)
        # Of 20 pages, 15 may share a subject; of 20,000, words that most share are grammar or template.
        ceiling = np.minimum(rows - 1, among // 2 + _FEW_ROWS)
        columns = np.flatnonzero((frequency >= 2) & (frequency <= ceiling))
        if not len(columns):
            columns = np.flatnonzero(frequency)
        columns = columns[commonest(frequency[columns], among[columns], MAX_TERMS)]
        return cls(columns, (1 + np.log((1 + among[columns]) / (1 + frequency[columns]))).astype(np.float32))

    def transform(self, counts: Any) -> sparse.csr_array:
        return tfidf_rows(sparse.csr_array(sparse.csr_array(counts)[:, self.columns], dtype=np.float32), self.idf)


def commonest(frequency: np.ndarray, language_rows: np.ndarray, most: int) -> np.ndarray:
    """The sorted positions of the `most` commonest terms, and of up to as many more for the smaller languages."""
    boost = np.sqrt(language_rows.max(initial=1) / np.maximum(language_rows, 1))
    order = np.argsort(-frequency * np.where(frequency > 1, boost, 1), kind="stable")[: np.count_nonzero(frequency)]
    return np.sort(order[np.cumsum(boost[order] == 1) <= most][: 2 * most])


def tfidf_rows(counts: sparse.csr_array, idf: np.ndarray, missing_squares: Any = 0) -> sparse.csr_array:
    """Turns float32 counts into (1 + log count) times idf, with rows of length one, in place."""
    values = counts.data
    np.add(np.log(values, where=values > 1, out=values - 1), 1, out=values)
    values *= idf[counts.indices]
    return unit_sparse_rows(counts, missing_squares)


def unit_sparse_rows(matrix: sparse.csr_array, missing_squares: Any = 0) -> sparse.csr_array:
    """Scales the rows to length one, in place. `missing_squares` is each row's squared length in dropped columns."""
    squares = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    lengths = np.sqrt(squares @ np.ones(matrix.shape[1], matrix.dtype) + missing_squares)
    matrix.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
    return matrix


def fit_projection(tfidf: sparse.csr_array, dimensions: int = DIMENSIONS, random_state: int = 0) -> np.ndarray:
    """The leading right singular vectors, as (terms, at most `dimensions`), from a sample of a large matrix's rows."""
    rng = np.random.default_rng(random_state)
    rows = tfidf.shape[0]
    if rows > _MAX_FITTED_ROWS:
        tfidf = tfidf[np.sort(rng.choice(rows, _MAX_FITTED_ROWS, replace=False))]
    if not tfidf.nnz:
        return np.zeros((tfidf.shape[1], 1), np.float32)
    with thread_pools().limit(limits=1):
        return _randomised_svd(tfidf, dimensions, random_state)


def _randomised_svd(matrix: sparse.csr_array, dimensions: int, random_state: int) -> np.ndarray:
    """The method of Halko and others, as in scikit-learn, whose import would slow a small run."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall: Any = matrix.T if is_wide else matrix
    start = np.random.RandomState(random_state).normal(size=(tall.shape[1], dimensions + _SPARE_DIMENSIONS))
    span = tall @ start.astype(np.float32)
    for _ in range(_POWER_ITERATIONS):
        span = tall @ (tall.T @ span)
    basis = linalg.qr(span, mode="economic", check_finite=False)[0]  # NumPy's works in float64, which is slower.
    reduced = (tall.T @ basis).astype(float)
    squares, rotation = np.linalg.eigh(reduced.T @ reduced)
    kept = np.flatnonzero(squares > _ROUNDING_ERROR**2 * squares[-1])[::-1][:dimensions]
    axes = basis @ rotation[:, kept] if is_wide else reduced @ (rotation[:, kept] / np.sqrt(squares[kept]))
    return np.ascontiguousarray(axes, np.float32)


def project(tfidf: sparse.csr_array, projection: np.ndarray) -> np.ndarray:
    """Dense rows of length one; zeros for a row with no term."""
    return unit_rows(tfidf @ projection)
