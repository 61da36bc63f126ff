"""Splits a change into runs of kept, removed and inserted words, for display.

The words stay as written. features/edits/diff.py makes the same comparison after removing punctuation and links.
"""

import re
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Prefix

_MAX_CHARACTERS = 4000
_MAX_RUN_CHARACTERS = 700
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"(?:[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+)\s*")


class Piece(NamedTuple):
    kind: Literal["kept", "removed", "inserted"]
    text: str


def difference(removed: str | None, inserted: str | None, context_words: int = 14) -> list[Piece]:
    # Only so much is compared, and it must be where the texts begin to differ.
    start = max(0, Prefix.similarity(removed or "", inserted or "") - _MAX_CHARACTERS // 4)
    old, new = (_words("…" * bool(start) + (text or "")[start:]) for text in (removed, inserted))
    blocks = Indel.opcodes([word.strip() for word in old], [word.strip() for word in new]).as_matching_blocks()
    pieces, old_end, new_end = [], 0, 0
    for old_start, new_start, size in blocks:
        # A word or two that unrelated texts share by chance would only break up the display.
        opens, closes = (old_start, new_start) == (0, 0), (old_start + size, new_start + size) == (len(old), len(new))
        if size >= 3 or opens or closes:
            before, after = context_words * (not opens), context_words * (not closes)
            pieces += [
                Piece("removed", _shortened("".join(old[old_end:old_start]))),
                Piece("inserted", _shortened("".join(new[new_end:new_start]))),
                Piece("kept", _context(new[new_start : new_start + size], before, after)),
            ]
            old_end, new_end = old_start + size, new_start + size
    return [piece for piece in pieces if piece.text]


def from_the_first_difference(removed: str | None, inserted: str | None) -> tuple[str | None, str | None]:
    """Both texts without their common first words. None for a text of which nothing is left."""
    if not (removed and inserted):
        return removed, inserted
    common = Prefix.similarity(f"{removed} ", f"{inserted} ")
    if not (start := f"{removed} ".rfind(" ", 0, common) + 1):
        return removed, inserted
    old, new = (f"… {text[start:]}" if text[start:] else None for text in (removed, inserted))
    return old, new


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_MAX_CHARACTERS] + ("… " if len(text) > _MAX_CHARACTERS else " "))


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_RUN_CHARACTERS else text[:_MAX_RUN_CHARACTERS] + "… "


def _context(words: list[str], first: int, last: int) -> str:
    if len(words) > first + last + 2:
        words = [*words[:first], "… ", *words[len(words) - last :]]
    return "".join(words)
