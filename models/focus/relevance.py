"""How relevant each page of a growing crawl is, from a few examples of each topic.

A topic is the mean TF-IDF vector of its examples, and of the pages that resemble them, less the mean of all other
pages (Rocchio's method, with self-training). A page is always scored with its own vector left out of both means.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from ..common.lsa import unit_sparse_rows

UNKNOWN, REFUSED = -1, -2
"""In place of a topic's number: a page with no label, and one that is known to be off topic."""
MAX_TOPICS = 100
_MAX_FITTED_ROWS = 1_500
_MAX_TERMS = 30_000
_SELF_TRAINING_ROUNDS = 2
_REFUSED_WEIGHT = 5
_EVEN_ODDS_AT, _STEEPNESS = 0.7, 5
_USUAL_SPREAD, _PRIOR_EXAMPLES = 0.1, 2  # the spread of examples' closeness, as a share of its mean
_WEAK_EXAMPLE, _SOFTNESS, _NEAR, _FAR = -1, 0.2, -2, -5  # in the units of `_closeness`
_CLOSE_IF_ALL_ON_TOPIC, _SHARE_POWER, _MIN_SHARE = 0.8, 3, 0.2


class Relevance(NamedTuple):
    chance: np.ndarray
    """For each page, from 0 to 1."""
    topic: np.ndarray
    """For each page, the nearest topic."""
    is_on_topic: np.ndarray
    word_weights: np.ndarray
    """For each term, how much it speaks for a topic."""


def page_relevance(terms: sparse.csr_array, labels: np.ndarray) -> Relevance:
    """`terms` is (pages, terms). `labels` holds topics' numbers, `UNKNOWN` and `REFUSED`."""
    pages, width = terms.shape
    if not (labels >= 0).any():
        return Relevance(np.where(labels == REFUSED, 0, 0.5), np.zeros(pages, int), labels != REFUSED, np.zeros(width))
    topics, numbers = np.unique(labels[labels >= 0], return_inverse=True)
    labels = labels.copy()
    labels[labels >= 0] = numbers
    fitted = np.sort(np.concatenate([_spaced(labels != UNKNOWN), _spaced(labels == UNKNOWN)]))
    fitted = np.union1d(fitted, np.flatnonzero(labels >= 0)[np.unique(numbers, return_index=True)[1]])
    frequency = np.bincount(terms[fitted].indices, minlength=width)
    columns = np.flatnonzero(frequency >= min(2, pages))
    columns = np.sort(columns[np.argsort(-frequency[columns], kind="stable")[:_MAX_TERMS]])
    idf = mild_idf(frequency[columns], len(fitted))
    vectors = sparse.csr_array(terms[:, columns])
    vectors.data *= idf[vectors.indices]
    vectors = unit_sparse_rows(vectors)

    model = _TopicMeans(vectors[fitted], labels[fitted], len(topics))
    for _ in range(_SELF_TRAINING_ROUNDS):
        model.refit()
    scores = model.scores(vectors)
    scores[fitted] = model.held_out
    chance, topic = _verdicts(scores, labels)
    is_on_topic = _on_topic(scores.max(axis=1), _closeness(vectors, labels), labels == UNKNOWN)
    directions = model.directions * idf[:, None]
    word_weights = np.zeros(width)
    word_weights[columns] = (directions / np.maximum(np.sqrt((directions**2).sum(axis=0)), 1e-9)).max(axis=1)
    return Relevance(chance, topics[topic], np.where(labels == UNKNOWN, is_on_topic, labels >= 0), word_weights)


def mild_idf(frequency: np.ndarray, pages: int) -> np.ndarray:
    """Much of a focused crawl is on its subject, so a term that many pages share is discounted only mildly."""
    return (np.log((pages + 100) / (frequency + 0.5)) ** 0.7).astype(np.float32)


