"""Computes all features of a corpus's hosts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...models.common.parallel import BatchRunner
from ...models.spam import rules
from ...store.ids import key_of
from ...store.memory import release_memory
from ...store.model_store import ModelStore
from ...store.user_files.spam_labels import NONSPAM, SPAM, UNLABELLED
from ..corpus import Corpus
from ..link_table import LinkTable
from . import content, links, signals
from .content import content_features
from .graph import PageGraph
from .layout import Hosts
from .links import PAGES, Columns, GraphMeasures
from .network import HostNetwork
from .page_measures import PageMeasures, PopularWords
from .page_traits import page_traits
from .signals import host_signals
from .transformed import formulas, transformed_features

_HOSTS, _PAGES, _TRUST = "spam-hosts", "spam-pages", "spam-trust"
"""Names in the model store."""
DESCRIPTIONS = {
    "content_features": content.DESCRIPTIONS,
    "link_features": links.DESCRIPTIONS,
    "transformed_features": {formula.name: formula.text for formula in formulas()},
    "spam_signals": signals.DESCRIPTIONS,
}
"""The columns of each table, in order."""
COLUMN_NAMES = [name for columns in DESCRIPTIONS.values() for name in columns]


@dataclass(frozen=True)
class HostFeatures:
    columns: Columns
    """All of `COLUMN_NAMES`."""
    rule_scores: np.ndarray

    def matrix(self, rows: np.ndarray) -> np.ndarray:
        """What a model learns from: the columns in order, then the rules' score."""
        return np.column_stack([*(self.columns[name][rows] for name in COLUMN_NAMES), self.rule_scores[rows]])


@dataclass(frozen=True)
class HostMeasures:
    """What no host's label changes."""

    key: int
    """Changes with anything that is measured."""
    graph_key: int
    graph: GraphMeasures
    read: np.ndarray
    """A mask of the pages whose links are known."""
    columns: Columns
    network: HostNetwork
    example_pages: np.ndarray
    popular_words_key: tuple[PopularWords, int]
    """Changes when the popular words are found again."""


class HostFeatureExtractor:
    """Measures once what no label changes. `features` adds the rest, so that validation can hide labels from it."""

    def __init__(
        self,
        corpus: Corpus,
        hosts: Hosts,
        spam_pages: np.ndarray,
        query_terms: Sequence[str] = (),
        models: ModelStore | None = None,
        runner: BatchRunner | None = None,
    ) -> None:
        """`spam_pages` marks pages that are labelled spam one by one. They are not held against their host.

        `models` keeps measures from one night to the next, so that only what has changed is measured again.
        """
        self.hosts, self._corpus, self._models, self._runner = hosts, corpus, models, runner or BatchRunner()
        self._seeds = (corpus.hops == 0) & ~spam_pages
        key = key_of(corpus.text_keys, corpus.duplicate_of, corpus.links.key, spam_pages, list(query_terms))
        earlier: HostMeasures | None = self._load(_HOSTS)
        if earlier and earlier.key == key:
            self.measures = earlier
        else:
            self.measures = self._measure(key, spam_pages, query_terms, earlier)
            self._store(_HOSTS, self.measures)
        self._flagged = rules.score(self.measures.columns, (*rules.PAGE_RULES, *rules.HOST_RULES)) >= rules.THRESHOLD

    @cached_property
    def graph(self) -> PageGraph:
        return _page_graph(self._corpus.links, self.measures.read)

    def features(self, labels: np.ndarray, visits: np.ndarray | None = None) -> HostFeatures:
        """`labels` has `SPAM`, `NONSPAM` or `UNLABELLED` for each host. `visits` saves a walk, if known."""
        ties = self.measures.network.ties_to(np.where(labels == UNLABELLED, self._flagged, labels == SPAM))
        trust = self._stored_trustrank(self.trusted_pages(labels)) if visits is None else self._trustrank(visits)
        columns = self.measures.columns | ties | trust
        return HostFeatures(columns | transformed_features(columns), rules.score(columns))

    def trusted_pages(self, labels: np.ndarray) -> np.ndarray:
        """A mask of the seeds that are not labelled spam, and of the home pages of the hosts labelled nonspam."""
        trusted = self._seeds & (labels[self.hosts.of_page] != SPAM)
        trusted[self.hosts.homes[labels == NONSPAM]] = True
        return trusted

    def _measure(
        self, key: int, spam_pages: np.ndarray, query_terms: Sequence[str], earlier: HostMeasures | None
    ) -> HostMeasures:
        corpus, hosts = self._corpus, self.hosts
        traits, pages = self._load(_PAGES) or (None, None)
        traits = page_traits(corpus, traits)
        read = traits["has_known_links"].to_numpy()
        # A parked domain's page is its own, unlike a login page or an error.
        counted = (read | traits["is_parked"].to_numpy()) & ~spam_pages
        graph_key = key_of(corpus.links.graph_key, read)
        if earlier and earlier.graph_key == graph_key:
            graph = earlier.graph
        else:
            # The graph is not kept: reading the pages needs its memory, and it is quick to build again.
            graph = GraphMeasures.of(_page_graph(corpus.links, read), corpus.links, hosts)
            release_memory()

        sample = np.flatnonzero(hosts.sample(corpus.urls, counted))
        measured = np.unique(np.concatenate([sample, hosts.homes, graph.tops]))
        homes, tops, sampled = (np.searchsorted(measured, rows) for rows in (hosts.homes, graph.tops, sample))
        pages = PageMeasures.of(corpus, measured, query_terms, pages, self._runner)
        self._store(_PAGES, (traits, pages))
        release_memory()
        of_pages = {name: values[sampled] for name, values in pages.columns.items() if name not in content.MEASURES}
        of_pages["hidden_link_sites"] = corpus.links.counts.hidden_sites[sample].astype(float)
        of_pages["redirects_off_site"] = traits["redirects_off_site"].to_numpy()[sample].astype(float)
        for values in of_pages.values():
            values *= counted[sample]
        network = HostNetwork(corpus.links, traits, hosts, counted)
        columns, examples = host_signals(corpus, hosts, sample, of_pages, network, counted)
        columns |= content_features(pages.columns, homes, tops, sampled, hosts.of_page[sample]) | graph.columns
        words_key = pages.popular, key_of(pages.basis)
        return HostMeasures(key, graph_key, graph, read, columns, network, examples, words_key)

    def _stored_trustrank(self, trusted: np.ndarray) -> Columns:
        if not trusted.any():
            return self._trustrank(np.zeros(len(trusted)))
        known, key = self._load(_TRUST) or {}, key_of(self.measures.graph_key, trusted)
        if key not in known:
            # A night needs two at most: with the labels, and without them.
            known = dict([*known.items()][-1:]) | {key: self._trustrank(self.graph.visits(trusted))}
            self._store(_TRUST, known)
        return known[key]

    def _trustrank(self, visits: np.ndarray) -> Columns:
        pages = zip(PAGES, (self.hosts.homes, self.measures.graph.tops), strict=True)
        return {f"trustrank_{page}": visits[rows] / (visits.sum() or 1) for page, rows in pages}

    def _load(self, name: str) -> Any:
        return self._models and self._models.load(name)

    def _store(self, name: str, value: object) -> None:
        if self._models:
            self._models.store(name, value)


def _page_graph(table: LinkTable, read: np.ndarray) -> PageGraph:
    return PageGraph(table.between_pages.starts, table.between_pages.targets, table.out_degrees, read)
