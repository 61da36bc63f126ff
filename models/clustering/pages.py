"""The pages to cluster: a sample that is in memory, and the others, which are read in batches."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

_Result = TypeVar("_Result")


class Pages(NamedTuple):
    X: Any
    languages: np.ndarray
    """As detected; "" if not known."""
    embeddings: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Pages":
        if len(rows) == self.X.shape[0] and (np.diff(rows) > 0).all():
            return self
        return Pages(self.X[rows], self.languages[rows], None if self.embeddings is None else self.embeddings[rows])


class OtherPages(Protocol):
    """Those outside the sample, numbered from 0."""

    def take(self, rows: np.ndarray) -> Pages: ...

    def map(self, function: Callable[[Pages], _Result]) -> Iterable[_Result]:
        """Of each batch, in order. The function may run on another machine."""
        ...
