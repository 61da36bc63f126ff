"""The sources of the blend: a page's own scores, and those of similar and linked pages, on one scale."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import softmax

from .links import SharedByLinks
from .pages import Scores
from .surroundings import Surroundings, TrainingSurroundings

_SMOOTHED = "latent"


@dataclass
class SourceScales:
    """What the training pages pass on to the pages near them, and how far each source spreads among them."""

    scorers: list[str]
    link_sources: list[str]
    shared: Scores
    spreads: dict[str, float] = field(init=False)
    mean_belief: np.ndarray = field(init=False)
    """A belief is a page's class probabilities. Their mean is taken away, so that a page with no link gets zeros."""
    beliefs: SharedByLinks = field(init=False)

    @classmethod
    def fit(cls, scores: Scores, link_sources: list[str], around: TrainingSurroundings) -> tuple[Self, Scores]:
        """From the training pages' own scores by the scorers that decide. Also returns their `sources`."""
        rows = around.is_trainable | ~around.is_trainable.any()
        shared = {name: around.share(own) for name, own in scores.items() if name == _SMOOTHED}
        scales = cls(list(scores), link_sources, shared)
        found = scales._smooth(scores, around)
        scales.spreads = {name: spread(own[rows]) for name, own in found.items()}
        if link_sources:
            beliefs = softmax(sum(scales._standardised(found).values()), axis=1)
            scales.mean_belief = beliefs[rows].mean(axis=0)
            scales.beliefs = around.links.share(beliefs - scales.mean_belief)
            found |= scales._by_links(beliefs, around)
            scales.spreads |= {name: spread(found[name][rows]) for name in link_sources}
        return scales, scales._standardised(found)

    def sources(self, scores: Scores, around: Surroundings) -> Scores:
        """For any pages, from their own scores."""
        sources = self._standardised(self._smooth(scores, around))
        if self.link_sources:
            sources |= self._standardised(self._by_links(softmax(sum(sources.values()), axis=1), around))
        return sources

    def _smooth(self, scores: Scores, around: Surroundings) -> Scores:
        own = {name: scores[name] for name in self.scorers}
        return own | {name: around.with_similar(own[name], shared) for name, shared in self.shared.items()}

    def _by_links(self, beliefs: np.ndarray, around: Surroundings) -> Scores:
        gather = {
            "links": lambda: around.links.of_linked_pages(beliefs - self.mean_belief, self.beliefs),
            "lists": lambda: around.links.of_pages_listed_with(self.beliefs.own),
        }
        return {name: gather[name]() for name in self.link_sources}

    def _standardised(self, scores: Scores) -> Scores:
        return {name: (own - own.mean(axis=1, keepdims=True)) / self.spreads[name] for name, own in scores.items()}


def spread(scores: np.ndarray) -> float:
    """How far a page's scores for the classes usually differ."""
    return max(float(np.sqrt(scores.var(axis=1).mean())), 1e-4)
