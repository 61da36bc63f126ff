"""Training, validation and prediction of the topic model."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from ..common import calibration
from ..common.folds import fold_numbers, in_row_order, out_of_fold
from ..common.metrics import class_metrics
from ..common.neighbours import unit_rows
from . import blend as blending
from .blend import Blend
from .encoder import EncoderUse, ForeignPages, MixedSimilarity, is_foreign
from .novelty import TopicSimilarity, shortfall
from .pages import Content, Surroundings
from .scorers import LatentScorer, LinearScorer, Scorer
from .threshold import CutRule, Sample, cohesion_test, conformal_cut, fit_threshold, focused_share, highest_cuts

Scores = dict[str, np.ndarray]
"""(pages, classes) by the name of their source."""

SIMILARITY, _UNKNOWN, _ENCODER = "similarity", "unknown", "encoder"
_LINK_WEIGHT, _UNKNOWN_WEIGHT, _CRAWL_VERDICT_WEIGHT = 0.5, 0.6, 0.15
_MARGINS, _MARGIN_WEIGHT = "margins", 0.25
MIN_AGREEMENT = 0.1
MAX_SHARED = 0.5
_EVEN_SHARE, _PRIOR_PAGES = 0.1, 5  # base rates are drawn towards even ones, by this share and pages a class
_BASE_RATE_ROUNDS = 5


class Labels(NamedTuple):
    y: np.ndarray
    """Each page's class, or -1. Topics come first; a class past them holds the pages labelled off-topic."""
    topics: int
    sites: np.ndarray
    folds: np.ndarray


class Verdicts(NamedTuple):
    topics: np.ndarray
    """(pages, candidates): the topics that each page may have."""
    probabilities: np.ndarray
    """Of each candidate, given that the page has a topic."""
    novelty: np.ndarray
    """Above one half: it has none."""
    on_topic: np.ndarray
    """The probability that it has one."""

    def likeliest(self) -> tuple[np.ndarray, np.ndarray]:
        """Each page's two likeliest topics, and their probabilities. One column if there is only one topic."""
        order = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :2]
        return np.take_along_axis(self.topics, order, 1), np.take_along_axis(self.probabilities, order, 1)


class Validation(NamedTuple):
    rows: np.ndarray
    probabilities: Any
    """Dense or sparse (rows, classes) by the chosen candidate, each row from models that never saw its fold."""
    metrics: dict[str, dict[str, float]]
    chosen: str


def centre_of(vectors: np.ndarray, max_length: float = MAX_SHARED) -> np.ndarray:
    """The mean vector, with a limited length: if pages share more than a language, the rest is a topic."""
    mean = vectors.sum(axis=0) / np.float32(len(vectors) + 10)
    return mean * (max_length / max(float(np.linalg.norm(mean)), max_length))


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit_rows(vectors - lengths * centre) * lengths


