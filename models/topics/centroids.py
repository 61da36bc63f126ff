"""The topic model for very many topics: nearest centroids, whose memory is linear in the labels and the pages."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from ..clustering.centres import shares
from ..common.folds import out_of_fold
from ..common.lsa import unit_sparse_rows
from ..common.metrics import class_metrics
from ..common.neighbours import unit_rows
from .classifier_scorer import ClassifierScorer
from .evidence import TermExplainer, deciding_terms
from .pages import Content, Labels, Scores, TermLayout, centred
from .surroundings import Surroundings
from .threshold import CutRule, Threshold, conformal_cut
from .verdicts import Validation, Verdicts

_CANDIDATES = 10
_LATENT_WEIGHT = 0.5
_USUAL_SPREAD = 0.03  # of a page's similarities to the centroids
_BLOCK_ROWS = 256
_USUAL_REFUSED_SHARE = 0.05
_USUAL_CALIBRATION = np.array([3.0, -2.0])


@dataclass(frozen=True)
class _Centroids:
    """Each class's mean terms and mean latent vector. A term counts for less, the more evenly the classes use it."""

    scale: np.ndarray
    terms: Any
    """Sparse (classes, terms)."""
    vectors: np.ndarray
    classifier: ClassifierScorer | None
    """If there is one, it ranks the classes, and the centroids serve only to refuse pages."""
    classifier_weight: float
    """Brings its scores to the scale of the similarities."""

    @classmethod
    def fit(cls, terms: Any, vectors: np.ndarray, y: np.ndarray, classifier: ClassifierScorer | None) -> Self:
        rows, members = np.flatnonzero(y >= 0), shares(y)
        means: Any = members @ terms
        class_shares = means.data / means.sum(axis=0)[means.indices]
        entropy = np.bincount(means.indices, -class_shares * np.log(class_shares), terms.shape[1])
        scale = (1 - entropy / np.log(y.max() + 2)).astype(np.float32)
        weight = 0.0
        if classifier := copy(classifier):
            classifier.fit(terms, y)
            spread = classifier.score_terms(terms[rows[:: 1 + len(rows) // _BLOCK_ROWS]]).std(axis=1).mean()
            weight = _USUAL_SPREAD / max(float(spread), 1e-9)
        return cls(scale, _scaled(means, scale), unit_rows(members @ vectors), classifier, weight)

    def nearest(self, terms: Any, vectors: np.ndarray) -> Scores:
        """For each page: its best classes in order, their scores, and its similarity to the nearest centroid."""
        shape = (len(vectors), min(_CANDIDATES, len(self.vectors)))
        classes, scores, by_term = np.zeros(shape, np.int32), np.zeros(shape, np.float32), self.terms.T.tocsr()
        similarity = np.zeros(len(vectors), np.float32)
        for block in _blocks(len(vectors)):
            found = (_scaled(terms[block], self.scale) @ by_term).toarray()
            found += _LATENT_WEIGHT * vectors[block] @ self.vectors.T
            similarity[block] = found.max(axis=1)
            if self.classifier:
                found = self.classifier_weight * self.classifier.score_terms(terms[block])
            classes[block] = np.argsort(-found, axis=1, kind="stable")[:, :_CANDIDATES]
            scores[block] = np.take_along_axis(found, classes[block], 1)
        return {"classes": classes, "scores": scores, "similarity": similarity}


@dataclass
class CentroidModel:
    """Used as `TopicModel` is. It keeps only each page's few nearest classes, and reads no links."""

    centre: np.ndarray
    rule: CutRule
    name: str = "centroids"
    classifier: ClassifierScorer | None = None
    uses_links: ClassVar[bool] = False

    def train(self, content: Content, around: Surroundings, labels: Labels) -> Scores:
        self.topics = labels.topics
        self._centroids = _Centroids.fit(
            content.terms, centred(content.vectors, self.centre), labels.y, self.classifier
        )
        return self.score(content)

    def validate(self, content: Content, scores: Scores, around: Surroundings, labels: Labels) -> Validation:
        """Calibrates the probabilities and the refusal on held-out pages."""
        rows, vectors = np.flatnonzero(labels.folds >= 0), centred(content.vectors, self.centre)
        y = labels.y[rows]

        def predict(fold: int) -> Scores:
            own = np.flatnonzero(labels.folds == fold)
            centroids = _Centroids.fit(
                content.terms, vectors, np.where(labels.folds == fold, -1, labels.y), self.classifier
            )
            return centroids.nearest(content.terms[own], vectors[own])

        held_out = (
            out_of_fold(predict, labels.folds) if len(rows) else self._centroids.nearest(content.terms[:0], vectors[:0])
        )
        classes, ranked = held_out["classes"], held_out["scores"]
        self._calibration = _calibrate(ranked, classes == y[:, None])
        # `fit_threshold` would need every topic's probability for every page.
        nearest, (recall_weight, share) = held_out["similarity"][y < self.topics], self.rule
        share = min(_USUAL_REFUSED_SHARE / recall_weight**2, 0.5) if share is None else share
        cut = conformal_cut(nearest, share, nearest)
        self.threshold = Threshold.at(cut, max(abs(cut) / 2, 0.02))

        chances = _probabilities(self._calibration, ranked)[:, :-1]
        starts = np.arange(len(rows) + 1) * classes.shape[1]
        probabilities = sparse.csr_array((chances.ravel(), classes.ravel(), starts), (len(rows), labels.y.max() + 1))
        return Validation(
            rows, probabilities, {self.name: class_metrics(probabilities, y)} if len(y) else {}, self.name
        )

    def score(self, content: Content) -> Scores:
        return self._centroids.nearest(content.terms, centred(content.vectors, self.centre))

    def predict(self, scores: Scores, around: Surroundings) -> Verdicts:
        chances = _probabilities(self._calibration, scores["scores"])[:, :-1] + 1e-12
        is_topic = scores["classes"] < self.topics
        off_topic = (chances * ~is_topic).sum(axis=1)
        novelties = np.maximum(self.threshold.novelty(scores["similarity"]), off_topic)
        return Verdicts(scores["classes"], chances * is_topic, novelties, self.threshold.on_topic(scores["similarity"]))

    def explainer(self, layout: TermLayout) -> TermExplainer:
        return partial(self._deciding_terms, layout.shown_as)

    def _deciding_terms(self, shown_as: np.ndarray, terms: Any, best: np.ndarray) -> np.ndarray:
        found = []
        for block in _blocks(len(best)):
            shared = sparse.csr_array(terms[block].multiply(self._centroids.terms[best[block]]))
            found.append(deciding_terms(self._centroids.scale[None], shown_as, shared, np.zeros_like(best[block])))
        return np.vstack(found)


def _blocks(rows: int) -> list[slice]:
    """At least one, though it may be empty."""
    return [slice(start, min(start + _BLOCK_ROWS, rows)) for start in range(0, max(rows, 1), _BLOCK_ROWS)]


def _scaled(terms: Any, scale: np.ndarray) -> Any:
    return unit_sparse_rows(
        sparse.csr_array((terms.data * scale[terms.indices], terms.indices, terms.indptr), terms.shape)
    )


def _probabilities(calibration: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Of each candidate, and lastly of all other classes together, which are measured from the farthest candidate."""
    log_sharpness, others = calibration
    logits = np.exp(log_sharpness) * scores.astype(float)
    return softmax(np.column_stack([logits, logits[:, -1] + others]), axis=1)


def _calibrate(scores: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Minimises the log loss, with a prior for when held-out pages are few. `Blend` would need every class's score."""
    outcomes = np.column_stack([is_right, ~is_right.any(axis=1)])

    def loss(calibration: np.ndarray) -> float:
        log_loss = -np.log(_probabilities(calibration, scores)[outcomes] + 1e-12).sum()
        return log_loss + ((calibration - _USUAL_CALIBRATION) ** 2).sum()

    return minimize(loss, _USUAL_CALIBRATION, method="Nelder-Mead").x
