"""Boosted trees over byte-sized features, laid out so that compiled loops test many rows at once."""

from typing import NamedTuple

import numpy as np

from ..common.compiled import Array3D, Matrix, kernel

_LANES = 128
_ROWS_AT_ONCE = 1024
_LOWEST = (127 - 10) << 3


class ByteForest(NamedTuple):
    """All rows start in leaf 0. Split k moves those of its leaf that are over its threshold to the new leaf k + 1."""

    splits: np.ndarray
    """(trees, splits, 3) bytes: the leaf, the feature and the threshold."""
    values: np.ndarray
    """(trees, splits + 1)."""

    def probabilities(self, columns: np.ndarray, rows: int) -> np.ndarray:
        """`columns` is a result of `quantised`."""
        return _probabilities(self.splits, self.values, columns, rows)


def quantised(X: np.ndarray) -> np.ndarray:
    """Float32 (rows, features), none negative, as bytes on a log scale: eight steps for each doubling.

    The result is (features, rows), padded with rows of zeros.
    """
    return _quantised(X.view(np.int32))


@kernel
def _quantised(bits: Matrix[np.int32]) -> np.ndarray:
    rows, features = bits.shape
    columns = np.zeros((features, (rows + _LANES - 1) // _LANES * _LANES), np.uint8)
    for row in range(rows):
        for feature in range(features):
            columns[feature, row] = min(max((bits[row, feature] >> 20) - _LOWEST, 0), 254)
    return columns


@kernel
def _probabilities(
    splits: Array3D[np.uint8], values: Matrix[np.float32], columns: Matrix[np.uint8], rows: int
) -> np.ndarray:
    total, leaves = np.zeros(rows, np.float32), np.empty(_ROWS_AT_ONCE, np.uint8)
    for first in range(0, rows, _ROWS_AT_ONCE):
        count, part = min(_ROWS_AT_ONCE, columns.shape[1] - first), total[first : first + _ROWS_AT_ONCE]
        for tree in range(len(splits)):
            for row in range(count):
                leaves[row] = 0
            for split in range(splits.shape[1]):
                leaf, feature, threshold = splits[tree, split, 0], splits[tree, split, 1], splits[tree, split, 2]
                step = np.uint8(split + 1 - leaf)
                for row in range(np.uint64(count)):
                    moves = (leaves[row] == leaf) & (columns[feature, np.uint64(first) + row] > threshold)
                    leaves[row] += step * np.uint8(moves)
            for row in range(len(part)):
                part[row] += values[tree, leaves[row]]
    for row in range(rows):
        total[row] = 1 / (1 + np.exp(-total[row]))
    return total
