"""Applies the spam rules to a few pages of each host, while a crawl is still running."""

from collections.abc import Sequence

import numpy as np

from ...models.spam import rules
from ...store.page_store import PageStore
from ...store.user_files.spam_labels import UNLABELLED
from ..corpus import Corpus
from ..page_entry import PageEntry
from .extractor import HostFeatureExtractor
from .layout import Hosts


def rule_scores(pages: Sequence[PageEntry], page_store: PageStore) -> dict[str, tuple[float, str]]:
    """Each host's score and its strongest reason. The pages are in the order of their addresses."""
    corpus = Corpus(pages, page_store, {})
    hosts = Hosts.of(corpus.urls, corpus.hosts)
    extractor = HostFeatureExtractor(corpus, hosts, np.zeros(len(corpus), bool))
    verdicts = rules.predict(extractor.features(np.full(len(hosts), UNLABELLED)).columns)
    found = zip(hosts.names, verdicts.scores.tolist(), verdicts.reasons, strict=True)
    return {host: (score, "".join(reasons[:1])) for host, score, reasons in found}
