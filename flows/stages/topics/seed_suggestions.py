"""The rows of seed_suggestions: pages and hosts that lead to on-topic pages which the crawl has not reached."""

from collections import Counter
from collections.abc import Container
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ....crawler.address_guard import names_private_address
from ....crawler.frontier.scope import Scope
from ....features.corpus import Corpus
from ....models.topics.new_seeds import CrawlEdge, NewSeed, choose_seeds
from ....store.ids import key_of
from ....store.queries import SQL
from ....store.urls import host_of, site_of
from ....store.user_files.forgotten import Forgotten, read_forgotten
from ....store.wording import counted
from ...context import RunContext

MAX_SEED_SUGGESTIONS = 50
_MAX_ADDRESSES = 20_000
_STORED = "seed-suggestions"


class _SuggestionBasis(NamedTuple):
    """All that suggestions follow from, apart from the corpus and the crawl's settings."""

    chances: np.ndarray
    """For each page: that it is on topic, or 0 if it is not clean."""
    topics: np.ndarray
    """For each page: a position in `topic_names`, or -1."""
    topic_names: list[str]
    is_clean: np.ndarray
    tried: pa.Table
    seeds: set[str]
    spam_hosts: set[str]
    refused: Forgotten
    forgotten: Forgotten

    @property
    def key(self) -> int:
        lists = sorted(self.seeds), sorted(self.spam_hosts), self.refused.entries, self.forgotten.entries
        tried = np.sort(self.tried["key"].to_numpy())
        return key_of(self.chances, self.topics, self.topic_names, self.is_clean, tried, *lists)


def suggest_seeds(run: RunContext, corpus: Corpus, is_clean: np.ndarray, spam_hosts: set[str]) -> None:
    """Reads tonight's verdicts from page_topics. `is_clean` marks the pages that are original and no spam."""
    basis = _basis(run, corpus, is_clean, spam_hosts)
    if not basis.chances.any():
        return
    key = key_of(basis.key, corpus.links.key, corpus.hops, run.settings.crawl)
    stored_key, rows = run.models.load(_STORED) or (None, [])
    if stored_key != key:
        rows = _suggestions(run, corpus, basis)
        run.models.store(_STORED, (key, rows))
    run.db.write("seed_suggestions", rows)
    if rows:
        run.remind(f"{counted(len(rows), 'new seed')} to consider in `review`; the best is {rows[0]['url']}", "seeds")


def _basis(run: RunContext, corpus: Corpus, is_clean: np.ndarray, spam_hosts: set[str]) -> _SuggestionBasis:
    verdicts = run.db.execute(SQL["on_topic_chances"])
    verdicts = verdicts.take(pc.index_in(pa.array(corpus.urls, pa.string()), verdicts["url"].combine_chunks()))
    topics = verdicts["topic"].combine_chunks().dictionary_encode()
    return _SuggestionBasis(
        verdicts["chance"].fill_null(0).to_numpy() * is_clean,
        topics.indices.fill_null(-1).to_numpy(),
        topics.dictionary.to_pylist(),
        is_clean,
        run.db.execute(SQL["tried_addresses"]),
        set(run.db.column(SQL["seed_urls"])),
        spam_hosts,
        read_forgotten(run.project.refused_seeds),
        read_forgotten(run.project.forgotten),
    )


