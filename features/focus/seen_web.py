"""The pages and links that a focused crawl has read, in the form that its models need."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...models.common.groups import places_within
from ...store.urls import origin_of
from .terms import TermColumns, added, words_around

DESCRIBED_LINKS = 3
"""The words of only so many links to one address are read. The others still count as votes."""
_DESCRIBED_LINKS_A_PAGE = 2_000
FIELDS = ("anchor", "anchor_form", "context", "adjacent", "address", "address_form", "place")


class SeenWeb:
    """Addresses and pages are numbered as they are added, so the same calls give the same arrays."""

    def __init__(self) -> None:
        self.urls: list[str] = []
        self.page_urls: list[str] = []
        self.page_terms = sparse.csr_array((0, 0), dtype=np.float32)
        self.fields = {name: sparse.csr_array((0, 0), dtype=np.float32) for name in FIELDS}
        """For each address, its terms and those of the links to it."""
        self.described = np.zeros(0, np.int64)
        """For each address, how many links have given it terms."""
        self.page_of = np.zeros(0, np.int64)
        """For each address, the page that it gave, or -1."""
        self.is_tried = np.zeros(0, bool)
        self.sources, self.targets = np.zeros(0, np.int64), np.zeros(0, np.int64)
        """The page and the address of each link. A page's links are together, in their order."""
        self._columns = TermColumns()
        self._numbers: dict[str, int] = {}
        self._origin_numbers: dict[str, int] = {}
        self._origins = np.zeros(0, np.int64)

    def numbers(self, urls: Sequence[str]) -> np.ndarray:
        """Adds the addresses that are new."""
        numbers, known = self._numbers, len(self.urls)
        if new := [url for url in dict.fromkeys(urls) if url not in numbers]:
            self.urls += new
            numbers.update(zip(new, range(known, len(self.urls)), strict=True))
            origins = [self._origin_numbers.setdefault(origin_of(url), len(self._origin_numbers)) for url in new]
            self._origins = np.append(self._origins, origins)
            self.page_of = np.pad(self.page_of, (0, len(new)), constant_values=-1)
            self.is_tried, self.described = (np.pad(old, (0, len(new))) for old in (self.is_tried, self.described))
            for name, terms in self._columns.addresses(new).items():
                self.fields[name] = self._stacked(self.fields[name], terms)
        return np.array([numbers[url] for url in urls], np.int64)

    def add_pages(self, pages: pa.Table) -> None:
        """Columns url, title, text, language, targets, anchors and hidden.

        A page replaces an earlier one of its address.
        """
        urls, first = pages["url"].to_pylist(), len(self.page_urls)
        titles, texts, lists = (pages[name].combine_chunks() for name in ("title", "text", "targets"))
        languages = np.array(pages["language"].fill_null("en").to_pylist(), str)
        addresses = self.numbers(urls)
        encoded = lists.flatten().dictionary_encode()
        targets = self.numbers(encoded.dictionary.to_pylist())[np.asarray(encoded.indices)]
        sources = np.asarray(pc.list_parent_indices(lists), np.int64)
        # A hidden link within a site is usually a menu. One that leaves it is usually planted.
        is_hidden = np.asarray(pages["hidden"].combine_chunks().flatten(), bool)
        counted = np.flatnonzero(~is_hidden | (self._origins[targets] == self._origins[addresses][sources]))
        sources, targets = sources[counted], targets[counted]
        self._describe(texts, languages, sources, targets, pages["anchors"].combine_chunks().flatten().take(counted))

        is_current = ~np.isin(self.sources, self.page_of[addresses])
        self.sources = np.concatenate([self.sources[is_current], first + sources])
        self.targets = np.concatenate([self.targets[is_current], targets])
        self.page_of[addresses], self.is_tried[addresses] = first + np.arange(len(urls)), True
        self.page_urls += urls
        self.page_terms = self._stacked(self.page_terms, self._columns.pages(titles, texts, languages))

    def terms_of(self, texts: Sequence[str], language: str) -> sparse.csr_array:
        """Of texts that are no pages, in the columns of `page_terms`."""
        return self._columns.words(texts, np.full(len(texts), language))

    def add_answers(self, urls: Sequence[str], ends: Sequence[str]) -> None:
        """Addresses that gave no page of their own, and where their redirects end."""
        addresses, reached = self.numbers(urls), self.numbers(ends)
        self.page_of[addresses], self.is_tried[addresses] = self.page_of[reached], True

    def _describe(
        self, texts: pa.Array, languages: np.ndarray, sources: np.ndarray, targets: np.ndarray, anchors: pa.Array
    ) -> None:
        links = np.flatnonzero(self.described[targets] < DESCRIBED_LINKS)
        links = links[self.described[targets[links]] + places_within(targets[links]) < DESCRIBED_LINKS]
        links = links[places_within(sources[links]) < _DESCRIBED_LINKS_A_PAGE]
        words = anchors.take(links).fill_null("").to_pylist()
        starts = np.searchsorted(sources[links], np.arange(len(texts) + 1)).tolist()
        around = [
            pair
            for text, (start, end) in zip(texts, pairwise(starts), strict=True)
            if start < end
            for pair in words_around(text.as_py(), words[start:end])
        ]
        self.described += np.bincount(targets[links], minlength=len(self.urls))
        shape = (len(self.urls), len(links))
        by_address = sparse.csr_array((np.ones(len(links), np.float32), (targets[links], np.arange(len(links)))), shape)
        for name, terms in self._columns.links(
            words, [pair[0] for pair in around], [pair[1] for pair in around], languages[sources[links]]
        ).items():
            self.fields[name] = added(self.fields[name], by_address @ terms)

    @staticmethod
    def _stacked(old: sparse.csr_array, new: sparse.csr_array) -> sparse.csr_array:
        old.resize((old.shape[0], new.shape[1]))
        return sparse.csr_array(sparse.vstack([old, new], format="csr"))
