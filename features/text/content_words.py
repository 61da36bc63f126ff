"""Tells the words that can name a subject from those that cannot, in texts of many languages.

A sure function word is removed from the texts of its own language. Other listed words may be subjects, so they are
judged by how the crawl uses them.
"""

import re
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .function_words import common_words, function_words, has_short_list
from .tokens import Counts
from .word_languages import WordLanguages

_NEVER_SUBJECTS = frozenset({"http", "https", "www", "com", "org", "html", "htm", "php", "the", "and"})
_SECOND_LANGUAGE_WORDS = 15
"""A text with so many different function words of another language has a passage in that one."""
_COMMON_SHARE = 0.4
_SHORT_WORD = 3
# Japanese writes its grammar in hiragana, and a verb's ending is cut off anywhere.
_JAPANESE_GRAMMAR = re.compile(".*[\u3041-\u3096]")


def without_function_words(counts: Counts, keep_english: bool = False) -> Counts:
    """Each text loses the sure function words of its own languages. With no languages, texts count as English."""
    matrix = counts.matrix
    languages = np.full(matrix.shape[0], "en") if counts.languages is None else counts.languages
    rows = np.flatnonzero(languages != "en") if keep_english else np.arange(len(languages))
    if not len(rows):
        return counts
    names = tuple(sorted({"en", *languages[rows].tolist()}))
    listed, is_in_language = _lists(names)
    places = counts.positions_in(listed)
    if keep_english:
        entries = _entries_of(matrix.indptr, rows)
        entries = entries[places[matrix.indices[entries]] >= 0]
    else:
        entries = np.flatnonzero((places >= 0)[matrix.indices])
    row, place = np.searchsorted(matrix.indptr, entries, "right") - 1, places[matrix.indices[entries]]
    is_dropped = is_in_language[place, np.searchsorted(names, languages)[row]]
    others = np.flatnonzero(~is_dropped)
    is_long = pc.utf8_length(listed).to_numpy() >= _SHORT_WORD
    for number in np.flatnonzero([has_short_list(name) for name in names]):
        foreign = others[is_in_language[place[others], number]]
        evidence = np.bincount(row[foreign], is_long[place[foreign]])
        is_dropped[foreign[evidence[row[foreign]] >= _SECOND_LANGUAGE_WORDS]] = True
    if not is_dropped.any():
        return counts
    matrix = matrix.copy()
    matrix.data[entries[is_dropped]] = 0
    matrix.eliminate_zeros()
    return Counts(matrix, counts.words, counts.languages)


def content_columns(words: pa.Array, found: WordLanguages) -> np.ndarray:
    """False for a common word that a large share of its language's pages use."""
    is_content = found.shares < _COMMON_SHARE
    frequent = np.flatnonzero(~is_content)
    spelled = zip(words.take(frequent).to_pylist(), found.languages[frequent], found.shares[frequent], strict=True)
    is_content[frequent] = [not is_common_word(*word) for word in spelled]
    return is_content


def is_common_word(word: str, language: str, share: float, is_subject: bool = False) -> bool:
    """Whether it says too little to be part of a name. `share` of its language's pages use it."""
    if word in _NEVER_SUBJECTS:
        return True
    if is_subject or language == "en":
        return False
    if not common_words(language):
        return len(word) <= _SHORT_WORD + 1 and share >= _COMMON_SHARE
    return word in common_words(language) or is_function_word(word, language)


def is_function_word(word: str, language: str) -> bool:
    """English ones count too, since pages in all languages quote them."""
    return word in _with_english(language) or (language == "ja" and bool(_JAPANESE_GRAMMAR.fullmatch(word)))


@cache
def _with_english(language: str) -> frozenset[str]:
    return function_words(language) | function_words("en") | _NEVER_SUBJECTS


@cache
def _sure_words(language: str) -> frozenset[str]:
    """Of a long list, only the short words in Latin letters, which other languages may use for subjects."""
    words = function_words(language)
    if not has_short_list(language):
        words = frozenset(word for word in words if len(word) <= _SHORT_WORD and word.isascii())
    return words | _NEVER_SUBJECTS


@lru_cache(maxsize=32)
def _lists(languages: tuple[str, ...]) -> tuple[pa.Array, np.ndarray]:
    """The sure function words of these languages, and words by languages: which has which."""
    lists = [_sure_words(language) for language in languages]
    words = sorted(frozenset[str]().union(*lists))
    return pa.array(words, pa.large_string()), np.array([[word in own for own in lists] for word in words])


def _entries_of(starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    lengths = starts[rows + 1] - starts[rows]
    return np.repeat(starts[rows] - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
