"""Decides whether a hyphen at the end of a line belongs to the word."""

import re
from collections import Counter
from itertools import pairwise

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(r"(\w+)[-\xad‐]\n(\w+)")
_MIN_WORD_CHARACTERS = 4
_MAX_WORD_CHARACTERS = 60


class Hyphenation:
    """The evidence is how the document spells its words elsewhere, so it works in any language."""

    def __init__(self, lines: list[str]) -> None:
        text = "\n".join(lines).lower()
        self._counts = Counter(_WORD.findall(text))
        for first, second in pairwise(lines):
            self._counts.subtract(part.lower() for part in self._parts(first, second) or ())

    def joined(self, first: str, second: str) -> str | None:
        """The two ends of a broken word as one. None if `first` is a whole word."""
        if not (parts := self._parts(first, second)):
            return None
        start, end = (part.lower() for part in parts)
        closed, hyphenated = self._counts[start + end], self._counts[f"{start}-{end}"]
        if closed or hyphenated:
            stays = hyphenated > closed
        else:
            are_words = all(len(part) >= _MIN_WORD_CHARACTERS and self._counts[part] > 0 for part in (start, end))
            starts_anew = parts[1][0].isupper() and not parts[0].isupper()
            stays = are_words or starts_anew or not (start[-1] + end[0]).isalpha() or "://" in first
        return (first if stays and first[-1] != "\xad" else first[:-1]) + second

    @staticmethod
    def _parts(first: str, second: str) -> tuple[str, str] | None:
        if first.endswith(("-", "\xad", "‐")) and (
            found := _BROKEN.search(f"{first[-_MAX_WORD_CHARACTERS:]}\n{second[:_MAX_WORD_CHARACTERS]}")
        ):
            return found[1], found[2]
        return None
