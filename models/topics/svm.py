"""A linear support vector machine that trains all its one-against-the-rest classifiers in the same pass."""

from typing import Any

import numpy as np

from ..common.compiled import Matrix, Vector, kernel

_INTERCEPT_SCALE = 0.5
_TOLERANCE = 0.05
_MAX_EPOCHS = 12


def fit_svm(X: Any, y: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights (columns, classes) and intercepts for the squared hinge loss, with every class weighing the same.

    This is LIBLINEAR's dual coordinate descent. LIBLINEAR itself reads the rows once for each class, and shares one
    random generator between threads, which would make parallel folds differ from run to run.
    """
    signs = 2 * np.eye(classes, dtype=np.float32)[y] - 1
    balance = len(y) / classes / np.maximum(np.bincount(y, minlength=classes), 1)
    slack = (0.5 / np.where(signs > 0, balance, 1)).astype(np.float32)
    weights, intercepts = np.zeros((X.shape[1], classes), np.float32), np.zeros(classes, np.float32)
    duals, rng = np.zeros_like(signs), np.random.default_rng(0)
    margins = np.zeros_like(intercepts)
    rows = X.indptr.astype(np.int64), X.indices.astype(np.int32, copy=False), X.data
    for _ in range(_MAX_EPOCHS):
        if _epoch(*rows, rng.permutation(len(y)), signs, slack, duals, weights, intercepts, margins) < _TOLERANCE:
            break
    return weights, intercepts


@kernel
def _epoch(
    starts: Vector[np.int64],
    columns: Vector[np.int32],
    values: Vector[np.float32],
    order: Vector[np.int64],
    signs: Matrix[np.float32],
    slack: Matrix[np.float32],
    duals: Matrix[np.float32],
    weights: Matrix[np.float32],
    intercepts: Vector[np.float32],
    margins: Vector[np.float32],
) -> float:
    """Returns the largest violation of optimality."""
    classes, worst = len(intercepts), 0.0
    for row in order:
        length = _INTERCEPT_SCALE**2
        for k in range(classes):
            margins[k] = intercepts[k]
        for entry in range(starts[row], starts[row + 1]):
            value, term = values[entry], weights[columns[entry]]
            length += value * value
            for k in range(classes):
                margins[k] += value * term[k]
        for k in range(classes):
            gradient = signs[row, k] * margins[k] - 1 + slack[row, k] * duals[row, k]
            change = max(-gradient / (length + slack[row, k]), -duals[row, k])
            if change != 0:
                worst = max(worst, abs(change) * (length + slack[row, k]))
                duals[row, k] += change
                step = np.float32(change * signs[row, k])
                intercepts[k] += step * _INTERCEPT_SCALE**2
                for entry in range(starts[row], starts[row + 1]):
                    weights[columns[entry], k] += step * values[entry]
    return worst
