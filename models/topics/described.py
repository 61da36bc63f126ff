"""The topic model for projects with descriptions. It learns from its own guesses, and is validated on labels alone."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ..common.folds import out_of_fold
from ..common.metrics import class_metrics
from .best_pages import BestPageCut
from .blend import Blend, Candidate
from .centroids import CentroidModel
from .descriptions import ClassVectors, Descriptions, WidenedWords, with_guesses
from .encoder import is_foreign
from .evidence import TERMS, deciding_terms
from .folds import renumbered
from .model import Labels, Scores, TopicModel, Validation, Verdicts, centred, crawl_base_rates
from .pages import Content, Surroundings
from .scorers import EncoderScorer, LinearScorer, Scorer
from .threshold import CutRule
from .topic_cuts import TopicCuts

DESCRIPTIONS, WITH_LABELS = "descriptions", "descriptions-and-labels"
_MATCH, _COVERAGE, _GUESSED, _GUESSED_BY_ENCODER, _LABELS = "match", "coverage", "guessed", "guessed encoder", "labels"
_LITERAL, _IS_FOREIGN = "literal", "is foreign to the descriptions"
_WEIGHTS = {_MATCH: 0.8, _GUESSED: 0.8, _GUESSED_BY_ENCODER: 0.25}
_LABELS_FOR_HALF_THE_BLEND = 10
_PROBABILITY_FLOOR = 1e-4
_LABELS_FOR_HALF_THE_REFUSAL = 8
_CLEAR_FAMILIARITY = 0.8
_SURE_FROM_CUTS = 2
_ALIKE_FROM = 0.9
_MIN_SUPPORT = 0.25


@dataclass
class _Guesser:
    """A vector for each class, and classifiers that learnt from the labels and from the pages nearest the vectors."""

    class_vectors: ClassVectors
    refusal: BestPageCut
    scorers: dict[str, Scorer]
    learnt: np.ndarray
    """The classes that the scorers had examples of."""
    weights: dict[str, float]
    """Of the match and of each scorer."""

    def score(self, content: Content, vectors: np.ndarray) -> Scores:
        scores = {name: self.in_all_classes(scorer.score(content)) for name, scorer in self.scorers.items()}
        return _matches(self.class_vectors, content, vectors) | scores

    def in_all_classes(self, scores: np.ndarray) -> np.ndarray:
        """A class that had no example gets the row's mean score, so that only its description decides."""
        found = np.zeros((len(scores), len(self.class_vectors.latent)), np.float32)
        found[:, self.learnt] = scores - scores.mean(axis=1, keepdims=True)
        return found

    def probabilities(self, scores: Scores, around: Surroundings) -> np.ndarray:
        logits = self.weights[_MATCH] * around.smooth_over_text(scores[_MATCH])
        return softmax(sum((self.weights[name] * scores[name] for name in self.scorers), logits), axis=1)


