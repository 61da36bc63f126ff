"""How similar a page and the pages near it are to each topic's labelled pages, and to the crawl's unknown subjects."""

from functools import partial

import numpy as np

from ..common.folds import fold_numbers, in_row_order
from .encoder import EncoderUse, MixedSimilarity, is_foreign
from .novelty import TopicSimilarity
from .pages import Content, Labels, Scores
from .surroundings import Surroundings, TrainingSurroundings

SIMILARITY, _UNKNOWN = "similarity", "unknown"
_LINK_WEIGHT, _UNKNOWN_WEIGHT = 0.5, 0.6


class Similarity:
    def __init__(self, encoder: EncoderUse, uses_links: bool, learns_unknown: bool) -> None:
        self._encoder, self.uses_links, self._learns_unknown = encoder, uses_links, learns_unknown

    def train(self, content: Content, vectors: np.ndarray, around: TrainingSurroundings, labels: Labels) -> Scores:
        """Returns the pages' own scores. `vectors` are the centred ones."""
        fit = partial(TopicSimilarity.fit, y=labels.y, topics=labels.topics, folds=labels.folds)
        model, similarities = MixedSimilarity.fit(fit, content, vectors, self._encoder)
        self._models, by_fold = {SIMILARITY: model}, {SIMILARITY: similarities}
        if self._learns_unknown:
            best = [around.smooth_over_text(own).max(axis=1) for own in similarities]
            # Pages in a language that has no labels are the least similar, though they may well have a topic.
            usable = around.is_trainable & ~is_foreign(content, self._encoder.languages)
            fit = partial(TopicSimilarity.fit_unknown, labels=labels, similarities=best, usable=usable)
            self._models[_UNKNOWN], by_fold[_UNKNOWN] = MixedSimilarity.fit(fit, content, vectors, self._encoder)
        scores, *of_folds = (dict(zip(by_fold, own, strict=True)) for own in zip(*by_fold.values(), strict=True))
        self._smoothing = _SharedSimilarity(scores, around, self.uses_links)
        held_out = [
            _SharedSimilarity(own, around, self.uses_links).of(own, around)[labels.folds == fold]
            for fold, own in zip(fold_numbers(labels.folds), of_folds, strict=True)
        ]
        self.held_out = in_row_order(held_out, labels.folds) if held_out else np.zeros((0, labels.topics))
        """`to_topics` of the labelled pages, each without the labels of its fold."""
        return {name: own.copy() for name, own in scores.items()}  # A view would keep all folds in memory.

    def score(self, content: Content, vectors: np.ndarray) -> Scores:
        return {name: model.score(content, vectors) for name, model in self._models.items()}

    def to_topics(self, scores: Scores, around: Surroundings) -> np.ndarray:
        """(pages, topics): with that of similar and linked pages, less that to unknown subjects."""
        return self._smoothing.of(scores, around)


class _SharedSimilarity:
    def __init__(self, scores: Scores, around: TrainingSurroundings, uses_links: bool) -> None:
        self._shared, self._by_links = {name: around.share(own) for name, own in scores.items()}, None
        if uses_links:
            self._by_links = around.links.share(around.with_similar(scores[SIMILARITY], self._shared[SIMILARITY]))

    def of(self, scores: Scores, around: Surroundings) -> np.ndarray:
        smooth = {name: around.with_similar(scores[name], shared) for name, shared in self._shared.items()}
        similarity = smooth[SIMILARITY]
        if self._by_links:
            similarity = similarity + _LINK_WEIGHT * around.links.of_linked_pages(similarity, self._by_links)
        return similarity - _UNKNOWN_WEIGHT * smooth.get(_UNKNOWN, 0)
