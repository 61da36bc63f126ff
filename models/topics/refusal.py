"""Refuses the pages that are less familiar than the cut, which it learns from held-out labelled pages."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .novelty import shortfall
from .pages import Labels
from .threshold import CutRule, Sample, Threshold, conformal_cut, fit_threshold, focused_share, highest_cuts
from .verdicts import Belonging

_MARGIN_WEIGHT, _CRAWL_VERDICT_WEIGHT = 0.25, 0.15


def familiarity(similarity: np.ndarray, probabilities: np.ndarray, margins: np.ndarray | None) -> Sample:
    """Similarity to the likely topics, plus the SVM's margin, since a kind of page shows mostly in markup."""
    probabilities = (probabilities + 1e-12) / (probabilities + 1e-12).sum(axis=1, keepdims=True)
    found = (similarity * probabilities).sum(axis=1)
    if margins is not None:
        undecided = 2 / margins.shape[1] - 1
        found += _MARGIN_WEIGHT * np.maximum(margins[:, : similarity.shape[1]].max(axis=1) - undecided, 0)
    return Sample(found, probabilities)


@dataclass(frozen=True)
class Refusal:
    threshold: Threshold
    allowances: np.ndarray
    """How far each topic's own cut is below the common one."""
    verdict_weight: float
    """Of a focused crawl's own verdict on a page."""

    @classmethod
    def fit(
        cls,
        rule: CutRule,
        labels: Labels,
        held_out: Sample,
        held_out_similarity: np.ndarray,
        crawl: Sample,
        crawl_verdicts: np.ndarray | None,
        p_value: float | None,
    ) -> Self:
        """`crawl` and its verdicts are of unlabelled pages. `p_value` is that of `cohesion_test`, for a lone topic."""
        y = labels.y[labels.folds >= 0]
        has_topic = y < labels.topics
        known, off_topic = held_out.take(has_topic), held_out.familiarity[~has_topic]
        share, weight = None, 0.0
        if crawl_verdicts is not None and p_value is not None and rule.refused_share is None:
            if share := focused_share(crawl.familiarity, crawl_verdicts, p_value):
                weight = _CRAWL_VERDICT_WEIGHT
            crawl = crawl._replace(familiarity=crawl.familiarity + weight * crawl_verdicts)
            known, off_topic = known._replace(familiarity=known.familiarity + weight), off_topic - weight
        threshold = fit_threshold(crawl, known, off_topic, rule.recall_weight, p_value, share)
        if rule.refused_share is not None:
            # The cap leaves the margin out: a page between two topics has none, and is not off-topic.
            cut = conformal_cut(known.familiarity, rule.refused_share, held_out_similarity[has_topic].max(axis=1))
            threshold = replace(threshold, cut=cut)
        allowances = max(threshold.cut, 0) * shortfall(np.bincount(labels.y[labels.y >= 0])[: labels.topics])
        if labels.topics > 1:
            highest = highest_cuts(known.familiarity, y[has_topic], labels.topics, rule.recall_weight)
            allowances = np.maximum(allowances, threshold.cut - highest)
        return cls(threshold, allowances, weight)

    def belonging(self, pages: Sample, crawl_verdicts: np.ndarray | None) -> Belonging:
        found = pages.familiarity + pages.probabilities @ self.allowances
        if crawl_verdicts is not None:
            found += self.verdict_weight * crawl_verdicts
        return Belonging(self.threshold.novelty(found), self.threshold.on_topic(found))