@dataclass
class DescribedModel:
    """Used as `TopicModel` is. The usual model learns from the labels alone, and the two are blended."""

    descriptions: Descriptions
    centre: np.ndarray
    rule: CutRule
    scorer: Scorer | None
    """Untrained. None if there are too many topics for a classifier."""
    labelled: TopicModel | CentroidModel | None
    """None if no page is labelled with a topic."""

    def train(self, content: Content, around: Surroundings, labels: Labels) -> Scores:
        """Classes may lack labels in `labels`."""
        self.topics, vectors = labels.topics, centred(content.vectors, self.centre)
        self._counts = np.bincount(labels.y[labels.y >= 0], minlength=len(self.descriptions.is_given))
        self._labelled_topics = np.flatnonzero(self._counts[: self.topics])
        self._words = WidenedWords.fit(self.descriptions, content, vectors, around.is_trainable)
        self._guesser, scores = self._fit(content, around, labels.y, labels.sites)
        smooth = around.smooth_over_text(scores[_MATCH])
        self._cuts = self._topic_cuts(content, scores, around)
        self._alike = _alike(smooth[around.is_trainable])
        best = np.where(around.is_trainable[:, None], smooth, -np.inf).argmax(axis=0)
        self.best_pages = np.unique(best[np.setdiff1d(np.arange(self.topics), self.unmatched())])
        if self.labelled:
            scores |= self.labelled.train(content, around, self._of_labelled(labels))
        return scores

    def validate(self, content: Content, around: Surroundings, labels: Labels) -> Validation:
        """Only labelled pages are held out. Each fold makes its own guesses."""
        classes, self._blend = len(self._counts), None
        nothing = Validation(
            np.zeros(0, int), np.zeros((0, classes)), {}, WITH_LABELS if self.labelled else DESCRIPTIONS
        )
        if self.labelled is None:
            return nothing
        usual, own = self.labelled.validate(content, around, self._of_labelled(labels)), self._labelled_topics
        if len(own) < 2:
            return nothing
        by_labels = usual.probabilities.toarray() if sparse.issparse(usual.probabilities) else usual.probabilities
        described = nothing.probabilities
        if len(usual.rows):
            described = out_of_fold(self._held_out, labels.folds, content, around, labels, n_jobs=-1)
        y, folds = labels.y[usual.rows], labels.folds[usual.rows]
        sources, even = _sources(described[:, own], by_labels[:, : len(own)]), np.full(len(own), 1 / len(own))

        # A model that has one label a topic is far worse than the descriptions, and few labels could not show that.
        each = float(np.median(self._counts[own]))
        trust = each / (each + _LABELS_FOR_HALF_THE_BLEND)
        prior = Candidate({DESCRIPTIONS: 1 - trust / 2, _LABELS: 0.9 * trust})

        def fit_blend(rows: np.ndarray) -> Blend:
            rows = rows & (y < self.topics)
            return Blend.fit(prior, _rows_of(sources, rows), np.searchsorted(own, y[rows]), even)

        def predict(fold: int) -> np.ndarray:
            test = folds == fold
            topics = self._joined(fit_blend(~test), described[test, : self.topics], by_labels[test, : len(own)])
            off_topic = by_labels[test, len(own) :].sum(axis=1, keepdims=True)
            return np.hstack([topics * (1 - off_topic), off_topic])[:, :classes]

        self._blend = fit_blend(np.ones(len(y), bool))
        if not len(y):
            return nothing
        probabilities = out_of_fold(predict, folds)
        return Validation(
            usual.rows, probabilities, {WITH_LABELS: class_metrics(probabilities, y)} | usual.metrics, WITH_LABELS
        )

    def score(self, content: Content) -> Scores:
        scores = self._guesser.score(content, centred(content.vectors, self.centre))
        return scores | (self.labelled.score(content) if self.labelled else {})

    def predict(self, scores: Scores, around: Surroundings) -> Verdicts:
        guesser, chances = self._guesser, self._guesser.probabilities(scores, around)
        probabilities = _as_shares(chances[:, : self.topics] @ self._alike[: self.topics, : self.topics])
        smooth = (around.smooth_over_text(scores[name]) for name in (_MATCH, _COVERAGE))
        familiarity = guesser.refusal.familiarity(*smooth)[:, : self.topics]
        foreign = scores[_IS_FOREIGN].astype(bool)
        alone = guesser.refusal.familiarity(scores[_MATCH], scores[_COVERAGE])
        cuts = self._cuts.of_pages(alone, around.smooth_over_text(scores[_LITERAL]), foreign)
        cuts *= _LABELS_FOR_HALF_THE_REFUSAL / (_LABELS_FOR_HALF_THE_REFUSAL + self._counts)
        chosen = probabilities.argmax(axis=1)[:, None]
        own, cuts = (np.take_along_axis(values, chosen, 1) for values in (familiarity, cuts))
        novelty, on_topic = guesser.refusal.chances(own, self.rule, cuts)
        if not self._blend:  # A topic that a page hardly matches was chosen only because the others match less.
            highest_cut = np.maximum(guesser.refusal.cut, self._cuts.narrow[chosen] * ~foreign[:, None])
            sure = (own / (_SURE_FROM_CUTS * highest_cut)).clip(0.05, 1)
            probabilities = sure * probabilities + (1 - sure) / self.topics
        off_topic = chances[:, self.topics :].sum(axis=1)
        novelty, on_topic = np.maximum(novelty, off_topic), np.minimum(on_topic, 1 - off_topic)
        if self.labelled:
            usual = self.labelled.predict(scores, around)
            if self._blend:
                probabilities = self._joined(self._blend, probabilities, _dense(usual, len(self._labelled_topics)))
                kept = probabilities[around.is_trainable & (novelty <= 0.5)]
                probabilities = _as_shares(probabilities * crawl_base_rates(np.log(kept + 1e-12)))
            share = self._shares_of_labels(familiarity, usual.novelty <= 0.5)[probabilities.argmax(axis=1)]
            novelty += share * (usual.novelty - novelty)
            on_topic += share * (usual.on_topic - on_topic)
        if self.descriptions.is_given[self.topics :].any():  # The usual model knows nothing of this description.
            novelty, on_topic = np.maximum(novelty, off_topic), np.minimum(on_topic, 1 - off_topic)
        return Verdicts(np.broadcast_to(np.arange(self.topics), probabilities.shape), probabilities, novelty, on_topic)

    def unmatched(self) -> list[int]:
        """The classes that no page matches clearly."""
        return np.flatnonzero(self._guesser.class_vectors.support < _MIN_SUPPORT).tolist()

    def alike(self) -> list[list[int]]:
        """The pairs of classes that match nearly the same pages, unless labels tell them apart."""
        return np.argwhere(np.triu(self._alike > 0.5, 1) & ~np.outer(self._counts > 0, self._counts > 0)).tolist()

    def deciding_terms(
        self, terms: Any, best: np.ndarray, shown_as: np.ndarray, latent_columns: np.ndarray, projection: np.ndarray
    ) -> np.ndarray:
        """As `evidence.deciding_terms`, for the first `len(best)` rows of `terms`."""
        guesser, found = self._guesser, np.zeros((len(best), TERMS), np.int32)
        for number in np.unique(best):
            weights, rows = np.zeros(len(shown_as), np.float32), np.flatnonzero(best == number)
            weights[latent_columns] = projection @ (guesser.weights[_MATCH] * guesser.class_vectors.latent[number])
            if isinstance(linear := guesser.scorers.get(_GUESSED), LinearScorer) and number in guesser.learnt:
                weights += guesser.weights[_GUESSED] * linear.weights[:, np.searchsorted(guesser.learnt, number)]
            found[rows] = deciding_terms(terms[rows], weights[:, None], np.zeros_like(rows), shown_as)
        return found

    def _fit(self, content: Content, around: Surroundings, y: np.ndarray, sites: np.ndarray) -> tuple[_Guesser, Scores]:
        vectors = centred(content.vectors, self.centre)
        class_vectors = ClassVectors.fit(self.descriptions, self._words, content, vectors, around, y)
        scores = _matches(class_vectors, content, vectors)
        match, coverage = (around.smooth_over_text(scores[name]) for name in (_MATCH, _COVERAGE))
        refusal = BestPageCut.fit(match[around.is_trainable], class_vectors.support, coverage[around.is_trainable])
        familiarity, guessed = refusal.familiarity(match, coverage), y
        refusal = refusal.moved_by(familiarity[y >= 0, : self.topics].max(axis=1), y[y >= 0] < self.topics)
        if match.shape[1] > 1 and self.scorer:
            may_guess = around.is_trainable & (familiarity.max(axis=1) >= refusal.cut)
            guessed = with_guesses(y, match, may_guess)
        learnt, numbers = renumbered(guessed)
        guesser = _Guesser(class_vectors, refusal, {}, learnt, {_MATCH: _WEIGHTS[_MATCH] / _spread(match)})
        if self.scorer and len(learnt) > 1:
            guesser.scorers[_GUESSED] = deepcopy(self.scorer)
            if content.embeddings is not None:
                guesser.scorers[_GUESSED_BY_ENCODER] = EncoderScorer()
        for name, scorer in guesser.scorers.items():
            scores[name] = guesser.in_all_classes(scorer.fit_score(content, numbers, sites, around.neighbours))
            guesser.weights[name] = _WEIGHTS[name] / _spread(scores[name])
        return guesser, scores

    def _topic_cuts(self, content: Content, scores: Scores, around: Surroundings) -> TopicCuts:
        widened = centred(content.vectors, self.centre) @ self._words.directions.T
        match, coverage, literal, by_words = (
            around.smooth_over_text(values)[around.is_trainable]
            for values in (scores[_MATCH], scores[_COVERAGE], scores[_LITERAL], widened + scores[_LITERAL])
        )
        words_cut = BestPageCut.fit(by_words, self._guesser.class_vectors.support, coverage)
        return TopicCuts.fit(self._guesser.refusal.familiarity(match, coverage), by_words, literal, words_cut)

    def _held_out(self, fold: int, content: Content, around: Surroundings, labels: Labels) -> np.ndarray:
        held_out = labels.folds == fold
        guesser, scores = self._fit(content, around, np.where(held_out, -1, labels.y), labels.sites)
        return guesser.probabilities(scores, around)[held_out]

    def _shares_of_labels(self, familiarity: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
        """For each topic, how much the usual model decides whether a page belongs. It grows with the labels.

        That model takes labels for a fair sample. Answers to the queue are border cases, and make it refuse clear ones.
        """
        counts, is_clear = self._counts[: self.topics], familiarity >= _CLEAR_FAMILIARITY
        fairness = ((is_clear & is_kept[:, None]).sum(axis=0) + 1) / (is_clear.sum(axis=0) + 1)
        share = counts / (counts + _LABELS_FOR_HALF_THE_REFUSAL) * fairness**2
        return np.where(self.descriptions.is_given[: self.topics], share, 1)

    def _of_labelled(self, labels: Labels) -> Labels:
        return labels._replace(y=renumbered(labels.y)[1], topics=len(self._labelled_topics))

    def _joined(self, blend: Blend, described: np.ndarray, by_labels: np.ndarray) -> np.ndarray:
        """The labelled topics keep their total probability, and the blend shares it out among them."""
        own, joined = self._labelled_topics, _as_shares(described)
        within = softmax(blend.logits(_sources(joined[:, own], by_labels)), axis=1)
        joined[:, own] = within * joined[:, own].sum(axis=1, keepdims=True)
        return joined


def _matches(class_vectors: ClassVectors, content: Content, vectors: np.ndarray) -> Scores:
    return {
        _MATCH: class_vectors.match(content, vectors),
        _COVERAGE: class_vectors.words.coverage(content),
        _LITERAL: class_vectors.words.literal(content),
        _IS_FOREIGN: is_foreign(content, class_vectors.languages),
    }


def _spread(scores: np.ndarray) -> float:
    return max(float(np.sqrt(scores.var(axis=0).mean())), 1e-4)


def _alike(match: np.ndarray) -> np.ndarray:
    """(classes, classes): near 1 where two classes match the same pages. Such classes share their probability."""
    columns = match.T - match.mean(axis=0)[:, None]
    columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-9
    alike = ((columns @ columns.T - _ALIKE_FROM) / (1 - _ALIKE_FROM)).clip(0, 0.95)
    np.fill_diagonal(alike, 1)
    return alike


def _as_shares(chances: np.ndarray) -> np.ndarray:
    chances = chances.astype(float) + 1e-12
    return chances / chances.sum(axis=1, keepdims=True)


def _sources(described: np.ndarray, by_labels: np.ndarray) -> Scores:
    parts = {DESCRIPTIONS: described, _LABELS: by_labels}
    return {name: np.log(_as_shares(part) + _PROBABILITY_FLOOR) for name, part in parts.items()}


def _rows_of(sources: Scores, rows: np.ndarray) -> Scores:
    return {name: source[rows] for name, source in sources.items()}


def _dense(verdicts: Verdicts, topics: int) -> np.ndarray:
    """(pages, topics). A `CentroidModel` may name the off-topic class as a candidate."""
    probabilities = np.zeros((len(verdicts.topics), topics + 1))
    np.put_along_axis(probabilities, verdicts.topics, verdicts.probabilities, 1)
    return probabilities[:, :topics]
