"""Refusal with no labels to calibrate it: each page is compared with the pages that match a topic best.

Those pages are no fair sample of the topic, so `threshold` cannot learn from them.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from .threshold import CutRule
from .verdicts import Belonging

_BEST_PAGES = 5
_CLEAR_EMBEDDING = (0.2, 0.35)  # the best pages' cosine, from no match to a clear one
CLEAR_MATCH, _CUT_SLOPE, _CUTS = 0.3, 0.25, (0.05, 0.65)
_USUAL_COVERAGE = 0.45
_CUT_DEVIATION, _ODD_LABELS = 0.15, 0.05
_NOVELTY_WIDTH, _ON_TOPIC_WIDTH = 0.05, 0.08


@dataclass(frozen=True)
class BestPageCut:
    match_scale: np.ndarray
    coverage_scale: np.ndarray
    cut: float

    @classmethod
    def fit(cls, match: np.ndarray, support: np.ndarray, coverage: np.ndarray | None = None) -> Self:
        """The more pages match clearly, the likelier it is that any page has a topic, and the lower is the cut.

        `support` says for each class, from 0 to 1, how clearly any page matches it. `coverage` counts a description's
        words in each page. A subject that fills the crawl has no direction within it, but its pages use those words.
        """
        match_scale, coverage_scale = support / np.maximum(best_of(match), 1e-6), np.zeros_like(support)
        if coverage is not None:
            coverage_scale = support / np.maximum(best_of(coverage), 1e-6)
            coverage_scale *= np.median(coverage, axis=0) * coverage_scale >= _USUAL_COVERAGE
        familiarity = cls(match_scale, coverage_scale, 0).familiarity(match, coverage).max(axis=1)
        cut = -_CUT_SLOPE * np.log(np.mean(familiarity >= CLEAR_MATCH) + 1e-9)
        return cls(match_scale, coverage_scale, float(np.clip(cut, *_CUTS)))

    def moved_by(self, familiarity: np.ndarray, has_topic: np.ndarray) -> Self:
        """The likeliest cut, given this one as a prior and the familiarity of labelled pages."""
        cuts = self.cut + np.linspace(-3, 3, 61) * _CUT_DEVIATION
        margins = (familiarity - cuts[:, None]) * np.where(has_topic, 1, -1)
        likelihood = np.log(expit(margins / _ON_TOPIC_WIDTH) + _ODD_LABELS).sum(axis=1)
        cut = cuts[np.argmax(likelihood - ((cuts - self.cut) / _CUT_DEVIATION) ** 2 / 2)]
        return replace(self, cut=max(float(cut), _CUTS[0]))

    def familiarity(self, match: np.ndarray, coverage: np.ndarray | None = None) -> np.ndarray:
        """(pages, classes): about 1 for a class's best pages."""
        by_coverage = 0 if coverage is None else (coverage * self.coverage_scale) ** 1.5
        return np.maximum(match * self.match_scale, by_coverage)

    def belonging(self, familiarity: np.ndarray, rule: CutRule, own_cuts: np.ndarray | float = 0) -> Belonging:
        """To any of the topics in `familiarity`. `own_cuts` counts where it is higher than this cut."""
        cut = -1 if rule.refused_share == 0 else np.maximum(self.cut, own_cuts) / rule.recall_weight**0.5
        margin = (familiarity.astype(float) - np.minimum(cut, 0.95)).max(axis=1)
        return Belonging(expit(-margin / _NOVELTY_WIDTH), expit(margin / _ON_TOPIC_WIDTH))


def best_of(scores: np.ndarray) -> np.ndarray:
    """Each column's mean over its best pages."""
    count = min(_BEST_PAGES, 1 + len(scores) // 10)
    return np.partition(scores, -count, axis=0)[-count:].mean(axis=0)


def embedding_support(cosines: np.ndarray) -> np.ndarray:
    """For each class, from 0 to 1: how clearly any page's embedding matches it."""
    return np.interp(best_of(cosines), _CLEAR_EMBEDDING, (0, 1))
