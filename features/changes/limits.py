"""Limits the work on an enormous change. A change of ordinary size is read whole."""

from collections.abc import Iterable
from itertools import islice

from rapidfuzz.distance import Postfix, Prefix

MAX_READ_CHARACTERS = 500_000
"""Of the removed and the inserted text together, for all that needs regular expressions."""
_MAX_SEARCHED_CHARACTERS = 200_000_000
_CONTEXT_CHARACTERS = 200


def without_common_ends(old: str, new: str) -> tuple[str, str]:
    """Cuts off the start and the end that both texts have, except for a little context."""
    start = max(Prefix.similarity(old, new) - _CONTEXT_CHARACTERS, 0)
    old, new = old[start:], new[start:]
    end = max(min(Postfix.similarity(old, new), min(len(old), len(new)) - _CONTEXT_CHARACTERS) - _CONTEXT_CHARACTERS, 0)
    return old[: len(old) - end], new[: len(new) - end]


def search_phrases(phrases: Iterable[str], text: str) -> dict[str, bool]:
    """Whether the text holds each phrase. In a long text, only the first of very many phrases are searched for."""
    searched = islice(dict.fromkeys(phrases), _MAX_SEARCHED_CHARACTERS // max(len(text), 1))
    return {phrase: phrase in text for phrase in searched}