def _closeness(vectors: sparse.csr_array, labels: np.ndarray) -> np.ndarray | None:
    """To the nearest topic's examples, in standard deviations from a held-out example's. None if there is none."""
    rows = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[rows])
    if not (others := sizes[labels[rows]] - 1).any():
        return None
    sums = vectors @ (vectors[rows].T @ np.eye(len(sizes), dtype=np.float32)[labels[rows]])
    with_others = (sums[rows, labels[rows]] - (np.diff(vectors.indptr)[rows] > 0)).clip(0)
    held_out = np.sqrt(with_others[others > 0] / others[others > 0])
    squares = held_out.var() * len(held_out) + _PRIOR_EXAMPLES * (_USUAL_SPREAD * held_out.mean()) ** 2
    spread = np.sqrt(squares / (len(held_out) - 1 + _PRIOR_EXAMPLES)) + 1e-6
    return (np.sqrt(sums / sizes).max(axis=1) - held_out.mean()) / spread


def _on_topic(scores: np.ndarray, closeness: np.ndarray | None, is_unknown: np.ndarray) -> np.ndarray:
    """Scores only rank pages, and are low for some even where all are on topic. Closeness tells how many are.

    Related subjects also come as close as a weak example, so the share of such pages is discounted, most if it is low.
    """
    if closeness is None or not is_unknown.any():
        return scores >= 0.5
    close = expit((closeness[is_unknown] - _WEAK_EXAMPLE) / _SOFTNESS).mean()
    share = np.clip((close / _CLOSE_IF_ALL_ON_TOPIC) ** _SHARE_POWER, _MIN_SHARE, 1)
    is_clear = (scores >= _EVEN_ODDS_AT) | ((scores >= 0.5) & (closeness > _NEAR))
    return is_clear | ((scores >= np.quantile(scores[is_unknown], 1 - share)) & (closeness > _FAR))


def _spaced(mask: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(mask)
    return rows[:: -(-len(rows) // _MAX_FITTED_ROWS) or 1]


def _verdicts(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    chance = np.where(labels == UNKNOWN, expit(_STEEPNESS * (scores.max(axis=1) - _EVEN_ODDS_AT)), labels >= 0)
    return chance, np.where(labels >= 0, labels, scores.argmax(axis=1))


class _TopicMeans:
    """Scores are 0 for the usual page that is off topic, and 1 for the usual example."""

    def __init__(self, vectors: sparse.csr_array, labels: np.ndarray, topics: int) -> None:
        self._vectors, self._labels = vectors, labels
        self._examples = (labels[:, None] == np.arange(topics)).astype(float)
        self._fit((labels >= 0).astype(float), np.maximum(labels, 0))

    def refit(self) -> None:
        self._fit(*_verdicts(self.held_out, self._labels))

    def scores(self, vectors: sparse.csr_array) -> np.ndarray:
        return (vectors @ self.directions.astype(np.float32) - self._zero) / self._unit

    def _fit(self, chance: np.ndarray, topic: np.ndarray) -> None:
        vectors, examples = self._vectors, self._examples
        members = (topic[:, None] == np.arange(examples.shape[1])) * chance[:, None]
        inside = (examples / examples.sum(axis=0) + members / members.sum(axis=0)) / 2
        outside = np.where(self._labels == REFUSED, _REFUSED_WEIGHT, 1 - chance)[:, None]
        outside /= outside.sum() + 1
        weights = np.hstack([inside, outside])
        means = vectors.T @ weights
        has_terms = np.diff(vectors.indptr)[:, None] > 0
        similarity = (vectors @ means - weights * has_terms) / np.maximum(1 - weights, 1e-6) * (weights < 1)
        raw = similarity[:, :-1] - similarity[:, -1:]
        self.directions = means[:, :-1] - means[:, -1:]
        self._zero = (outside * raw).sum(axis=0) / max(outside.sum(), 1e-9)
        usual = (examples * raw).sum(axis=0) / examples.sum(axis=0)
        # A lone example cannot be held out, so the spread of all scores gives the scale.
        spread = raw.std(axis=0) * np.where(examples.sum(axis=0) > 1, 1, 2)
        self._unit = np.maximum(usual - self._zero, spread + 1e-6)
        self.held_out = (raw - self._zero) / self._unit
