"""A trained model applied to a crawl, whose share of spam is not that of the labels."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

from ...features.hosts import rules
from ...features.hosts.labels import UNLABELLED
from ...features.hosts.survey import COLUMN_NAMES, DESCRIPTIONS, HostFeatures
from ...models.rare_class import RareClassClassifier
from .validation import evidence_of
from .verdicts import Verdicts

_USUAL_RATE, _USUAL_RATE_HOSTS = 0.05, 20  # what is believed of a crawl, and how many hosts that belief is worth
_LEAST_EVIDENCE = float(np.log(2))  # a flagged host is at least twice as like the spam as like the rest
_REASONS = 3
_MIN_SEPARATION = 0.1  # of a feature's own ROC-AUC from one half, to be worth naming
_PLAIN_WORDS = {
    name: text
    for view, columns in DESCRIPTIONS.items()
    if view != "transformed_features"
    for name, text in columns.items()
}


class HostModel:
    def __init__(self, estimator: RareClassClassifier, X: np.ndarray, spam: np.ndarray, held_out: np.ndarray) -> None:
        """The last column of X is the rules' score. `held_out` is each example's evidence in validation."""
        self._estimator, self._spam, self._held_out = estimator, spam, held_out
        self._rules_hold = rules_hold(spam, X[:, -1] >= rules.THRESHOLD)
        self._traits = _Traits(X, spam)

    def judge(self, features: HostFeatures, labels: np.ndarray, by_rules: Verdicts) -> Verdicts:
        """Labels show only some kinds of spam, so what the rules flag stays flagged unless the labels refute them."""
        X = features.matrix(np.arange(len(labels)))
        evidence = evidence_of(self._estimator, X, self._spam)
        rate = base_rate(evidence[labels == UNLABELLED])
        scores = expit(evidence + logit(rate))
        threshold = min(rules.THRESHOLD, float(expit(best_cut(self._held_out, self._spam, rate) + logit(rate))))
        by_model, reasons = scores >= threshold, list(by_rules.reasons)
        for host in np.flatnonzero(scores >= threshold / 2):
            reasons[host] = [*reasons[host], self._traits.of(X[host])]
        if self._rules_hold:
            scores = np.where(by_rules.scores >= rules.THRESHOLD, np.maximum(scores, by_rules.scores), scores)
        return Verdicts("model", scores, threshold, reasons, by_model)


def rules_hold(spam: np.ndarray, flagged: np.ndarray) -> bool:
    """At least half of the labelled hosts that the rules flag are spam."""
    return bool(2 * (spam & flagged).sum() >= flagged.sum())


def base_rate(evidence: np.ndarray) -> float:
    """The share of spam that best explains the unlabelled hosts' evidence, by expectation-maximisation.

    People label what catches their eye, and what the review queue shows them, so the labels' share says nothing.
    """
    rate = _USUAL_RATE
    for _ in range(100):
        expected = expit(evidence + logit(rate)).sum() + _USUAL_RATE * _USUAL_RATE_HOSTS
        rate = min(0.5, expected / (len(evidence) + _USUAL_RATE_HOSTS))
    return rate


def best_cut(evidence: np.ndarray, spam: np.ndarray, rate: float) -> float:
    """The evidence from which flagging gives the best F-measure, were spam as common as `rate`."""
    order = np.argsort(-evidence, kind="stable")
    found = rate * spam[order].cumsum() / spam.sum()
    mistaken = (1 - rate) * (~spam[order]).cumsum() / (~spam).sum()
    ends_a_tie = np.append(np.diff(evidence[order]) < 0, True)
    return max(float(evidence[order][np.argmax(ends_a_tie * found / (found + mistaken + rate))]), _LEAST_EVIDENCE)


class _Traits:
    """Names the features in which a host sides most clearly with the labelled spam."""

    def __init__(self, X: np.ndarray, spam: np.ndarray) -> None:
        self._columns = [
            COLUMN_NAMES.index(name) for name in _PLAIN_WORDS if not np.isnan(X[:, COLUMN_NAMES.index(name)]).all()
        ]
        X = X[:, self._columns]
        X = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
        ranks = rankdata(X, axis=0)
        self._separation = (ranks[spam].mean(axis=0) - ranks[~spam].mean(axis=0)) / len(X)
        self._landmarks = np.quantile(X[~spam], np.linspace(0, 1, 21), axis=0)

    def of(self, row: np.ndarray) -> str:
        values, usual = row[self._columns], self._landmarks[len(self._landmarks) // 2]
        beyond = (np.sign(self._separation) * (values - self._landmarks) > 0).mean(axis=0)
        weights = np.abs(self._separation) * beyond * (beyond > 0.7) * (np.abs(self._separation) >= _MIN_SEPARATION)
        traits: dict[str, str] = {}
        for i in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]:
            name = COLUMN_NAMES[self._columns[i]]
            text = _PLAIN_WORDS[name].partition(";")[0]
            # One trait of a family: the four views and the sizes of a measure mostly say the same.
            traits.setdefault(
                name.split("_")[0], f"{text[0].lower()}{text[1:]} is {values[i]:.3g}, against {usual[i]:.3g}"
            )
        named = ", and ".join(list(traits.values())[:_REASONS])
        return "resembles the hosts labelled spam" + (f" more than the others: {named}" if named else "")
