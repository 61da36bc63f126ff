"""Cuts for single described topics, above the one that `BestPageCut` sets for the whole crawl."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .best_pages import CLEAR_MATCH, BestPageCut, best_of

_BELOW_USUAL = 0.55
_WEAK_MATCH, _FEW_WORDS = 0.6, 0.3
_WORDS_FOR_MATCH, _NARROW_CUT = (0.4, 0.55), 0.7  # from a narrow topic to a broad one
_FEW_AND_MANY_CLASSES = (5, 12)


@dataclass(frozen=True)
class TopicCuts:
    """Each array has a value for each class."""

    usual: np.ndarray
    """Where a topic's pages all match very well, one that matches far worse is none of them."""
    narrow: np.ndarray
    """For pages that use the description's words less than `few_words`."""
    few_words: np.ndarray

    @classmethod
    def fit(cls, familiarity: np.ndarray, by_words: np.ndarray, literal: np.ndarray, words_cut: BestPageCut) -> Self:
        """`by_words` is the match of the widened words alone, and `words_cut` was fitted to it.

        Widening lets "music" reach all of culture. A topic is narrow if its weak matches seldom use its own words.
        That matters less among many topics, since the related subjects then have descriptions of their own.
        """
        best_use, by_words = np.maximum(best_of(literal), 1e-6), words_cut.familiarity(by_words)
        is_weak = _is_best(by_words) & (by_words >= words_cut.cut) & (by_words < _WEAK_MATCH)
        words_for_match = ((literal * is_weak).sum(axis=0) / best_use + 1) / ((by_words * is_weak).sum(axis=0) + 1)
        narrow = np.interp(words_for_match, _WORDS_FOR_MATCH, (_NARROW_CUT, 0)) * (words_cut.coverage_scale == 0)
        narrow *= np.interp(len(narrow), _FEW_AND_MANY_CLASSES, (1, 0))
        is_clear = _is_best(familiarity) & (familiarity >= CLEAR_MATCH)
        usual = [np.median(own[rows]) if rows.any() else 0 for own, rows in zip(familiarity.T, is_clear.T, strict=True)]
        return cls(np.array(usual) - _BELOW_USUAL, narrow, _FEW_WORDS * best_use)

    def of_pages(self, alone: np.ndarray, literal: np.ndarray, is_foreign: np.ndarray) -> np.ndarray:
        """(pages, classes). `alone` is the familiarity before smoothing, which poor neighbours cannot lower."""
        lacks_words = (literal < self.few_words) & ~is_foreign[:, None]  # Another language has other words.
        return np.maximum(self.usual * (alone < self.usual), self.narrow * lacks_words)


def _is_best(scores: np.ndarray) -> np.ndarray:
    return scores == scores.max(axis=1, keepdims=True)
