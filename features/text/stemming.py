"""Snowball stems, by language."""

from collections.abc import Sequence

import numpy as np
import Stemmer

_SAME_STEMMER = {"nb": "no", "nn": "no"}
_NEAREST = {"be": "ru", "bg": "ru", "mk": "ru", "uk": "ru", "bs": "sr", "hr": "sr", "sh": "sr"}
_NEAREST |= {"gl": "pt", "gsw": "de", "ms": "id", "sk": "cs"}


def stem_words(words: Sequence[str], language: str | None) -> list[str]:
    """The stem of each lower-case word. They stay as they are if Snowball has no stemmer for this ISO 639 code."""
    stemmer = _stemmer(language or "")
    return stemmer.stemWords(words) if stemmer else list(words)


def stems(words: Sequence[str], languages: np.ndarray) -> list[str]:
    """Each word's stem in its own language."""
    found = np.array(words, object)
    for language in set(languages.tolist()):
        own = languages == language
        found[own] = stem_words(found[own].tolist(), stemmer_language(language))
    return found.tolist()


def stemmer_language(language: str) -> str:
    """A language with no stemmer borrows that of a close one, or else the English one for its pages' English words."""
    return _SAME_STEMMER.get(language, language) if _stemmer(language) else _NEAREST.get(language, "en")


def _stemmer(language: str) -> Stemmer.Stemmer | None:
    """A new one each time, since threads cannot share one."""
    try:
        return Stemmer.Stemmer(_SAME_STEMMER.get(language, language), 0)
    except KeyError:
        return None
