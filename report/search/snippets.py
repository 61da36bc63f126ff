"""Chooses the passage of a page that shows why it matched."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from itertools import islice

Span = tuple[int, int]

_CHARACTERS = 200
_BEFORE = 40
_LONGEST_CUT_WORD = 20
_MAX_MATCHES = 2_000


def snippet_of(text: str, spellings: Mapping[str, str], pattern: str) -> tuple[str, tuple[Span, ...]]:
    """The passage with the most different query words, and where they are in it.

    `spellings` maps each string of the text that matches to the query's word. `pattern` finds any of them.
    """
    text = " ".join(text.split())
    found = list(islice(re.finditer(pattern, text), _MAX_MATCHES)) if spellings else []
    spans, words = [match.span(1) for match in found], [spellings[match[1]] for match in found]
    ends = [end for _, end in spans]

    def different_words(first: int) -> int:
        return len(set(words[first : bisect_right(ends, spans[first][0] + _CHARACTERS - _BEFORE, first)]))

    start = 0
    if spans and (first := spans[max(range(len(spans)), key=different_words)][0]) > _BEFORE:
        start = _passage_start(text, first)
    end = start + _CHARACTERS
    if end < len(text) and (space := text.rfind(" ", end - _LONGEST_CUT_WORD, end + 1)) > 0:
        end = space
    opening, closing = "…" * (start > 0), "…" * (end < len(text))
    shift = len(opening) - start
    inside = _joined([(first + shift, last + shift) for first, last in spans if start <= first and last <= end])
    return opening + text[start:end] + closing, inside


def pattern_of(words: list[str], pairs: list[str]) -> str:
    """Finds whole `words`, and `pairs` of an unspaced script anywhere. It only looks ahead, since pairs overlap."""
    whole, anywhere = ("|".join(map(re.escape, sorted(own, key=len, reverse=True))) or "(?!)" for own in (words, pairs))
    letter = r"[^\W_\u0e00-\uffff]"  # A word may stand right beside Thai or Chinese.
    return f"(?=((?<!{letter})(?:{whole})(?!{letter})|{anywhere}))"


def _passage_start(text: str, match: int) -> int:
    """The start of the match's sentence if that is near, or else of a word a little before it."""
    earliest = match - _BEFORE
    if (stop := text.rfind(". ", earliest, match)) >= 0:
        return stop + 2
    return text.find(" ", earliest, match) + 1 or earliest


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return tuple(joined)