@dataclass
class TopicModel:
    """`train`, then `validate`, then `predict`. Later pages go through `score` and `predict`."""

    scorers: Mapping[str, Scorer]
    """The linear one always trains, since its weights explain a prediction."""
    blended: list[str]
    """The scorers that decide. With more than one, links join them where linked pages agree."""
    centre: np.ndarray
    rule: CutRule
    link_sources: list[str] = field(default_factory=list)
    agreeing: list[str] = field(default_factory=list)
    """The link sources whose pages mostly have the same topic. Only a blend by class can use the others."""
    blend: Blend | None = None

    def train(self, content: Content, around: Surroundings, labels: Labels) -> Scores:
        """Returns the pages' own scores."""
        self.topics, self.classes = labels.topics, labels.y.max() + 1
        vectors = centred(content.vectors, self.centre)
        self._untrained, scores = deepcopy(self.scorers), {}
        topics = np.where(labels.y < labels.topics, labels.y, -1)
        self._encoder, self._foreign = EncoderUse.fit(content, vectors, topics), None
        if self.classes == 1:
            self._lone_topic = vectors[labels.y == 0].mean(axis=0)[:, None]
        else:
            scores = _fit_score(self.scorers, content, around, labels.y, labels.sites)
            self._spreads = {name: _spread(own) for name, own in scores.items()}
            scores = self._across_languages(scores, content)
        if scores and len(self.blended) > 1:
            best = np.argmax(sum(_standardised(scores[name]) for name in self.blended), axis=1)
            kappas = around.agreement(best, self.classes)
            self.agreeing = [name for name, kappa in kappas.items() if kappa >= MIN_AGREEMENT]
            may_pair = blending.may_pair(labels.y[labels.folds >= 0]) and around.links.nnz
            self.link_sources = list(kappas) if may_pair else self.agreeing
        self._scores = scores | self._train_similarities(content, vectors, around, labels)
        if content.embeddings is not None:
            self._foreign = ForeignPages.fit(content, around, topics, self._encoder.languages)
            self._scores |= self._foreign.score(content)
        return self._scores

    def _train_similarities(
        self, content: Content, vectors: np.ndarray, around: Surroundings, labels: Labels
    ) -> Scores:
        """Returns the pages' own scores, and keeps the labelled pages' held-out similarities for `validate`."""
        fit = partial(TopicSimilarity.fit, y=labels.y, topics=labels.topics, folds=labels.folds)
        model, similarities = MixedSimilarity.fit(fit, content, vectors, self._encoder)
        self._similarities, scores = {SIMILARITY: model}, {SIMILARITY: similarities}
        if self.topics > 1 and self.rule.refused_share is None:
            smooth = [around.smooth_over_text(own) for own in similarities]
            # Pages in a language that has no labels are the least similar, though they may well have a topic.
            usable = around.is_trainable & ~is_foreign(content, self._encoder.languages)
            fit = partial(
                TopicSimilarity.fit_unknown, y=labels.y, folds=labels.folds, similarities=smooth, usable=usable
            )
            self._similarities[_UNKNOWN], scores[_UNKNOWN] = MixedSimilarity.fit(fit, content, vectors, self._encoder)
        held_out = [
            self._similarity({name: own[place] for name, own in scores.items()}, around)[labels.folds == fold]
            for place, fold in enumerate(fold_numbers(labels.folds), 1)
        ]
        self._held_out_similarity = in_row_order(held_out, labels.folds) if held_out else np.zeros((0, self.topics))
        return {name: own[0] for name, own in scores.items()}

    def validate(self, content: Content, around: Surroundings, labels: Labels) -> Validation:
        """Cross-validates the candidates, chooses one and calibrates it."""
        rows = np.flatnonzero(labels.folds >= 0)
        if self.classes == 1:
            self._set_threshold(np.ones((len(rows), 1)), None, content, around, labels)
            return Validation(np.zeros(0, int), np.zeros((0, 1)), {}, SIMILARITY)
        names = [*self.blended, *self.link_sources]
        if len(rows):
            arguments = self._untrained, self.blended, self.link_sources, content, around, labels
            sources = out_of_fold(_held_out_sources, labels.folds, *arguments, n_jobs=-1)
        else:
            sources = dict.fromkeys([*names, _MARGINS], np.zeros((0, self.classes)))
        y, folds = labels.y[rows], labels.folds[rows]
        base_rates = np.bincount(labels.y[labels.y >= 0]) / np.count_nonzero(labels.y >= 0)
        candidates = blending.candidates([*self.blended, *self.agreeing], names, y)
        validated = {
            name: blending.validate(candidate, sources, y, folds, base_rates) for name, candidate in candidates.items()
        }
        chosen = blending.choose(validated, y)
        self.blend = Blend.fit(candidates[chosen], sources, y, base_rates)
        self.link_sources = [name for name in self.link_sources if name in self.blend.names]
        self._set_threshold(validated[chosen][:, : self.topics], sources[_MARGINS], content, around, labels)
        metrics = {name: class_metrics(probabilities, y) for name, probabilities in validated.items() if len(y)}
        return Validation(rows, validated[chosen], metrics, chosen)

    def score(self, content: Content) -> Scores:
        scores = {name: scorer.score(content) for name, scorer in self.scorers.items() if self.classes > 1}
        vectors = centred(content.vectors, self.centre)
        similarities = {name: model.score(content, vectors) for name, model in self._similarities.items()}
        foreign = self._foreign.score(content) if self._foreign else {}
        return self._across_languages(scores, content) | similarities | foreign

    def _across_languages(self, scores: Scores, content: Content) -> Scores:
        """For a page in a language that has no labels, the encoder's scores take the place of all others."""
        if _ENCODER not in scores:
            return scores
        foreign = is_foreign(content, self._encoder.languages)[:, None]
        by_encoder = scores[_ENCODER] / self._spreads[_ENCODER]
        return {
            name: np.where(foreign, own.mean(axis=1, keepdims=True) + self._spreads[name] * by_encoder, own)
            for name, own in scores.items()
        }

    def predict(self, scores: Scores, around: Surroundings) -> Verdicts:
        """`scores` are those of all the pages in `around`."""
        logits, (familiarity, probabilities) = self._assess(scores, around)
        familiarity += probabilities @ self._allowances
        if around.crawl_verdicts is not None:
            familiarity += self._verdict_weight * around.crawl_verdicts
        novelties, on_topic = self.threshold.novelty(familiarity), self.threshold.on_topic(familiarity)
        if self._foreign:
            self._foreign.overrule(novelties, on_topic, scores, around, self.rule)
        topics = np.broadcast_to(np.arange(self.topics), probabilities.shape)
        if self.blend is None:
            return Verdicts(topics, probabilities, novelties, on_topic)
        logits += np.log(crawl_base_rates(logits[around.is_trainable & (novelties <= 0.5)]))
        off_topic = softmax(logits, axis=1)[:, self.topics :].sum(axis=1)
        if "propagation" in self.blended:
            is_noise = np.ptp(scores["propagation"], axis=1) == 0
            off_topic[is_noise] = np.maximum(off_topic[is_noise], 0.51)
        probabilities = softmax(logits[:, : self.topics], axis=1)
        return Verdicts(topics, probabilities, np.maximum(novelties, off_topic), np.minimum(on_topic, 1 - off_topic))

    def _assess(self, scores: Scores, around: Surroundings) -> tuple[np.ndarray, Sample]:
        """The classes' logits and the pages' familiarity, as if all classes were equally common."""
        similarity = self._similarity(scores, around)
        logits = np.zeros(similarity.shape)
        if self.blend:
            own = {name: scores[name] for name in self.blended}
            logits = self.blend.logits(_sources(own, self.link_sources, around))
        return logits, self._familiarity(similarity, softmax(logits[:, : self.topics], axis=1), scores.get("linear"))

    def _similarity(self, scores: Scores, around: Surroundings) -> np.ndarray:
        """(pages, topics): to each topic, with that of similar and linked pages, less that to unknown subjects."""
        similarity = around.smooth_over_text(scores[SIMILARITY])
        if self.rule.refused_share is None and (self.topics == 1 or "links" in self.agreeing):
            similarity = similarity + _LINK_WEIGHT * around.of_linked_pages(similarity)
        if _UNKNOWN in scores:
            similarity = similarity - _UNKNOWN_WEIGHT * around.smooth_over_text(scores[_UNKNOWN])
        return similarity

    def _familiarity(self, similarity: np.ndarray, probabilities: np.ndarray, margins: np.ndarray | None) -> Sample:
        """Similarity to the likely topics, plus the SVM's margin, since a kind of page shows mostly in markup."""
        probabilities = (probabilities + 1e-12) / (probabilities + 1e-12).sum(axis=1, keepdims=True)
        familiarity = (similarity * probabilities).sum(axis=1)
        if margins is not None:
            undecided = 2 / self.classes - 1
            familiarity += _MARGIN_WEIGHT * np.maximum(margins[:, : self.topics].max(axis=1) - undecided, 0)
        return Sample(familiarity, probabilities)

    def _set_threshold(
        self,
        probabilities: np.ndarray,
        margins: np.ndarray | None,
        content: Content,
        around: Surroundings,
        labels: Labels,
    ) -> None:
        """`probabilities` and `margins` are those of the held-out pages."""
        similarity, scores = self._held_out_similarity, self._scores
        del self._held_out_similarity, self._scores
        held_out = self._familiarity(similarity, probabilities, margins)
        has_topic = labels.y[labels.folds >= 0] < self.topics
        known = held_out.take(has_topic)
        unlabelled = around.is_trainable & (labels.y < 0) & ~is_foreign(content, self._encoder.languages)
        crawl = self._assess(scores, around)[1].take(unlabelled)
        p_value = cohesion_test(content.vectors, around, labels.y == 0) if self.topics == 1 else None
        off_topic = held_out.familiarity[~has_topic]
        share, self._verdict_weight = None, 0.0
        if around.crawl_verdicts is not None and p_value is not None and self.rule.refused_share is None:
            verdicts = around.crawl_verdicts[unlabelled]
            if share := focused_share(crawl.familiarity, verdicts, p_value):
                self._verdict_weight = weight = _CRAWL_VERDICT_WEIGHT
                crawl = crawl._replace(familiarity=crawl.familiarity + weight * verdicts)
                known, off_topic = known._replace(familiarity=known.familiarity + weight), off_topic - weight
        self.threshold = fit_threshold(crawl, known, off_topic, self.rule.recall_weight, p_value, share)
        if self.rule.refused_share is not None:
            # The cap leaves the margin out: a page between two topics has none, and is not off-topic.
            cut = conformal_cut(known.familiarity, self.rule.refused_share, similarity[has_topic].max(axis=1))
            self.threshold = replace(self.threshold, cut=cut)
        counts = np.bincount(labels.y[labels.y >= 0])[: self.topics]
        self._allowances = max(self.threshold.cut, 0) * shortfall(counts)
        if self.topics > 1:
            topic_of = labels.y[labels.folds >= 0][has_topic]
            highest = highest_cuts(known.familiarity, topic_of, self.topics, self.rule.recall_weight)
            self._allowances = np.maximum(self._allowances, self.threshold.cut - highest)

    def term_weights(self, latent_columns: np.ndarray, projection: np.ndarray, terms: int) -> np.ndarray:
        """(terms, classes): what a term adds to a page's own score. The SVM's weights stand in for other scorers."""
        weights = np.zeros((terms, self.classes), np.float32)
        if self.blend is None:
            weights[latent_columns] = projection @ self._lone_topic
            return weights
        shares = dict(zip(self.blend.names, self.blend.weights, strict=True))
        for name, scorer in self.scorers.items():
            share = max(shares.get(name, 0), 0.01) / self._spreads[name]
            if isinstance(scorer, LinearScorer):
                weights += share * scorer.weights
            elif type(scorer) is LatentScorer:
                weights[latent_columns] += share * (projection @ scorer.weights)
        return weights


