"""Gives each block of a page its probability of being main text."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from .context import PageBlocks, context_features
from .forest import ByteForest, quantised

SHIPPED = Path(__file__).parent / "shipped" / "blocks.npz"


class BlockModel(NamedTuple):
    """Two forests. The second corrects the first by what that found in each block's surroundings."""

    first: ByteForest
    second: ByteForest

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        with np.load(path) as arrays:
            return cls(
                *(ByteForest(*(arrays[f"{name}_{part}"] for part in ByteForest._fields)) for name in cls._fields)
            )

    def save(self, path: Path) -> None:
        parts = {
            f"{name}_{part}": getattr(getattr(self, name), part) for name in self._fields for part in ByteForest._fields
        }
        np.savez_compressed(path, **parts)

    def probabilities(self, page: PageBlocks) -> np.ndarray:
        columns, rows = quantised(page.features), len(page.features)
        return self.second.probabilities(with_context(page, columns, self.first.probabilities(columns, rows)), rows)


def with_context(page: PageBlocks, columns: np.ndarray, first_probabilities: np.ndarray) -> np.ndarray:
    return np.concatenate([columns, quantised(context_features(*page, first_probabilities))])


def best_blocks(probabilities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Marks the likeliest blocks, as many as give the highest expected F1. That is always at least one."""
    order = (-probabilities).argsort(kind="stable")
    content = (probabilities * sizes)[order].cumsum()
    last = (content / (sizes[order].cumsum() + content[-1])).argmax()
    return probabilities >= probabilities[order[last]]
