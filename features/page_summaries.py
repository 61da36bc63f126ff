"""The few numbers about each page's main text that stay in memory, and that the next night starts from."""

from typing import NamedTuple, Self

import numpy as np

from .duplicates import BINS


class PageSummaries(NamedTuple):
    """Each array has a row for each page."""

    text_keys: np.ndarray
    """Changes with the page's address, its record, and the blocks that its site's template takes away."""
    word_totals: np.ndarray
    different_words: np.ndarray
    main_bytes: np.ndarray
    is_boilerplate: np.ndarray
    sketches: np.ndarray

    @classmethod
    def empty(cls, pages: int) -> Self:
        columns = [np.zeros(pages, kind) for kind in (np.int64, np.int32, np.int32, np.int32, bool)]
        return cls._make([*columns, np.zeros((pages, BINS), np.uint16)])

    def put(self, pages: np.ndarray, other: "PageSummaries", rows: np.ndarray | slice = slice(None)) -> None:
        for own, given in zip(self, other, strict=True):
            own[pages] = given[rows]
