"""The topic model for projects with descriptions. It learns from its own guesses, and is validated on labels alone."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ..common.folds import out_of_fold
from ..common.metrics import class_metrics
from .best_pages import BestPageCut
from .blend import Blend, Candidate
from .centroids import CentroidModel
from .descriptions import ClassVectors, Descriptions, WidenedWords
from .evidence import TermExplainer
from .folds import renumbered
from .guesser import COVERAGE, IS_FOREIGN, LITERAL, MATCH, Guesser
from .model import TopicModel, crawl_base_rates
from .pages import Content, Labels, Scores, TermLayout, centred
from .scorers import Scorer
from .surroundings import Surroundings, TrainingSurroundings
from .threshold import CutRule
from .topic_cuts import TopicCuts
from .verdicts import Belonging, Validation, Verdicts

DESCRIPTIONS, WITH_LABELS, _LABELS = "descriptions", "descriptions-and-labels", "labels"
_LABELS_FOR_HALF_THE_BLEND = 10
_PROBABILITY_FLOOR = 1e-4
_LABELS_FOR_HALF_THE_REFUSAL = 8
_CLEAR_FAMILIARITY = 0.8
_SURE_FROM_CUTS = 2
_ALIKE_FROM = 0.9
_MIN_SUPPORT = 0.25


class _DescribedPages(NamedTuple):
    """What the descriptions say of some pages."""

    probabilities: np.ndarray
    """(pages, topics), given that a page has one."""
    familiarity: np.ndarray
    """(pages, topics)."""
    belonging: Belonging
    off_topic: np.ndarray
    """The probability of the class that stands for no topic."""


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

    def train(self, content: Content, around: TrainingSurroundings, labels: Labels) -> Scores:
        """Classes may lack labels in `labels`."""
        self.topics, vectors = labels.topics, centred(content.vectors, self.centre)
        self._counts = np.bincount(labels.y[labels.y >= 0], minlength=len(self.descriptions.is_given))
        self._labelled_topics = np.flatnonzero(self._counts[: self.topics])
        self._words = WidenedWords.fit(self.descriptions, content, vectors, around.is_trainable)
        self._guesser, scores = self._fit_guesser(content, around, labels)
        self._shared = {name: around.share(scores[name]) for name in (MATCH, COVERAGE, LITERAL)}
        smooth = self._smooth(scores, around)
        by_words = around.smooth_over_text(vectors @ self._words.directions.T + scores[LITERAL])
        self._cuts = self._topic_cuts(
            {name: own[around.is_typical] for name, own in smooth.items()}, by_words[around.is_typical]
        )
        self._alike = _alike(smooth[MATCH][around.is_trainable])
        best = np.where(around.is_trainable[:, None], smooth[MATCH], -np.inf).argmax(axis=0)
        self.best_pages = np.unique(best[np.setdiff1d(np.arange(self.topics), self.unmatched())])
        if self.labelled:
            scores |= self.labelled.train(content, around, self._of_labelled(labels))
        return scores

    def validate(self, content: Content, scores: Scores, around: TrainingSurroundings, labels: Labels) -> Validation:
        """Only labelled pages are held out. Each fold makes its own guesses."""
        self._blend, self._base_rates = None, np.ones(self.topics)
        nothing = Validation(np.zeros(0, int), np.zeros((0, len(self._counts))), {}, DESCRIPTIONS)
        if self.labelled is None:
            return nothing
        usual, validation = self.labelled.validate(content, scores, around, self._of_labelled(labels)), None
        if len(self._labelled_topics) > 1:
            validation = self._fit_blend(usual, content, around, labels)
        match, by_labels = self._match(scores, around), self.labelled.predict(scores, around)
        if self._blend:
            kept = self._blended(match, by_labels)[around.is_typical & match.belonging.is_kept]
            self._base_rates = crawl_base_rates(np.log(kept + 1e-12))
        self._label_shares = self._shares_of_labels(match.familiarity, by_labels.belonging.is_kept)
        return validation or nothing._replace(chosen=WITH_LABELS)

    @property
    def uses_links(self) -> bool:
        return self.labelled is not None and self.labelled.uses_links

    def score(self, content: Content) -> Scores:
        scores = self._guesser.score(content, centred(content.vectors, self.centre))
        return scores | (self.labelled.score(content) if self.labelled else {})

    def predict(self, scores: Scores, around: Surroundings) -> Verdicts:
        match = self._match(scores, around)
        if self.labelled is None:
            return Verdicts.of_all_topics(match.probabilities, match.belonging)
        by_labels = self.labelled.predict(scores, around)
        probabilities = _as_shares(self._blended(match, by_labels) * self._base_rates)
        belonging = match.belonging.towards(by_labels.belonging, self._label_shares[probabilities.argmax(axis=1)])
        # The usual model knows nothing of a description of what is off-topic, so it cannot overrule that.
        described_off_topic = match.off_topic * self.descriptions.is_given[self.topics :].any()
        return Verdicts.of_all_topics(probabilities, belonging.doubted(described_off_topic))

    def explainer(self, layout: TermLayout) -> TermExplainer:
        return partial(self._guesser.deciding_terms, layout)

    def unmatched(self) -> list[int]:
        """The classes that no page matches clearly."""
        return np.flatnonzero(self._guesser.class_vectors.support < _MIN_SUPPORT).tolist()

    def alike(self) -> list[list[int]]:
        """The pairs of classes that match nearly the same pages, unless labels tell them apart."""
        return np.argwhere(np.triu(self._alike > 0.5, 1) & ~np.outer(self._counts > 0, self._counts > 0)).tolist()

    def _smooth(self, scores: Scores, around: Surroundings) -> Scores:
        return {name: around.with_similar(scores[name], shared) for name, shared in self._shared.items()}

    def _match(self, scores: Scores, around: Surroundings) -> _DescribedPages:
        """A page must pass the crawl's cut and that of its likeliest topic, and not match what is off-topic."""
        smooth, cut, foreign = self._smooth(scores, around), self._guesser.cut, scores[IS_FOREIGN]
        chances = self._guesser.probabilities(scores, smooth[MATCH])
        probabilities = _as_shares(chances[:, : self.topics] @ self._alike[: self.topics, : self.topics])
        familiarity = cut.familiarity(smooth[MATCH], smooth[COVERAGE])[:, : self.topics]
        cuts = self._cuts.of_pages(cut.familiarity(scores[MATCH], scores[COVERAGE]), smooth[LITERAL], foreign)
        cuts *= _LABELS_FOR_HALF_THE_REFUSAL / (_LABELS_FOR_HALF_THE_REFUSAL + self._counts)
        chosen, off_topic = probabilities.argmax(axis=1)[:, None], chances[:, self.topics :].sum(axis=1)
        own, own_cuts = (np.take_along_axis(values, chosen, 1) for values in (familiarity, cuts))
        if not self._blend:  # A topic that a page hardly matches was chosen only because the others match less.
            highest_cut = np.maximum(cut.cut, self._cuts.narrow[chosen] * ~foreign[:, None])
            sure = (own / (_SURE_FROM_CUTS * highest_cut)).clip(0.05, 1)
            probabilities = sure * probabilities + (1 - sure) / self.topics
        return _DescribedPages(
            probabilities, familiarity, cut.belonging(own, self.rule, own_cuts).doubted(off_topic), off_topic
        )

    def _blended(self, match: _DescribedPages, by_labels: Verdicts) -> np.ndarray:
        if not self._blend:
            return match.probabilities
        return self._joined(self._blend, match.probabilities, _dense(by_labels, len(self._labelled_topics)))

    def _fit_blend(
        self, usual: Validation, content: Content, around: TrainingSurroundings, labels: Labels
    ) -> Validation | None:
        """Weighs the descriptions against the usual model. None if no label could be held out."""
        classes, own = len(self._counts), self._labelled_topics
        by_labels = usual.probabilities.toarray() if sparse.issparse(usual.probabilities) else usual.probabilities
        described = np.zeros((0, classes))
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
            return None
        probabilities = out_of_fold(predict, folds)
        return Validation(
            usual.rows, probabilities, {WITH_LABELS: class_metrics(probabilities, y)} | usual.metrics, WITH_LABELS
        )

    def _fit_guesser(self, content: Content, around: TrainingSurroundings, labels: Labels) -> tuple[Guesser, Scores]:
        vectors = centred(content.vectors, self.centre)
        class_vectors = ClassVectors.fit(self.descriptions, self._words, content, vectors, around, labels.y)
        return Guesser.fit(class_vectors, self.scorer, content, vectors, around, labels)

    def _topic_cuts(self, smooth: Scores, by_words: np.ndarray) -> TopicCuts:
        words_cut = BestPageCut.fit(by_words, self._guesser.class_vectors.support, smooth[COVERAGE])
        familiarity = self._guesser.cut.familiarity(smooth[MATCH], smooth[COVERAGE])
        return TopicCuts.fit(familiarity, by_words, smooth[LITERAL], words_cut)

    def _held_out(self, fold: int, content: Content, around: TrainingSurroundings, labels: Labels) -> np.ndarray:
        held_out = labels.folds == fold
        guesser, scores = self._fit_guesser(content, around, labels._replace(y=np.where(held_out, -1, labels.y)))
        return guesser.probabilities(scores, around.smooth_over_text(scores[MATCH]))[held_out]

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
