"""The sources of the blend: a page's own scores, and those of similar and linked pages, on one scale."""

import numpy as np
from scipy.special import softmax

from .pages import Scores
from .surroundings import Surroundings, TrainingSurroundings

_SMOOTHED = "latent"


class SourceScales:
    """What the training pages pass on to the pages near them, and how far each source spreads among them."""

    def __init__(self, scores: Scores, link_sources: list[str], around: TrainingSurroundings) -> None:
        """`scores` are the training pages' own, from the scorers that decide."""
        rows = around.is_trainable | ~around.is_trainable.any()
        self._scorers, self._link_sources = list(scores), link_sources
        self._shared = {name: around.share(own) for name, own in scores.items() if name == _SMOOTHED}
        smooth = self._smooth(scores, around)
        self._spreads = {name: spread(own[rows]) for name, own in smooth.items()}
        if link_sources:
            beliefs = softmax(sum(self._standardised(smooth).values()), axis=1)
            self._mean_belief = beliefs[rows].mean(axis=0)  # Is taken away, so that a page with no link gets zeros.
            self._beliefs = around.links.share(beliefs - self._mean_belief)
            self._spreads |= {name: spread(own[rows]) for name, own in self._by_links(beliefs, around).items()}

    def sources(self, scores: Scores, around: Surroundings) -> Scores:
        """For any pages, from their own scores."""
        sources = self._standardised(self._smooth(scores, around))
        if self._link_sources:
            sources |= self._standardised(self._by_links(softmax(sum(sources.values()), axis=1), around))
        return sources

    def _smooth(self, scores: Scores, around: Surroundings) -> Scores:
        own = {name: scores[name] for name in self._scorers}
        return own | {name: around.with_similar(own[name], shared) for name, shared in self._shared.items()}

    def _by_links(self, beliefs: np.ndarray, around: Surroundings) -> Scores:
        gather = {
            "links": lambda: around.links.of_linked_pages(beliefs - self._mean_belief, self._beliefs),
            "lists": lambda: around.links.of_pages_listed_with(self._beliefs.own),
        }
        return {name: gather[name]() for name in self._link_sources}

    def _standardised(self, scores: Scores) -> Scores:
        return {name: (own - own.mean(axis=1, keepdims=True)) / self._spreads[name] for name, own in scores.items()}


def spread(scores: np.ndarray) -> float:
    """How far a page's scores for the classes usually differ."""
    return max(float(np.sqrt(scores.var(axis=1).mean())), 1e-4)
