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


def spam_hosts_among(pages: Sequence[PageEntry], page_store: PageStore) -> dict[str, str]:
    """The hosts that the rules flag, each with the strongest reason. The pages are in the order of their addresses."""
    corpus = Corpus(pages, page_store, {})
    hosts = Hosts.of(corpus.urls, corpus.hosts)
    extractor = HostFeatureExtractor(corpus, hosts, np.zeros(len(corpus), bool))
    verdicts = rules.predict(extractor.features(np.full(len(hosts), UNLABELLED)).columns)
    flagged = np.flatnonzero(verdicts.scores >= verdicts.threshold).tolist()
    return {hosts.names[host]: "".join(verdicts.reasons[host][:1]) for host in flagged}
