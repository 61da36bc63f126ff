"""The index is made of segments, which are written once. This says what goes into one, and when it is written again."""

from collections.abc import Iterable, Iterator

import numpy as np

from .fields import CountedBatch

FULL_SIZE = 16_000_000
"""In postings. Building a segment takes about 30 bytes for each."""
_FULL_PAGES = 60_000  # With one more batch, a page's place still fits in the 16 bits of a posting.
_SIZE_OF_A_TOKEN = 4
_MERGED_AT_ONCE = 8
_MIN_CURRENT_SHARE = 0.5


def size_of(batches: list[CountedBatch]) -> int:
    """How full a segment of these pages is, against `FULL_SIZE`."""
    postings = sum(part.uses.nnz + _SIZE_OF_A_TOKEN * len(part.tokens) for batch in batches for part in batch.parts)
    return max(postings, FULL_SIZE * _pages(batches) // _FULL_PAGES)


def in_segments(batches: Iterable[CountedBatch], first_pages: int) -> Iterator[list[CountedBatch]]:
    """Groups the batches. The first group has at least `first_pages` pages."""
    group: list[CountedBatch] = []
    for batch in batches:
        group.append(batch)
        if size_of(group) >= FULL_SIZE and _pages(group) >= first_pages:
            yield group
            group, first_pages = [], 0
    if group:
        yield group


def needs_rebuilding(sizes: np.ndarray, current_shares: np.ndarray) -> np.ndarray:
    """For each segment: most of its pages are stale, or it is one of too many small ones of about the same size.

    Each merge makes a segment several times as large, so a page that does not change is seldom indexed again.
    """
    tiers = (np.log(FULL_SIZE / (1 + sizes * current_shares)) // np.log(_MERGED_AT_ONCE)).clip(0).astype(int)
    return (current_shares < _MIN_CURRENT_SHARE) | ((tiers > 0) & (np.bincount(tiers)[tiers] >= _MERGED_AT_ONCE))


def _pages(batches: list[CountedBatch]) -> int:
    return sum(len(batch.rows) for batch in batches)
