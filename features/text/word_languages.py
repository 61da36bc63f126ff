"""The language of each page, and of each word of a vocabulary."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse


class WordLanguages(NamedTuple):
    languages: np.ndarray
    """For each word, the language of most pages that use it."""
    shares: np.ndarray
    """The share of that language's pages that use it."""


def page_languages(detected: Sequence[str | None], hosts: Sequence[str]) -> np.ndarray:
    """A page that is too short to tell is read in its host's commonest language, or else the crawl's, or English."""
    pairs = Counter((host, language) for host, language in zip(hosts, detected, strict=True) if language)
    of_host = dict(pair for pair, _ in reversed(pairs.most_common()))
    ((commonest, _),) = Counter(filter(None, detected)).most_common(1) or [("en", 0)]
    return np.array([own or of_host.get(host, commonest) for host, own in zip(hosts, detected, strict=True)], str)


def word_languages(counts: sparse.csr_matrix, languages: np.ndarray | None) -> WordLanguages:
    """`counts` is pages by words. Without `languages`, all pages are taken to be English."""
    rows, width = counts.shape
    pages = np.bincount(counts.indices, minlength=width)
    if languages is None or not rows:
        return WordLanguages(np.full(width, "en"), pages / max(rows, 1))
    names, numbers, sizes = np.unique(languages, return_inverse=True, return_counts=True)
    usual = int(sizes.argmax())
    best, most = np.full(width, usual), np.zeros(width, np.int64)
    for number in np.delete(np.arange(len(names)), usual):  # The usual one has most rows, and gets what is left.
        words, own = np.unique(counts[numbers == number].indices, return_counts=True)
        pages[words] -= own
        is_more = own > most[words]
        best[words[is_more]], most[words[is_more]] = number, own[is_more]
    best[pages >= most] = usual
    return WordLanguages(names[best], np.maximum(pages, most) / sizes[best])
