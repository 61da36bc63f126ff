"""Finds a page's content where it is inside noscript, or in a wrapper that is hidden until a script has run."""

import re

import numpy as np

from . import html_scan as scan
from .block_kinds import FRAME, HEADING, IN_MAIN, SIDEBAR

_PROSE_BYTES = 40
_MIN_BYTES = 150
_TIMES_THE_REST = 3
_NOTICE = re.compile(rb"javascript|cookie", re.I)  # The same words in most languages.
_MAX_NOTICE_BYTES = 1000


def late_elements(html: bytes, tags: np.ndarray, rules: np.ndarray) -> list[int]:
    """The hidden or noscript elements that hold most of the page's prose, and far more of it than is shown."""
    ends = np.flatnonzero(tags[:, scan.WRITTEN] >= _PROSE_BYTES)
    contexts = tags[tags[ends - 1, scan.OPEN], scan.CONTEXT]
    sizes = tags[ends, scan.WRITTEN] * (contexts & (scan.IN_LINK | scan.CLOAKED) == 0)
    late = sizes @ (contexts & (scan.UNSEEN | scan.NOSCRIPT) > 0)
    shown = sizes @ (contexts & (scan.UNSEEN | FRAME | SIDEBAR) == 0)
    least = max(_TIMES_THE_REST * shown, (late + shown) // 2, _PROSE_BYTES)
    if late < least:
        return []
    sets = np.append(rules[:, scan.SETS], [0, 0])[tags[:, scan.SIGNATURE]]
    candidates = np.flatnonzero(sets & (scan.UNSEEN | scan.NOSCRIPT))
    first, last = (np.searchsorted(ends, at, "right") for at in (candidates, tags[candidates, scan.CLOSED_AT]))
    so_far = np.concatenate([[0], np.cumsum(sizes)])
    found = []
    for place in np.flatnonzero(so_far[last] - so_far[first] >= least)[:4].tolist():
        element, size = candidates[place], so_far[last[place]] - so_far[first[place]]
        inside = np.bitwise_or.reduce(sets[element : tags[element, scan.CLOSED_AT]])
        has_parts = last[place] - first[place] > 1 or inside & HEADING
        pieces = ends[first[place] : last[place]]
        prose = (html[tags[end - 1, scan.END] : tags[end, scan.START]] for end in pieces)
        is_notice = size <= _MAX_NOTICE_BYTES and any(map(_NOTICE.search, prose))
        is_menu = not sets[element] & scan.NOSCRIPT and sets[element] & (FRAME | SIDEBAR)
        if (inside & IN_MAIN or (has_parts and size >= _MIN_BYTES)) and not is_notice and not is_menu:
            found.append(element)
    return found
