"""The topic model for labelled pages: a ranking of the topics, and the refusal of pages that have none of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from ..common import calibration
from .encoder import EncoderUse, ForeignPages, is_foreign
from .evidence import TermExplainer, by_weights
from .pages import Content, Labels, Scores, TermLayout, centred
from .ranking import Ranking
from .refusal import Refusal, familiarity
from .scorers import Scorer
from .similarity import SIMILARITY, Similarity
from .surroundings import Surroundings, TrainingSurroundings
from .threshold import CutRule, Sample, cohesion_test
from .verdicts import Belonging, Validation, Verdicts

_EVEN_SHARE, _PRIOR_PAGES = 0.1, 5  # base rates are drawn towards even ones, by this share and pages a class
_BASE_RATE_ROUNDS = 5


@dataclass
class TopicModel:
    """`train`, then `validate`. Then `predict` takes the scores from `train`, or those from `score` for other pages."""

    scorers: Mapping[str, Scorer]
    """The linear one always trains, since its weights explain a prediction."""
    blended: list[str]
    """The scorers that decide."""
    centre: np.ndarray
    rule: CutRule

    def train(self, content: Content, around: TrainingSurroundings, labels: Labels) -> Scores:
        """Returns the pages' own scores."""
        self.topics, vectors = labels.topics, centred(content.vectors, self.centre)
        topics = np.where(labels.y < labels.topics, labels.y, -1)
        encoder = EncoderUse.fit(content, vectors, topics)
        self._languages, self._ranking, self._foreign, scores = encoder.languages, None, None, {}
        if labels.y.max() > 0:
            self._ranking = Ranking(self.scorers, self.blended, encoder.languages)
            scores = self._ranking.train(content, around, labels)
        else:
            self._lone_topic = vectors[labels.y == 0].mean(axis=0)[:, None]
        reads_crawl = self.rule.refused_share is None
        links_agree = self.topics == 1 or (self._ranking is not None and "links" in self._ranking.agreeing)
        self._similarity = Similarity(encoder, reads_crawl and links_agree, reads_crawl and self.topics > 1)
        scores |= self._similarity.train(content, vectors, around, labels)
        if content.embeddings is not None:
            self._foreign = ForeignPages.fit(content, around, topics, encoder.languages)
            scores |= self._foreign.score(content)
        return scores

    def validate(self, content: Content, scores: Scores, around: TrainingSurroundings, labels: Labels) -> Validation:
        """Calibrates the model on held-out labels, and sets its cut and the crawl's base rates."""
        similarity = self._similarity.held_out
        if self._ranking:
            validation, margins = self._ranking.validate(content, scores, around, labels)
            held_out = familiarity(similarity, validation.probabilities[:, : self.topics], margins)
        else:
            validation = Validation(np.zeros(0, int), np.zeros((0, 1)), {}, SIMILARITY)
            held_out = familiarity(similarity, np.ones(similarity.shape), None)
        logits, pages = self._assess(scores, around)
        unlabelled = around.is_typical & (labels.y < 0) & ~is_foreign(content, self._languages)
        verdicts = None if around.crawl_verdicts is None else around.crawl_verdicts[unlabelled]
        p_value = cohesion_test(content.vectors, around, labels.y == 0) if self.topics == 1 else None
        self._refusal = Refusal.fit(self.rule, labels, held_out, similarity, pages.take(unlabelled), verdicts, p_value)
        self._base_rates = crawl_base_rates(logits[around.is_typical & self._belonging(pages, scores, around).is_kept])
        return validation

    @property
    def uses_links(self) -> bool:
        return self._similarity.uses_links or bool(self._ranking and self._ranking.link_sources)

    def score(self, content: Content) -> Scores:
        scores = self._similarity.score(content, centred(content.vectors, self.centre))
        for part in filter(None, (self._ranking, self._foreign)):
            scores |= part.score(content)
        return scores

    def predict(self, scores: Scores, around: Surroundings) -> Verdicts:
        logits, pages = self._assess(scores, around)
        logits += np.log(self._base_rates)
        belonging = self._belonging(pages, scores, around).doubted(
            softmax(logits, axis=1)[:, self.topics :].sum(axis=1)
        )
        if "propagation" in scores:  # It gives noise the same score for every class.
            belonging = belonging.doubted(0.51 * (np.ptp(scores["propagation"], axis=1) == 0))
        return Verdicts.of_all_topics(softmax(logits[:, : self.topics], axis=1), belonging)

    def explainer(self, layout: TermLayout) -> TermExplainer:
        if self._ranking:
            return by_weights(self._ranking.term_weights(layout), layout.shown_as)
        weights = np.zeros((len(layout.shown_as), 1), np.float32)
        weights[layout.latent_columns] = layout.projection @ self._lone_topic
        return by_weights(weights, layout.shown_as)

    def _assess(self, scores: Scores, around: Surroundings) -> tuple[Any, Sample]:
        """The classes' logits and the pages' familiarity, as if all classes were equally common."""
        similarity = self._similarity.to_topics(scores, around)
        logits = self._ranking.logits(scores, around) if self._ranking else np.zeros(similarity.shape)
        return logits, familiarity(similarity, softmax(logits[:, : self.topics], axis=1), scores.get("linear"))

    def _belonging(self, pages: Sample, scores: Scores, around: Surroundings) -> Belonging:
        belonging = self._refusal.belonging(pages, around.crawl_verdicts)
        return self._foreign.overrule(belonging, scores, around, self.rule) if self._foreign else belonging


def crawl_base_rates(logits: np.ndarray) -> np.ndarray:
    pages, classes = logits.shape
    even = _EVEN_SHARE / (1 - _EVEN_SHARE) * (pages / classes + _PRIOR_PAGES)
    return calibration.base_rates(logits, np.full(classes, _PRIOR_PAGES + even), _BASE_RATE_ROUNDS)
