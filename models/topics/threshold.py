"""Where a crawl is cut into kept and refused pages, by learning from positive and unlabelled examples.

A page's chance of having a known topic is taken to be a logistic curve of its familiarity, with an unknown midpoint.
If labelled pages are a sample of the on-topic ones, a held-out labelled page has the likelihood
`curve(page) / mean of the curve over the crawl`. That gives a posterior over midpoints, and so an expected F-score
for every cut.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from ..common.neighbours import unit_rows
from .surroundings import TrainingSurroundings

_CURVE_WIDTH, _MIDPOINTS = 0.1, 60
_MAX_PAGES = 5_000
_ODD_LABELS = 0.02  # the share of labelled pages that are unlike their topic
_NARROW_PRIOR = 0.3  # the prior of a midpoint is its on-topic share to the power of minus this
_REFUSAL_WEIGHT = 0.3
_OUTLIER_WIDTHS = 3
_MAX_REFUSED_OF_A_TOPIC, _MIN_HELD_OUT = 0.4, 4
_UNVALIDATED_CUT = 0.05
_SIGNIFICANCE, _REFUSED_WITHOUT_EVIDENCE = 0.04, 0.03
_DOUBT = 0.15  # the chance that a crawl holds other subjects, though there is no evidence of them
_FAIR_LABELS, _UNCOVERED_EVIDENCE = 300, 2
_MIN_CORRELATION, _SHARE_ERROR = 0.2, 0.5
_MOST_PAGES, _OVERRULING_SIGNIFICANCE = 0.8, 0.005
_DRAWS, _MAIN_AXES, _MAX_TESTED_LABELS = 1_000, 4, 50


class CutRule(NamedTuple):
    recall_weight: float = 1
    """Beta of the F-score."""
    refused_share: float | None = None
    """If given, the cut comes from the labelled pages alone."""


class Sample(NamedTuple):
    familiarity: np.ndarray
    probabilities: np.ndarray
    """(pages, topics): of each topic, given that the page has one."""

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.familiarity[rows], self.probabilities[rows])


@dataclass(frozen=True)
class Threshold:
    cut: float
    width: float
    """Of the logistic curve."""
    midpoints: np.ndarray
    posterior: np.ndarray

    @classmethod
    def at(cls, cut: float, width: float) -> Self:
        return cls(cut, width, np.array([cut]), np.ones(1))

    def novelty(self, familiarity: np.ndarray) -> np.ndarray:
        """From 0 to 1, and above one half for a page below the cut."""
        return expit((self.cut - familiarity.astype(float)) / self.width)

    def on_topic(self, familiarity: np.ndarray) -> np.ndarray:
        """The probability that a page has one of the known topics."""
        return self.posterior @ _curves(familiarity, self.midpoints, self.width)


def fit_threshold(
    crawl: Sample,
    held_out: Sample,
    off_topic: np.ndarray,
    beta: float,
    p_value: float | None = None,
    share: float | None = None,
) -> Threshold:
    """`crawl` holds unlabelled pages, and `off_topic` is the held-out familiarity of pages that are labelled so.

    A few labels are often alike by chance, so little is refused without evidence that the crawl holds other subjects.
    That evidence is the likelihood ratio, or for a lone topic the `p_value` of `cohesion_test`.
    A `share` from `focused_share` takes its place, since a focused crawl chose its pages for being like the labels.
    """
    known, width = held_out.familiarity, _CURVE_WIDTH
    if not len(known):
        return Threshold.at(_UNVALIDATED_CUT, _UNVALIDATED_CUT / 2)
    half_usual = float(np.median(known)) / 2
    outlier = min(float(known.min()) - _OUTLIER_WIDTHS * width, half_usual)
    if not len(crawl.familiarity):
        return Threshold.at(outlier, width)
    crawl = crawl.take(np.argsort(-crawl.familiarity, kind="stable")[:: 1 + len(crawl.familiarity) // _MAX_PAGES])
    pages, is_lone = crawl.familiarity.astype(float), p_value is not None
    lowest = pages[-1] - _OUTLIER_WIDTHS * width
    midpoints = np.linspace(pages[-1] if is_lone and share is None else lowest, max(pages[0], known.max()), _MIDPOINTS)
    curves, known_curves = _curves(pages, midpoints, width), _curves(known, midpoints, width)
    shares, evidence = _likelihood(curves, crawl.probabilities, known_curves, held_out.probabilities)
    against = np.log(1 + _ODD_LABELS - _curves(off_topic, midpoints, width)).sum(axis=1)
    if share is None:
        posterior = softmax(evidence + against - _NARROW_PRIOR * np.log(shares))
    else:
        posterior = softmax(against - (np.log(shares / share) / _SHARE_ERROR) ** 2 / 2)

    cuts = np.append((pages[:-1] + pages[1:]) / 2, lowest)
    kept, refused = (posterior @ scores for scores in _f_scores(curves, beta))
    # Where nearly all pages are on topic, the kept pages' score hardly notices the others. Their own score does, but
    # with no cap it would also refuse the least familiar pages of topics that stand well apart.
    gentle_cut = lowest if is_lone else min(cuts[np.argmax(kept + _REFUSAL_WEIGHT * refused)], half_usual)
    if p_value is None:
        p_value = _chance_of(evidence.max(), *held_out.probabilities.shape)
    if share is not None or p_value <= _SIGNIFICANCE / beta**2:
        return Threshold(float(max(cuts[np.argmax(kept)], gentle_cut, outlier)), width, midpoints, posterior)
    cut = max(outlier, min(gentle_cut, np.quantile(pages, min(_REFUSED_WITHOUT_EVIDENCE / beta**2, 1))))
    return Threshold(float(cut), width, np.append(midpoints, outlier), np.append(_DOUBT * posterior, 1 - _DOUBT))


def focused_share(familiarity: np.ndarray, verdicts: np.ndarray, p_value: float) -> float | None:
    """The share of these pages that a focused crawl found on topic, unless the labels now tell another subject.

    Its verdicts then do not go with `familiarity`, or it accepted most pages though the labels clearly stand out.
    """
    familiarity, is_on_topic = familiarity[verdicts != 0], verdicts[verdicts != 0] > 0
    if not is_on_topic.any():
        return None
    if (share := float(is_on_topic.mean())) > _MOST_PAGES:
        return share if p_value > _OVERRULING_SIGNIFICANCE else None
    return share if np.ptp(familiarity) and np.corrcoef(familiarity, is_on_topic)[0, 1] >= _MIN_CORRELATION else None


def highest_cuts(held_out: np.ndarray, topic_of: np.ndarray, topics: int, beta: float) -> np.ndarray:
    """For each topic, the cut that still keeps most of its held-out pages, if it has enough to tell.

    Many labels on one narrow topic raise the common cut, until it would refuse nearly all pages of a broad one.
    """
    cuts = np.full(topics, np.inf)
    for topic in np.flatnonzero(np.bincount(topic_of) >= _MIN_HELD_OUT):
        cuts[topic] = np.quantile(held_out[topic_of == topic], min(_MAX_REFUSED_OF_A_TOPIC / beta, 1))
    return cuts


def conformal_cut(held_out: np.ndarray, refused_share: float, similarity: np.ndarray) -> float:
    """From the familiarity of held-out labelled pages: at most this share of pages like them falls below it.

    It is never above half their median `similarity`, so where topics stand well apart none of their pages is refused.
    """
    if not refused_share:
        return -1.0
    if not len(held_out):
        return _UNVALIDATED_CUT
    # The conformal rank. With too few labels for it, even the lowest of them is too high.
    rank, ordered = refused_share * (len(held_out) + 1), np.sort(held_out)
    quantile = ordered[int(rank) - 1] if rank >= 1 else ordered[0] * max(rank, 0.5)
    return max(float(min(quantile, np.median(similarity) / 2)), 0.01)


def cohesion_test(vectors: np.ndarray, around: TrainingSurroundings, is_example: np.ndarray) -> float:
    """The p-value of a permutation test: how often pages drawn from the crawl are as alike as the examples.

    They are compared in all dimensions, and along the crawl's main axes, where a subject that fills much of it shows.
    """
    rng = np.random.default_rng(0)
    examples = rng.permutation(np.flatnonzero(is_example))[:_MAX_TESTED_LABELS]
    rows = np.append(examples, rng.permutation(np.flatnonzero(around.is_typical & ~is_example))[:_MAX_PAGES])
    vectors = unit_rows(vectors - vectors[rows].mean(axis=0))
    vectors = unit_rows((around.smooth_over_text(vectors) + around.of_linked_pages(vectors) / 2)[rows])
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -_MAIN_AXES:]
    draws = [np.arange(len(examples)), *(rng.choice(len(rows), len(examples), replace=False) for _ in range(_DRAWS))]
    cohesion = np.zeros(len(draws))
    for points in (vectors, unit_rows(vectors @ axes)):
        drawn = (points - points.mean(axis=0))[np.array(draws)]
        products = (drawn.sum(axis=1) ** 2).sum(axis=1) - (drawn**2).sum(axis=(1, 2))
        cohesion += products / max(products[1:].std(), 1e-9)
    return float(np.mean(cohesion >= cohesion[0]))


def _curves(familiarity: np.ndarray, midpoints: np.ndarray, width: float) -> np.ndarray:
    """(midpoints, pages)."""
    return expit((familiarity - midpoints[:, None]) / width)


def _likelihood(
    curves: np.ndarray, topics: np.ndarray, known_curves: np.ndarray, known_topics: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each curve: the on-topic share, and the labelled pages' log-likelihood over that if all are on topic."""
    shares = (curves.sum(axis=1) + known_curves.sum(axis=1)) / (len(topics) + len(known_topics))
    # People do not label topics in proportion, so a labelled page is compared with the pages of its own topic.
    by_topic = (curves @ topics + shares[:, None]) / (topics.sum(axis=0) + 1)
    return shares, np.log((1 - _ODD_LABELS) * known_curves / (by_topic @ known_topics.T) + _ODD_LABELS).sum(axis=1)


def _chance_of(evidence: float, labels: int, topics: int) -> float:
    """Stands for the p-value of a log-likelihood ratio, with two allowances.

    No sample of pages is so fair that thousands of labels should count in full. And with few labels, each topic has
    corners that none of them covers, which look like other subjects.
    """
    fair = evidence * min(_FAIR_LABELS / labels, 1) - _UNCOVERED_EVIDENCE * topics / (labels / topics)
    return float(np.exp(-max(fair, 0)))


def _f_scores(curves: np.ndarray, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the kept and of the refused pages, for each curve, when the first 1, 2, ... pages are kept."""
    pages, weight = curves.shape[1], beta**2
    kept, right = np.arange(1, pages + 1), np.cumsum(curves, axis=1)
    off_topic = pages - right[:, -1:]
    rightly_refused = off_topic - (kept - right)
    return (
        (1 + weight) * right / (kept + weight * right[:, -1:]),
        (1 + weight) * rightly_refused / (weight * (pages - kept) + off_topic + 1e-9),
    )
