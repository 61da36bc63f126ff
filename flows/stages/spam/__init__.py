"""The stage `spam`: measure the hosts, learn from their labels if there are enough, and score them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ....features.corpus import Corpus
from ....features.hosts.extractor import DESCRIPTIONS, HostFeatureExtractor, HostFeatures
from ....features.hosts.layout import Hosts
from ....models.spam import rules
from ....models.spam.metrics import spam_metrics
from ....models.spam.rules import THRESHOLD, HostScores
from ....report.assessments import spam_findings
from ....store.feature_views import define_evolved_features, define_features
from ....store.user_files.spam_labels import SPAM, UNLABELLED
from ...context import RunContext
from ...stage import stage
from ..crawl import CrawlResult
from ..features import FeaturesResult
from ..retraining import Basis, Stored, reason_to_train
from .labels import HostLabels, match_labels, query_words
from .verdicts import record_absent_spam, record_verdicts

if TYPE_CHECKING:
    from .training import ValidatedSpamModel

_MANY_HOSTS = 50


@dataclass(frozen=True)
class SpamResult:
    is_spam: np.ndarray
    is_trainable: np.ndarray
    """For each page of the corpus: it may shape a model without a label, since it is original and no spam."""
    spam_urls: frozenset[str]
    labelled_urls: list[str]
    """The stored pages that have a spam label of their own."""


@stage()
def spam(run: RunContext, crawled: CrawlResult, pages: FeaturesResult) -> SpamResult:
    corpus = pages.corpus
    hosts = Hosts.of(corpus.urls, corpus.hosts)
    labels, words = match_labels(run, crawled, hosts), query_words(run)
    run.db.carry_over("spam_examples", "announced_spam")
    record_absent_spam(run, labels)
    if not len(corpus):
        define_features(run.db, DESCRIPTIONS, [], {})
        define_evolved_features(run.db, {}, {})
        run.skip("there are no pages")
        return SpamResult(np.zeros(0, bool), np.zeros(0, bool), frozenset(), list(labels.pages))

    labelled_spam = np.array([labels.pages.get(url, False) for url in corpus.urls], bool)
    extractor = run.step(measure_hosts, run, corpus, hosts, labelled_spam, words)
    features = extractor.features(labels.hosts)
    define_features(run.db, DESCRIPTIONS, hosts.names, features.columns)

    verdicts = rules.predict(features.columns)
    trained = _model(run, extractor, labels) if labels.are_enough else None
    if trained:
        verdicts = _predict(run, trained, labels, features, verdicts)
    else:
        _check_rules(run, extractor, labels, features)
        run.remind(f"scored by rules: {labels.shortfall}")
    define_evolved_features(run.db, *((trained.sql, trained.formulas) if trained else ({}, {})))
    is_spam = record_verdicts(run, corpus, extractor, labels, verdicts, pages.is_only_reparsed)
    spam_urls = frozenset(corpus.urls[page] for page in np.flatnonzero(is_spam))
    return SpamResult(is_spam, corpus.is_original & ~is_spam, spam_urls, list(labels.pages))


def measure_hosts(
    run: RunContext, corpus: Corpus, hosts: Hosts, labelled_spam: np.ndarray, words: list[str]
) -> HostFeatureExtractor:
    return HostFeatureExtractor(corpus, hosts, labelled_spam, words, run.models, run.batch_runner)


def _model(run: RunContext, extractor: HostFeatureExtractor, labels: HostLabels) -> "ValidatedSpamModel":
    from .training import train  # A run with few labels need not load scikit-learn for this.

    stored: Stored[ValidatedSpamModel] | None = run.models.load(run.stage)
    basis = Basis(run.settings.spam, labels.examples)
    measures_key = extractor.measures.popular_words_key
    drift = "the pages were measured again" if stored and stored.model.measures_key != measures_key else None
    if stored is None or reason_to_train(stored, basis, drift):
        stored = Stored(basis, train(run, extractor, labels, measures_key))
        run.models.store(run.stage, stored)
    return stored.model


def _check_rules(run: RunContext, extractor: HostFeatureExtractor, labels: HostLabels, features: HostFeatures) -> None:
    """Too few labels to learn from still show how the rules do, with those labels hidden from them."""
    if len(labels.rows):
        features = extractor.features(np.full(len(labels.hosts), UNLABELLED))
        labels.remember_examples(run.db, features.matrix(labels.rows))
    scores = features.rule_scores[labels.rows]
    metrics = spam_metrics(labels.hosts[labels.rows] == SPAM, scores, scores >= THRESHOLD)
    run.record_metrics("spam", "heuristic", metrics, chosen=True)


def _predict(
    run: RunContext, trained: "ValidatedSpamModel", labels: HostLabels, features: HostFeatures, verdicts: HostScores
) -> HostScores:
    chosen = "heuristic"
    if trained.model:
        unlabelled = labels.hosts == UNLABELLED
        predicted = trained.model.predict(features.matrix(np.arange(len(unlabelled))), unlabelled, verdicts)
        # If the hosts labelled nonspam are all seeds, a model can learn that whatever is far from a seed is spam.
        unexplained = (predicted.by_model & (verdicts.scores < THRESHOLD))[unlabelled]
        if run.settings.spam.model == "auto" and len(unexplained) >= _MANY_HOSTS and unexplained.mean() > 0.5:
            run.remind(
                f"the model is not used: it would flag {unexplained.mean():.0%} of the unlabelled hosts, so the labels "
                "are unlike the crawl. Label some ordinary hosts nonspam",
                "labels unlike the crawl",
            )
        else:
            verdicts, chosen = predicted, trained.model.name
    for name, metrics in trained.metrics.items():
        run.record_metrics("spam", name, metrics, chosen=name == chosen)
    method = "rules" if chosen == "heuristic" else "a model learnt from your labels"
    run.note(f"scored by {method}; a test with the labels hidden {spam_findings(trained.metrics[chosen])}")
    return verdicts
