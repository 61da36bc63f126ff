"""The pages that a focused crawl has read, tonight's and stored ones, and how relevant each is."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from ....features.documents.quality import OK
from ....features.focus.evidence import LinkEvidence, link_evidence
from ....features.focus.seen_web import SeenWeb
from ....features.text.language import detect_language
from ....models.focus.described import described_relevance
from ....models.focus.relevance import REFUSED, UNKNOWN, Relevance, page_relevance
from ....store.ids import links_id
from ....store.page_store import PageStore
from ....store.urls import host_of
from ...contract import PageSnapshot
from .guidance import Guidance, loose
from .spam_screen import SpamScreen

_NEUTRAL_RELEVANCE = 0.5
"""The relevance of a sitemap or a feed, and the least that a seed has."""


class FocusPages:
    """Every list has one element for each page of `web`."""

    def __init__(self, guidance: Guidance, page_store: PageStore, spam: SpamScreen, seeds: Sequence[str]) -> None:
        self.web = SeenWeb()
        self._guidance, self._page_store, self._spam = guidance, page_store, spam
        self._records: dict[str, int] = {}
        self._first_with_text: dict[int, str] = {}
        self._is_empty_or_copy: list[bool] = []
        self._is_list: list[bool] = []
        self._host_numbers: dict[str, int] = {}
        self._hosts: list[int] = []
        self._labels: dict[str, int] = {}
        self._seeds = seeds
        texts = list(guidance.descriptions.values())
        self._descriptions = self.web.terms_of(texts, detect_language(" ".join(texts)) or "en") if texts else None

    def add(self, copies: Mapping[str, PageSnapshot], listed: Mapping[str, Sequence[str]]) -> None:
        """Reads the copies that are new. `listed` gives what some lead to besides their links."""
        urls = [url for url, copy in copies.items() if self._records.get(url) != copy.record_id]
        if not urls:
            return
        ids = [copies[url].record_id for url in urls]
        self._records.update(zip(urls, ids, strict=True))
        texts = self._page_store.records.take(ids, ["title", "text", "language", "block_hashes"])
        links = self._page_store.links.take(list(map(links_id, urls, ids)), ["targets", "anchors", "hidden"])
        if any(listed.get(url) for url in urls):
            rows = [_with_links(row, listed.get(url, ())) for url, row in zip(urls, links.to_pylist(), strict=True)]
            links = pa.Table.from_pylist(rows, links.schema)
        for url, blocks in zip(urls, texts["block_hashes"].to_pylist(), strict=True):
            is_copy = self._first_with_text.setdefault(hash(blocks), url) != url
            self._is_empty_or_copy.append(is_copy or copies[url].quality != OK)
        self._add(urls, texts, links, is_list=False)

    def add_lists(self, entries: Mapping[str, Sequence[str]]) -> None:
        """Sitemaps and feeds, as pages with no text."""
        if keys := [key for key, urls in entries.items() if urls and key not in self._records]:
            self._records.update(dict.fromkeys(keys, 0))
            self._is_empty_or_copy += [False] * len(keys)
            blank, none = pa.array([""] * len(keys), pa.large_string()), {"targets": [], "anchors": [], "hidden": []}
            links = pa.Table.from_pylist([_with_links(none, entries[key]) for key in keys])
            self._add(
                keys,
                pa.table({"title": blank, "text": blank, "language": pa.nulls(len(keys), pa.string())}),
                links,
                is_list=True,
            )

    def add_answers(self, ends: Mapping[str, str]) -> None:
        """From each address that gave no page of its own to where its redirects end."""
        self.web.add_answers(list(ends), list(ends.values()))
        self._note_labels(list(ends))

    def assess(self) -> tuple[Relevance, LinkEvidence]:
        web, labels = self.web, np.full(len(self._hosts), UNKNOWN)
        pages = web.page_of[web.numbers(list(self._labels))]
        labels[pages[pages >= 0]] = np.array(list(self._labels.values()), int)[pages >= 0]
        is_seed, is_spam = self._among(self._seeds), self._is_spam()
        is_worthless = is_spam | np.array(self._is_empty_or_copy, bool)
        if not (labels >= 0).any() and self._descriptions is None:
            labels[is_seed & ~is_worthless & (labels == UNKNOWN)] = 0
        labels[is_spam] = UNKNOWN
        if self._descriptions is None or not len(labels):
            found = page_relevance(web.page_terms, labels)
        else:
            topics = np.array(self._guidance.numbers_of(self._guidance.descriptions))
            found = described_relevance(web.page_terms, labels, ~is_worthless, self._descriptions, topics)
        chance = np.where(is_worthless & (labels < 0), 0, found.chance)
        is_list = np.array(self._is_list, bool)
        chance[is_list] = _NEUTRAL_RELEVANCE
        chance[is_seed] = np.maximum(chance[is_seed], _NEUTRAL_RELEVANCE * (labels[is_seed] != REFUSED))
        found = found._replace(chance=chance, is_on_topic=found.is_on_topic & ~is_worthless & ~is_list)
        return found, link_evidence(web, chance, ~is_spam, found.word_weights)

    def _add(self, urls: list[str], texts: pa.Table, links: pa.Table, is_list: bool) -> None:
        columns = {name: table[name] for table in (texts, links) for name in table.column_names}
        self.web.add_pages(pa.table({"url": urls, **columns}))
        self._is_list += [is_list] * len(urls)
        self._hosts += [self._host_numbers.setdefault(host_of(url), len(self._host_numbers)) for url in urls]
        self._note_labels([] if is_list else urls)

    def _note_labels(self, urls: list[str]) -> None:
        numbers = self._guidance.topic_numbers
        self._labels |= {url: numbers[key] for url in urls if (key := loose(url)) in numbers}

    def _among(self, urls: Sequence[str]) -> np.ndarray:
        addresses = self.web.numbers(urls)
        return np.isin(np.arange(len(self._hosts)), self.web.page_of[addresses])

    def _is_spam(self) -> np.ndarray:
        by_host = np.array([self._spam.is_spam_host(host) for host in self._host_numbers], bool)[self._hosts]
        return by_host | self._among(sorted(self._spam.pages & self._records.keys()))


def _with_links(row: dict[str, list], urls: Sequence[str]) -> dict[str, list]:
    known = set(row["targets"])
    new = [url for url in urls if url not in known]
    more = {"targets": new, "anchors": [""] * len(new), "hidden": [False] * len(new)}
    return {name: values + more[name] for name, values in row.items()}
