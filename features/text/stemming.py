"""Snowball stems, by language."""

from collections.abc import Sequence

import Stemmer

_SAME_STEMMER = {"nb": "no", "nn": "no"}


def stem_words(words: Sequence[str], language: str | None) -> list[str]:
    """The stem of each lower-case word. They stay as they are if Snowball has no stemmer for this ISO 639 code."""
    try:
        stemmer = Stemmer.Stemmer(_SAME_STEMMER.get(language or "", language or ""), 0)
    except KeyError:
        return list(words)
    return stemmer.stemWords(words)
