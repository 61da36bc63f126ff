"""Separates hidden text that may be planted from the menus and dialogs that honest pages hide."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_OPENING_TAGS = r"(?:^| )(?:script|link|button|summary|label|select|nav):"
_MENU_SHARE = 0.4
_MAX_NOTE_BYTES = 120


def can_open(tag_counts: pa.ChunkedArray, handlers: pa.ChunkedArray) -> np.ndarray:
    """Whether each page has anything that could show a hidden element: code, an external style sheet or a control."""
    has_tag = np.asarray(pc.match_substring_regex(tag_counts, _OPENING_TAGS), bool)
    return has_tag | (np.asarray(pc.list_value_length(handlers)) > 0)


def rows_with_hidden_text(records: pa.Table) -> np.ndarray:
    return np.flatnonzero(pc.binary_length(records["hidden_text"]))


def suspect_texts(records: pa.Table, own_site_anchors: pa.Array) -> tuple[list[str], list[str]]:
    """Each page's hidden text and its cloaked part, without the site's menus and with a repeated element only once.

    `own_site_anchors` has a text for each of the `rows_with_hidden_text`.
    Short cloaked elements are not counted as cloaked: they are notes for screen readers, or the names of icons.
    """
    hidden_texts, cloaked_texts = [""] * len(records), [""] * len(records)
    for row, anchors in zip(rows_with_hidden_text(records).tolist(), own_site_anchors.to_pylist(), strict=True):
        hidden, cloaked = (records[name][row].as_py().split("\n") for name in ("hidden_text", "cloaked_text"))
        menu_words = Counter(anchors.split())
        elements = [text for text in dict.fromkeys(hidden) if not _is_menu(text.split(), menu_words)]
        long_cloaked = {text for text in cloaked if len(text.encode()) > _MAX_NOTE_BYTES}
        hidden_texts[row] = "\n".join(elements)
        cloaked_texts[row] = "\n".join(text for text in elements if text in long_cloaked)
    return hidden_texts, cloaked_texts


def _is_menu(words: list[str], menu_words: Counter[str]) -> bool:
    """Much of it is the text of links within the site. A link explains its words once, not their repetition."""
    return (Counter(words) & menu_words).total() >= _MENU_SHARE * len(words)
