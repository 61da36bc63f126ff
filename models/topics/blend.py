"""Turns several sources' scores into calibrated probabilities, and chooses among the ways of doing so."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ..common.folds import out_of_fold
from ..common.metrics import log_losses

Sources = Mapping[str, np.ndarray]
"""Standardised scores, (pages, classes) each."""

USUAL_WEIGHTS = {"linear": 0.8, "latent": 1.4, "encoder": 0.8, "links": 0.0, "lists": 0.0}
_WEIGHT_ALONE = 2.0
_WEIGHT_DEVIATION, _BIAS_DEVIATION, _PAIR_DEVIATION = 0.4, 0.25, 0.1
_MIN_PAGES_TO_CHOOSE, _MIN_PAGES_A_CLASS = 100, 10
_MAX_PAIRED_CLASSES = 30
BLEND, PAIRED_BLEND, BLEND_OF_WORDS = "blend", "blend-by-class", "blend-without-encoder"


class Candidate(NamedTuple):
    weights: Mapping[str, float]
    """The sources, and the prior weight of each."""
    paired: bool = False
    """Whether a source's score for one class may also count for or against another."""


@dataclass(frozen=True)
class Blend:
    """Logistic regression on the scores, with a prior that holds it near the usual weights while labels are few."""

    names: list[str]
    weights: np.ndarray
    bias: np.ndarray
    pairs: np.ndarray

    @classmethod
    def fit(cls, candidate: Candidate, sources: Sources, y: np.ndarray, base_rates: np.ndarray) -> Self:
        """`base_rates` are those of the labels. They stay out of the blend, so the crawl's can take their place."""
        from scipy.optimize import minimize  # Scoring does not need it.

        names, classes = list(candidate.weights), len(base_rates)
        scores = np.stack([sources[name] for name in names]).astype(float)
        flat = np.hstack(list(scores)) if candidate.paired else np.zeros((len(y), 0))
        sizes = [len(names), classes, flat.shape[1] * classes]
        usual = np.concatenate([list(candidate.weights.values()), np.zeros(sum(sizes[1:]))])
        deviations = np.repeat([_WEIGHT_DEVIATION, _BIAS_DEVIATION, _PAIR_DEVIATION], sizes)

        def unpack(standardised: np.ndarray) -> Self:
            weights, bias, pairs = np.split(usual + deviations * standardised, np.cumsum(sizes[:2]))
            return cls(names, weights, bias, pairs.reshape(-1, classes))

        def loss(standardised: np.ndarray) -> tuple[float, np.ndarray]:
            blend = unpack(standardised)
            logits = np.tensordot(blend.weights, scores, 1) + flat @ blend.pairs + blend.bias + np.log(base_rates)
            error = softmax(logits, axis=1)
            log_loss = log_losses(error, y).sum()
            error[np.arange(len(y)), y] -= 1
            slope = np.concatenate([np.tensordot(scores, error, 2), error.sum(axis=0), (flat.T @ error).ravel()])
            return log_loss + standardised @ standardised / 2, deviations * slope + standardised

        options = {"maxiter": 40, "ftol": 1e-4}
        return unpack(minimize(loss, np.zeros(len(usual)), jac=True, method="L-BFGS-B", options=options).x)

    def logits(self, sources: Sources) -> np.ndarray:
        """As if all classes were equally common."""
        scores = [sources[name] for name in self.names]
        logits = sum((weight * part for weight, part in zip(self.weights, scores, strict=True)), self.bias)
        return logits + np.hstack(scores) @ self.pairs if len(self.pairs) else logits


def candidates(direct: list[str], every: list[str], y: np.ndarray) -> dict[str, Candidate]:
    """The default comes first. A `direct` source's score for a class is evidence for that class."""
    alone = {name: Candidate({name: _WEIGHT_ALONE}) for name in direct}
    if len(every) == 1:
        return alone
    blends = {BLEND: Candidate({name: USUAL_WEIGHTS[name] for name in direct})}
    if "encoder" in direct:
        blends[BLEND_OF_WORDS] = Candidate({name: USUAL_WEIGHTS[name] for name in direct if name != "encoder"})
    if may_pair(y):
        blends[PAIRED_BLEND] = Candidate({name: USUAL_WEIGHTS[name] for name in every}, paired=True)
    return blends | alone


def may_pair(y: np.ndarray) -> bool:
    return _can_choose(y) and y.max() < _MAX_PAIRED_CLASSES


def validate(
    candidate: Candidate, sources: Sources, y: np.ndarray, folds: np.ndarray, base_rates: np.ndarray
) -> np.ndarray:
    """Each page's probabilities, from a blend that was fitted on the other folds."""

    def predict(fold: int) -> np.ndarray:
        train, test = (
            {name: sources[name][rows] for name in candidate.weights} for rows in (folds != fold, folds == fold)
        )
        blend = Blend.fit(candidate, train, y[folds != fold], base_rates)
        return softmax(blend.logits(test) + np.log(base_rates), axis=1)

    return out_of_fold(predict, folds) if len(y) else np.zeros((0, len(base_rates)))


def choose(validated: Mapping[str, np.ndarray], y: np.ndarray) -> str:
    """The first candidate, unless there are labels enough and another's log loss is a standard error lower."""
    default = next(iter(validated))
    if not _can_choose(y):
        return default
    gains = {name: log_losses(validated[default], y) - log_losses(found, y) for name, found in validated.items()}
    return max(gains, key=lambda name: gains[name].mean() - gains[name].std() / len(y) ** 0.5)


def _can_choose(y: np.ndarray) -> bool:
    return len(y) >= max(_MIN_PAGES_TO_CHOOSE, _MIN_PAGES_A_CLASS * len(np.unique(y)))
