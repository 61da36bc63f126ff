"""Training and held-out scoring of the spam models, for the nightly run and for feature tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from ... import models
from ..common.folds import out_of_fold
from ..common.neighbours import thread_pools
from . import ModelName
from .rare_class import RareClassClassifier

_ESTIMATORS = {"boosting": "SpamClassifier", "gp": "GPClassifier", "gp-ensemble": "GPEnsembleClassifier"}


class HeldOut(NamedTuple):
    """Each row's result from a model that never saw its site."""

    evidence: np.ndarray
    """The log of how much likelier the row is among spam than among the rest. It is free of any base rate."""
    decisions: np.ndarray


def train_spam(
    name: ModelName, X: np.ndarray, spam: np.ndarray, sites: np.ndarray, seed: int = 0, n_jobs: int = -1
) -> RareClassClassifier:
    model = getattr(models, _ESTIMATORS[name])(random_state=seed, n_jobs=n_jobs)
    return model.fit(X, spam, **({"groups": sites} if has_fit_parameter(model, "groups") else {}))


def evidence_of(model: RareClassClassifier, X: np.ndarray, trained_on: np.ndarray) -> np.ndarray:
    nonspam, spam = np.log(model.predict_proba(X).clip(1e-12)).T
    return spam - nonspam - np.log(trained_on.sum() / (~trained_on).sum())


def evaluate_spam(
    name: ModelName, tables: Sequence[np.ndarray], spam: np.ndarray, sites: np.ndarray, folds: np.ndarray, seed: int = 0
) -> HeldOut:
    """`tables` has the features of all rows once for each fold, since features may depend on that fold's labels.

    Every row must have a fold.
    """
    with thread_pools().limit(limits=1):
        return HeldOut(**out_of_fold(_predict_fold, folds, name, tables, spam, sites, folds, seed, n_jobs=-1))


def _predict_fold(
    fold: int,
    name: ModelName,
    tables: Sequence[np.ndarray],
    spam: np.ndarray,
    sites: np.ndarray,
    folds: np.ndarray,
    seed: int,
) -> dict[str, np.ndarray]:
    X, train = tables[fold], folds != fold
    model = train_spam(name, X[train], spam[train], sites[train], seed, n_jobs=1)
    return {"evidence": evidence_of(model, X[~train], spam[train]), "decisions": model.predict(X[~train])}