def _fit_score(
    scorers: Mapping[str, Scorer], content: Content, around: Surroundings, y: np.ndarray, sites: np.ndarray
) -> Scores:
    return {name: scorer.fit_score(content, y, sites, around.neighbours) for name, scorer in scorers.items()}


def _held_out_sources(
    fold: int,
    scorers: Mapping[str, Scorer],
    blended: list[str],
    links: list[str],
    content: Content,
    around: Surroundings,
    labels: Labels,
) -> Scores:
    """Everything that comes from labels is made again without the fold's, the neighbours' scores included."""
    held_out = labels.folds == fold
    scores = _fit_score(deepcopy(scorers), content, around, np.where(held_out, -1, labels.y), labels.sites)
    sources = _sources({name: scores[name] for name in blended}, links, around) | {_MARGINS: scores["linear"]}
    return {name: source[held_out] for name, source in sources.items()}


def _sources(scores: Scores, links: list[str], around: Surroundings) -> Scores:
    rows = around.is_trainable | ~around.is_trainable.any()
    smooth = {name: around.smooth_over_text(own) if name == "latent" else own for name, own in scores.items()}
    sources = {name: _standardised(own, rows) for name, own in smooth.items()}
    if links:
        beliefs = softmax(sum(sources.values()), axis=1)
        beliefs -= beliefs[rows].mean(axis=0)  # So that a page with no link gets zeros.
        gather = {"links": around.of_linked_pages, "lists": around.of_pages_listed_with}
        sources |= {name: _standardised(gather[name](beliefs), rows) for name in links}
    return sources


def _standardised(scores: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Only these rows set the scale."""
    return (scores - scores.mean(axis=1, keepdims=True)) / _spread(scores[rows])


def _spread(scores: np.ndarray) -> float:
    return max(float(np.sqrt(scores.var(axis=1).mean())), 1e-4)


def crawl_base_rates(logits: np.ndarray) -> np.ndarray:
    pages, classes = logits.shape
    even = _EVEN_SHARE / (1 - _EVEN_SHARE) * (pages / classes + _PRIOR_PAGES)
    return calibration.base_rates(logits, np.full(classes, _PRIOR_PAGES + even), _BASE_RATE_ROUNDS)
