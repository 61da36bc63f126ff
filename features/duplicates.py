"""Exact and near duplicates, by one-permutation MinHash over runs of words (Li, Owen and Zhang, 2012)."""

import numpy as np

from ..models.common.compiled import Matrix, Vector, kernel
from .text.tokens import Tokens

SIMILARITY = 0.8
"""The estimated share of four-word runs that two near duplicates have in common."""
_RUN_WORDS = 4
BINS, _BANDS = 128, 21
_ROWS = BINS // _BANDS
MIN_WORDS = 40
_COMPARISONS_A_BAND = 12


def sketches(tokens: Tokens) -> np.ndarray:
    """(texts, bins), of 16 bits each. A text too short for an estimate is only ever like its exact copy."""
    result = np.zeros((len(tokens.offsets) - 1, BINS), np.uint32)
    _sketch(tokens.ids, tokens.offsets, tokens.hashes, result)
    return result.astype(np.uint16)


def originals(sketch: np.ndarray, preferred_first: np.ndarray) -> np.ndarray:
    """For each page, the page that it repeats, or -1. Only the given pages take part. No original is a duplicate."""
    buckets = np.zeros((len(sketch), _BANDS), np.int32)
    for band in range(_BANDS):
        keys = np.zeros(len(sketch), np.uint64)
        for values in sketch[:, band * _ROWS : (band + 1) * _ROWS].T:
            keys = (keys ^ values) * np.uint64(0x9E3779B97F4A7C15)
        buckets[:, band] = np.unique(keys, return_inverse=True)[1]
    original = np.full(len(sketch), -1)
    _find_originals(sketch, buckets, preferred_first, np.full_like(buckets, -1), np.full_like(buckets, -1), original)
    return original


@kernel
def _sketch(
    ids: Vector[np.int32], offsets: Vector[np.int64], hashes: Vector[np.uint64], result: Matrix[np.uint32]
) -> None:
    for text in range(len(offsets) - 1):
        start, end, row = offsets[text], offsets[text + 1], result[text]
        is_short = end - start < MIN_WORDS
        words = end - start if is_short else _RUN_WORDS
        for first in range(start, end - words + 1):
            state = np.uint64(1)
            for position in range(first, first + words):
                state = (state ^ hashes[ids[position]]) * np.uint64(0x9E3779B97F4A7C15)
                state ^= state >> np.uint64(29)
            slot, value = np.int64(state & np.uint64(BINS - 1)), np.uint32(state >> np.uint64(32))
            if is_short:
                for slot in range(BINS):
                    row[slot] = np.uint32(state >> np.uint64(16 * (slot % 4)))
            elif value > row[slot]:
                row[slot] = value


@kernel
def _find_originals(
    sketch: Matrix[np.uint16],
    buckets: Matrix[np.int32],
    order: Vector[np.int64],
    latest: Matrix[np.int32],
    earlier: Matrix[np.int32],
    original: Vector[np.int64],
) -> None:
    """`latest` has the last original of each bucket, and `earlier` the one before each original in its bucket."""
    for page in order:
        best = SIMILARITY - 1e-9
        for band in range(_BANDS):
            other = latest[buckets[page, band], band]
            for _ in range(_COMPARISONS_A_BAND):
                if other < 0:
                    break
                same = used = 0
                for slot in range(BINS):
                    either = (sketch[page, slot] | sketch[other, slot]) != 0
                    used += either
                    same += either & (sketch[page, slot] == sketch[other, slot])
                if same > best * used:
                    best, original[page] = same / used, other
                other = earlier[other, band]
        if original[page] < 0:
            for band in range(_BANDS):
                earlier[page, band] = latest[buckets[page, band], band]
                latest[buckets[page, band], band] = page
