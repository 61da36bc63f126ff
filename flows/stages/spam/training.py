"""Learns from the labelled hosts, and finds out whether that beats the rules."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ....features.hosts.extractor import COLUMN_NAMES, DESCRIPTIONS, HostFeatureExtractor
from ....features.hosts.labelled import LabelledHosts
from ....models.common.folds import N_FOLDS
from ....models.gp.features import GPFeatures
from ....models.spam import rules
from ....models.spam.host_model import HostModel, beats_rules, rules_hold
from ....models.spam.metrics import spam_metrics
from ....models.spam.validation import evaluate_spam, train_spam
from ....store.feature_views import N_EVOLVED
from ...context import RunContext
from .labels import HostLabels


@dataclass
class ValidatedSpamModel:
    measures_key: object
    """Tells which popular words and pages its features were measured with."""
    model: HostModel | None
    """None if the rules did as well."""
    metrics: dict[str, dict[str, float]]
    sql: dict[str, str]
    formulas: dict[str, str]


def train(
    run: RunContext, extractor: HostFeatureExtractor, labels: HostLabels, measures_key: object
) -> ValidatedSpamModel:
    settings = run.settings.spam
    examples = LabelledHosts(extractor, labels.hosts, labels.examples, labels.absent_features)
    X, spam, sites, folds = examples.table(), examples.spam, examples.sites, examples.folds
    labels.remember_examples(run.db, X[: len(labels.rows)])
    flagged = X[:, -1] >= rules.THRESHOLD
    metrics = {"heuristic": spam_metrics(spam, X[:, -1], flagged)}
    model = None
    if settings.model != "heuristic":
        name = "boosting" if settings.model == "auto" else settings.model
        tables = [examples.table(fold) for fold in range(N_FOLDS)]
        held_out = run.step(evaluate_spam, name, tables, spam, sites, folds)
        holds = np.array([rules_hold(spam[folds != fold], flagged[folds != fold]) for fold in range(N_FOLDS)])[folds]
        lifted = flagged & holds
        scores = np.maximum(expit(held_out.evidence), lifted * X[:, -1])
        metrics[name] = spam_metrics(spam, scores, held_out.decisions | lifted)
        if settings.model != "auto" or beats_rules(metrics[name], metrics["heuristic"]):
            estimator = run.step(train_spam, name, X, spam, sites)
            model = HostModel(name, estimator, X, spam, held_out.evidence, COLUMN_NAMES)

    views = ["link_features"] if settings.evolve_from == "link" else ["content_features", "link_features"]
    names = [name for view in views for name in DESCRIPTIONS[view]]
    evolved = run.step(evolve_spam_features, X[:, [COLUMN_NAMES.index(name) for name in names]], spam)
    return ValidatedSpamModel(measures_key, model, metrics, evolved.to_sql(names), evolved.formulas(names))


def evolve_spam_features(X: np.ndarray, is_spam: np.ndarray) -> GPFeatures:
    return GPFeatures(N_EVOLVED, n_jobs=-1, random_state=0).fit(X, is_spam)
