"""Widens a table by the differences between columns that move together."""

import numpy as np

from .gp.expression import scaled_inputs
from .neighbours import thread_pools

_PARTNERS = 3
_MAX_COLUMNS = 2_000  # the correlations of a wider table cost more than its contrasts bring
_COPY = 0.9995  # columns that agree this well differ by rounding alone


class Contrasts:
    """Each column on the common scale, followed by its differences from the three that it correlates with most.

    Spam shows where two measures that usually agree do not: many supporters on few hosts, a home page unlike the
    host's other pages. A tree, which splits on one column at a time, needs many rows to find that. Heavy-tailed
    columns are scaled by a logarithm, so their differences are ratios. No label is used.
    """

    def __init__(self, X: np.ndarray) -> None:
        self._inputs = scaled_inputs(X)
        scaled = np.array([column(X) for column in self._inputs[:_MAX_COLUMNS]])
        scaled -= scaled.mean(axis=1, keepdims=True)
        scaled /= np.linalg.norm(scaled, axis=1, keepdims=True) + 1e-12
        with thread_pools().limit(limits=1):
            correlations = (scaled @ scaled.T).round(6)
        correlations[np.abs(correlations) > _COPY] = 0
        partners = np.argsort(-np.abs(correlations), axis=1, kind="stable")[:, :_PARTNERS]
        chosen = np.zeros(correlations.shape, bool)
        np.put_along_axis(chosen, partners, True, axis=1)
        self._first, self._second = np.nonzero(np.triu((chosen | chosen.T) & (correlations != 0)))
        self._signs = np.sign(correlations[self._first, self._second, None]).astype(np.float32)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """A finite float32 table."""
        scaled = np.array([column(X) for column in self._inputs], np.float32)
        return np.vstack([scaled, scaled[self._first] - self._signs * scaled[self._second]]).T
