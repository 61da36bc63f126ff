"""The parameters that every evolving estimator has."""

from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import Interval

from .evolution import Budget


def count(least: int) -> list[Any]:
    """The constraint on a whole-number parameter."""
    return [Interval(Integral, least, None, closed="left")]


SHARE = [Interval(Real, 0, 1, closed="right")]
EVOLUTION_CONSTRAINTS: dict[str, list[Any]] = {
    "population_size": count(2),
    "generations": count(1),
    "max_depth": count(1),
    "parsimony": [Interval(Real, 0, None, closed="left")],
    "validation_fraction": [Interval(Real, 0, 1, closed="left")],
    "n_jobs": [Integral, None],
    "random_state": ["random_state"],
}


def budget_of(estimator: Any) -> Budget:
    return Budget(
        int(estimator.population_size),
        int(estimator.generations),
        int(estimator.max_depth),
        float(estimator.parsimony),
        float(estimator.validation_fraction),
    )
