"""The rows of seed_suggestions: pages and hosts that lead to on-topic pages which the crawl has not reached."""

from collections import Counter
from collections.abc import Container

import numpy as np
from scipy import sparse

from ....crawler.address_guard import names_private_address
from ....crawler.frontier.scope import Scope
from ....features.corpus import Corpus
from ....models.topics.new_seeds import CrawlEdge, NewSeed, address_worth, choose_seeds
from ....store.queries import SQL
from ....store.urls import host_of, site_of
from ....store.user_files.forgotten import read_forgotten
from ....store.wording import counted
from ...context import RunContext

MAX_SEED_SUGGESTIONS = 50
_MAX_ADDRESSES = 20_000


def suggest_seeds(run: RunContext, corpus: Corpus, is_clean: np.ndarray, spam_hosts: set[str]) -> None:
    """Reads tonight's verdicts from page_topics. `is_clean` marks the pages that are original and no spam."""
    links, chances = corpus.links, run.db.mapping(SQL["on_topic_chances"])
    outward = (links.target >= len(corpus)) & ~links.hidden
    ends = links.source[outward], links.target[outward]
    outside = sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), (len(corpus), len(links.urls)))
    worth = address_worth(outside, np.array([chances.get(url, 0) for url in corpus.urls], np.float32) * is_clean)
    columns = _open_addresses(run, links.urls, worth, spam_hosts)
    if not len(columns):
        return
    urls, outside = [links.urls[column] for column in columns], outside[:, columns]
    seeds, refused = set(run.db.column(SQL["seed_urls"])), read_forgotten(run.project.refused_seeds)
    edge = CrawlEdge(
        corpus.adjacency if run.settings.crawl.hops > 1 else sparse.csr_array(corpus.adjacency.shape, dtype=np.float32),
        outside @ sparse.diags_array(_is_followed(run, urls, seeds)),
        worth[columns],
        _new_hosts(urls, {*corpus.hosts, *map(host_of, seeds)}, refused),
    )
    is_free = np.array([url not in seeds and url not in refused for url in corpus.urls])
    chosen = choose_seeds(edge, np.flatnonzero(is_clean & is_free & (corpus.hops != 0)), MAX_SEED_SUGGESTIONS)

    rows, linking, topics = [], sparse.csc_array(outside), run.db.mapping(SQL["page_topic_names"])
    for seed in chosen:
        url = (corpus.urls if seed.is_page else urls)[seed.number]
        sources = np.unique(linking[:, np.append(seed.linked, seed.further)].indices)
        votes = Counter(topics.get(corpus.urls[row]) for row in sources[is_clean[sources]])
        topic = max(filter(None, votes), key=votes.__getitem__, default=None)
        reason, score = _reason(seed, votes[topic], topic), seed.gain / chosen[0].gain
        rows.append({"url": url, "host": host_of(url), "topic": topic, "score": score, "reason": reason})
    run.db.write("seed_suggestions", rows)
    if rows:
        run.remind(f"{counted(len(rows), 'new seed')} to consider in `review`; the best is {rows[0]['url']}", "seeds")


def _open_addresses(run: RunContext, urls: list[str], worth: np.ndarray, spam_hosts: set[str]) -> np.ndarray:
    """The most promising addresses that have not been tried, and that a crawl would be allowed to fetch."""
    settings, forgotten = run.settings.crawl, read_forgotten(run.project.forgotten)
    scope = Scope(settings.allow_domains, settings.deny_domains, settings.deny_urls, forgotten, settings.documents)
    tried = set(run.db.column(SQL["tried_addresses"]))

    def is_open(url: str) -> bool:
        host = host_of(url)
        is_barred = url in tried or url in forgotten or host.removeprefix("www.") in spam_hosts
        return not (is_barred or scope.host_refusal(host) or scope.url_refusal(url))

    best = np.argsort(-worth, kind="stable")[: min(np.count_nonzero(worth), _MAX_ADDRESSES)]
    return np.array([column for column in best if is_open(urls[column])], int)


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
