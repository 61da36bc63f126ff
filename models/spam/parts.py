"""The parts of a fitted spam model. Each is plain data that predicts without scikit-learn, and can be saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit, logit

from ..common.neighbours import thread_pools
from ..common.trees import Trees
from ..gp.expression import Expression, Input
from .boosting import BoostedTrees
from .contrasts import Contrasts

_ROWS_AT_ONCE = 1024
_WIDENED_ROWS = 8 * _ROWS_AT_ONCE


class ScoreFunction(Protocol):
    """Gives each row a number. Higher means the rarer class."""

    def __call__(self, X: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Forest:
    trees: Trees

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return clipped_log_odds(self.trees.total(X))


@dataclass(frozen=True)
class KernelSvm:
    """A support vector machine with a Gaussian kernel."""

    vectors: np.ndarray
    weights: np.ndarray
    gamma: float
    intercept: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        vectors, scores = self.vectors.astype(float), np.empty(len(X))
        for start in range(0, len(X), _ROWS_AT_ONCE):
            rows = X[start : start + _ROWS_AT_ONCE].astype(float)
            distances = (rows**2).sum(axis=1, keepdims=True) - 2 * rows @ vectors.T + (vectors**2).sum(axis=1)
            scores[start : start + _ROWS_AT_ONCE] = np.exp(-self.gamma * distances) @ self.weights
        return scores + self.intercept


@dataclass(frozen=True)
class WeightedSum:
    weights: np.ndarray
    intercept: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights + self.intercept


@dataclass(frozen=True)
class Mean:
    """The mean score of several models, one for each fold."""

    models: Sequence[ScoreFunction]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.mean([model(X) for model in self.models], axis=0)


@dataclass(frozen=True)
class Base:
    """One member of an ensemble: an algorithm on a set of columns. The combining function knows it by `number`."""

    number: int
    name: str
    columns: np.ndarray
    model: ScoreFunction


@dataclass(frozen=True)
class Ensemble:
    bases: Sequence[Base]
    function: Expression

    def __call__(self, X: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(X), max(self.function.columns) + 1))
        with thread_pools().limit(limits=1):
            for base in self.bases:
                scores[:, base.number] = base.model(X[:, base.columns])
        return self.function(scores)


@dataclass(frozen=True)
class OnContrasts:
    """A model that reads the table widened by its contrasts."""

    contrasts: Contrasts
    model: ScoreFunction

    def __call__(self, X: np.ndarray) -> np.ndarray:
        blocks = np.split(X, range(_WIDENED_ROWS, len(X), _WIDENED_ROWS))
        return np.concatenate([self.model(self.contrasts(rows)) for rows in blocks])


@dataclass(frozen=True)
class Calibrated:
    """A whole model: a score, its calibration, and the probability above which the rarer class is predicted."""

    scorer: ScoreFunction
    slope: float
    intercept: float
    threshold: float
    rare_class: int
    """0 or 1."""

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """A column for each class."""
        return expit(np.outer(self._log_odds(X), (-1, 1) if self.rare_class else (1, -1)))

    def margin(self, X: np.ndarray) -> np.ndarray:
        """The log-odds of class 1, moved so that the decision falls at 0."""
        margin = self._log_odds(X) - logit(self.threshold)
        return margin if self.rare_class else -margin

    def _log_odds(self, X: np.ndarray) -> np.ndarray:
        return self.slope * self.scorer(X) + self.intercept


def clipped_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(0.02 + 0.96 * probabilities)


# The names under which model files hold the parts. They must stay, whatever the classes are called.
KINDS: dict[str, type] = {
    "Base": Base,
    "BoostedTrees": BoostedTrees,
    "Calibrated": Calibrated,
    "Contrasts": Contrasts,
    "Ensemble": Ensemble,
    "Expression": Expression,
    "Forest": Forest,
    "Input": Input,
    "KernelSvm": KernelSvm,
    "Mean": Mean,
    "OnContrasts": OnContrasts,
    "Trees": Trees,
    "WeightedSum": WeightedSum,
}
