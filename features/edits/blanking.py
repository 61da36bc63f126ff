"""Blanking, by rule. The corpus can't teach it: without markup, no page's text adds up to its size."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrow import numbers
from .edit import MAX_CHARACTERS
from .paper import Columns

MIN_BYTES = 200
ESTABLISHED_BYTES = 1_000  # Authors do blank their own short new pages.

# The least score of each kind of blanking, set by judgement.
_UNEXPLAINED, _DOUBTFUL, _OF_UNKNOWN_SIZE = 0.97, 0.5, 0.2


def blanking_floor(edits: pa.Table, measures: Columns) -> np.ndarray:
    """Zero for an edit that blanks nothing."""
    size, old, new = (numbers(edits[name]) for name in ("old_size", "old_characters", "new_characters"))
    # A redirect or a deletion notice takes a page's place in good faith.
    is_housekeeping = numbers(pc.match_substring_regex(edits["new_text"], r"^\s*(#\pL+:?\s*\[\[|\{\{)")) == 1
    possible = (old >= MIN_BYTES) & ~is_housekeeping & (numbers(edits["restores"]) != 1)
    removed_bytes = np.maximum(old, numbers(pc.binary_length(edits["old_text"])) * np.maximum(old / MAX_CHARACTERS, 1))
    blanks = possible & (
        (size - removed_bytes + new < 0.1 * size) | (measures["comment.comment_reports_blanking"] == 1)
    )
    unexplained = ~(measures["comment.comment_written_length"] > 0)
    return np.select(
        [
            blanks & unexplained & (size >= ESTABLISHED_BYTES),
            blanks,
            possible & unexplained & np.isnan(size) & (new == 0),
        ],
        [_UNEXPLAINED, _DOUBTFUL, _OF_UNKNOWN_SIZE],
    )
