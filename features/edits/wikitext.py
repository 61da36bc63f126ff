"""Measures of wikitext itself. The shipped model's data has no markup, so only a project's own model uses them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrow import numbers
from .paper import Columns

_PAIRS = {"link": (r"\[\[", r"\]\]"), "template": (r"\{\{", r"\}\}"), "comment": ("<!--", "-->")}
_PAIRS["reference"] = (r"<ref(\s[^>]*[^/>])?>", "</ref>")
_COUNTED = {
    "links": r"\[\[",
    "templates": r"\{\{",
    "references": r"<ref[\s>]",
    "addresses": r"https?://",
    "headings": r"(?m)== *$",
    "categories": r"(?i)\[\[category:",
    "full_stops": r"\.",
    "lines": r"\n",
    "signatures": r"\(UTC\)|~~~",
    "toolbar_samples": r"(Bold|Italic|Headline|Heading) text|Link title|Example\.(jpg|ogg)|Insert \w+.* here",
}

_ANNOTATION = re.compile(r"<ref\b[^<>]{0,200}(?:/>|>[^<]{0,2000}</ref>)|\{\{[^{}]*\}\}|\[https?://[^\[\]\n]*\]")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)*([^\[\]|]*)\]\]")


def markup_features(old_texts: pa.Array, new_texts: pa.Array) -> Columns:
    def growth(pattern: str) -> np.ndarray:
        return _count(new_texts, pattern) - _count(old_texts, pattern)

    return {
        "broken_markup": broken_markup(old_texts, new_texts),
        "ends_without_punctuation": growth(r"(?m)\pL *$"),
        **{f"{name}_added": growth(pattern) for name, pattern in _COUNTED.items()},
    }


def broken_markup(old_texts: pa.Array, new_texts: pa.Array) -> np.ndarray:
    """By how many brackets the edit shifts the balance of opening and closing ones."""

    def left_open(texts: pa.Array) -> np.ndarray:
        return np.array([_count(texts, opening) - _count(texts, closing) for opening, closing in _PAIRS.values()])

    return np.abs(left_open(new_texts) - left_open(old_texts)).sum(axis=0)


def only_adds_markup(old_text: str, new_text: str) -> bool:
    """Whether the edit adds links, templates or citations and leaves all else as it was."""
    if len(new_text) <= len(old_text) or not all(map(new_text.__contains__, _ANNOTATION.findall(old_text))):
        return False
    old, new = (_ANNOTATION.sub("", text) for text in (old_text, new_text))
    return any(_letters(_LINK.sub(shown, old)) == _letters(_LINK.sub(shown, new)) for shown in (r"\1", ""))


def _letters(text: str) -> str:
    return "".join(text.split()).replace("*", "").replace("#", "").replace(",", "")


def _count(texts: pa.Array, pattern: str) -> np.ndarray:
    return numbers(pc.count_substring_regex(texts, pattern))