def _suggestions(run: RunContext, corpus: Corpus, basis: _SuggestionBasis) -> list[dict[str, Any]]:
    urls, worth = corpus.links.best_outside_addresses(basis.chances, _MAX_ADDRESSES)
    if not (is_open := _are_open(run, urls, basis)).any():
        return []
    urls, seeds, is_clean = list(compress(urls, is_open)), basis.seeds, basis.is_clean
    outside = corpus.links.visible_links_to(urls)
    edge = CrawlEdge(
        corpus.adjacency if run.settings.crawl.hops > 1 else sparse.csr_array((len(corpus),) * 2, dtype=np.float32),
        outside @ sparse.diags_array(_is_followed(run, urls, seeds)),
        worth[is_open],
        _new_hosts(urls, {*corpus.hosts, *map(host_of, seeds)}, basis.refused),
    )
    is_free = np.array([url not in seeds and url not in basis.refused for url in corpus.urls])
    chosen = choose_seeds(edge, np.flatnonzero(is_clean & is_free & (corpus.hops != 0)), MAX_SEED_SUGGESTIONS)

    rows, linking = [], sparse.csc_array(outside)
    for seed in chosen:
        url = (corpus.urls if seed.is_page else urls)[seed.number]
        sources = np.unique(linking[:, np.append(seed.linked, seed.further)].indices)
        votes = Counter(basis.topics[sources[is_clean[sources]]].tolist())
        best = max((topic for topic in votes if topic >= 0), key=votes.__getitem__, default=-1)
        topic = basis.topic_names[best] if best >= 0 else None
        reason, score = _reason(seed, votes[best], topic), seed.gain / chosen[0].gain
        rows.append({"url": url, "host": host_of(url), "topic": topic, "score": score, "reason": reason})
    return rows


def _are_open(run: RunContext, urls: list[str], basis: _SuggestionBasis) -> np.ndarray:
    """Whether each address has not been tried, and a crawl would be allowed to fetch it."""
    settings, forgotten = run.settings.crawl, basis.forgotten
    scope = Scope(settings.allow_domains, settings.deny_domains, settings.deny_urls, forgotten, settings.documents)
    tried = set(basis.tried["url"].filter(pc.is_in(basis.tried["url"], pa.array(urls, pa.string()))).to_pylist())

    def is_open(url: str) -> bool:
        host = host_of(url)
        is_barred = url in tried or url in forgotten or host.removeprefix("www.") in basis.spam_hosts
        return not (is_barred or scope.host_refusal(host) or scope.url_refusal(url))

    return np.array(list(map(is_open, urls)), bool)


def _is_followed(run: RunContext, urls: list[str], seeds: set[str]) -> np.ndarray:
    """Whether a link to each address would be followed from a new seed."""
    settings = run.settings.crawl
    if settings.scope != "seed-sites" or not settings.hops:
        return np.full(len(urls), settings.hops > 0, np.float32)
    sites = {site_of(host_of(seed)) for seed in seeds}
    return np.array([site_of(host_of(url)) in sites for url in urls], np.float32)


def _new_hosts(urls: list[str], known_hosts: set[str], refused: Container[str]) -> np.ndarray:
    """For each address, a number for its host if it could be that host's first seed, or else -1."""
    numbers: dict[str, int] = {}
    found = np.full(len(urls), -1)
    for place, url in enumerate(urls):
        if (host := host_of(url)) not in known_hosts and url not in refused and _looks_public(url):
            found[place] = numbers.setdefault(host, len(numbers))
    return found


def _looks_public(url: str) -> bool:
    """A seed may be on a private network, so an address that was never fetched must show no sign of one."""
    host = host_of(url)
    is_local = "." not in host or host.rstrip(".").endswith((".local", ".internal", ".home.arpa"))
    return url.split("/", 3)[2] == host and not is_local and not names_private_address(host)


def _reason(seed: NewSeed, linking_pages: int, topic: str | None) -> str:
    sources = counted(linking_pages, "page") + (f" on {topic}" if topic else " of the crawl")
    linked, further = counted(len(seed.linked), "page"), counted(len(seed.further), "page")
    if not seed.is_page:
        return f"A host that has not been crawled. Links from {sources} lead to {linked} there"
    parts = [f"{linked} directly"] * bool(len(seed.linked)) + [f"{further} in two links"] * bool(len(seed.further))
    return f"Leads to pages not yet reached: {' and '.join(parts)}. They have links from {sources}"
