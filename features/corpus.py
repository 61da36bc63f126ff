"""A run's pages, as every analysis sees them. Each part is computed once, when it is first asked for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..store.ids import links_id
from ..store.page_store import PageStore
from ..store.urls import host_of, normalise, site_of
from .documents.quality import OK
from .duplicates import MIN_WORDS, originals, sketches
from .link_table import LinkTable
from .page_entry import PageEntry
from .page_texts import PageTexts
from .template import Blocks, Template, without_template
from .text.tokens import Counts, count_words, map_batches, stack_counts, utf8_buffers
from .text.word_languages import page_languages


class Corpus:
    """Every list and array has one element for each page, in the order of their addresses."""

    def __init__(self, pages: Sequence[PageEntry], page_store: PageStore, redirects: Mapping[str, str]) -> None:
        self._pages, self._page_store = pages, page_store
        self.record_ids = [page.record_id for page in pages]
        self._main_batches: list[tuple[np.ndarray, pa.Array]] = []
        self._context_batches: list[tuple[np.ndarray, pa.Table]] = []
        self._is_boilerplate = np.zeros(len(pages), bool)
        self.redirects = redirects
        """From an address that redirects to where that ends."""
        self.urls = [page.url for page in pages]
        self.index = {url: number for number, url in enumerate(self.urls)}
        self.hosts = [host_of(url) for url in self.urls]
        self.sites = [site_of(host) for host in self.hosts]
        self.hops = np.array([-1 if page.hop is None else page.hop for page in pages], np.int32)
        """0 for a seed, and -1 for a page of an archive."""
        self.is_ok = np.array([page.quality == OK for page in pages], bool)
        """Not a login or consent page, an error or an empty page."""

    def __len__(self) -> int:
        return len(self.urls)

    def with_pages(self, pages: Sequence[PageEntry]) -> "Corpus":
        """A corpus of other pages, whose main text is found with this corpus's templates."""
        other = Corpus(pages, self._page_store, self.redirects)
        other.template = self.template
        return other

    def fields(self, *names: str, pages: np.ndarray | None = None) -> pa.Table:
        """Columns of store.page_store.RECORDS. Each call reads them from disk."""
        ids = self.record_ids if pages is None else [self.record_ids[page] for page in pages]
        return self._page_store.records.take(ids, names)

    def field(self, name: str) -> pa.Array:
        return self.fields(name)[name].combine_chunks()

    @cached_property
    def title(self) -> pa.Array:
        return self.field("title")

    @cached_property
    def languages(self) -> np.ndarray:
        """The ISO 639 code in which each page is read."""
        return page_languages(self.field("language").to_pylist(), self.hosts)

    @cached_property
    def noindex(self) -> np.ndarray:
        by_header = np.array([page.forbidden_by_header for page in self._pages], bool)
        return by_header | self.field("noindex").to_numpy(zero_copy_only=False)

    @cached_property
    def canonical_urls(self) -> list[str | None]:
        """The normalised address that each page names as its original, by a link element or else a Link header."""
        hrefs = zip(self._pages, self.field("canonical_href").to_pylist(), strict=True)
        return [(href and normalise(href, page.url)) or page.canonical_by_header for page, href in hrefs]

    @cached_property
    def template(self) -> Template:
        return Template.learn(Blocks.of(self.field("block_hashes"), self.hosts), self.hosts)

    def texts(self) -> Iterator[tuple[np.ndarray, PageTexts]]:
        """Some pages and their texts at a time, so that no more than that is in memory."""
        pages_of: dict[int, list[int]] = {}
        for page, entry in enumerate(self._pages):
            pages_of.setdefault(entry.record_id, []).append(page)
        batches, context_batches = [], []
        for rows in self._page_store.records.scan(pages_of, PageTexts.FIELDS):
            groups = [pages_of[key] for key in rows[0].to_pylist()]
            pages = np.array(list(chain.from_iterable(groups)))
            if len(pages) > len(groups):
                rows = rows.take(np.repeat(np.arange(len(groups)), list(map(len, groups))))
            texts = PageTexts(rows, [self.hosts[page] for page in pages], self.template)
            batches.append((pages, texts.main_text))
            context_batches.append((pages, texts.context()))
            self._is_boilerplate[pages] = texts.is_boilerplate
            yield pages, texts
        self._main_batches, self._context_batches = batches, context_batches

    def cited(self, pages: np.ndarray) -> pa.Array:
        """For each of the pages, where the links of its main text lead, one a line."""
        keys = [links_id(self.urls[page], self.record_ids[page]) for page in pages]
        return self._page_store.links.take(keys, ["cited"])["cited"].combine_chunks()

    @cached_property
    def main_text(self) -> pa.ChunkedArray:
        """One chunk. Each batch is freed once it is copied, since Arrow's `take` would hold the text three times."""
        batches = self._main_batches or [(pages, texts.main_text) for pages, texts in self.texts()]
        sizes = np.zeros(len(self), np.int64)
        for pages, main in batches:
            sizes[pages] = pc.binary_length(main)
        starts = np.concatenate([[0], np.cumsum(sizes)])
        joined = np.empty(starts[-1], np.uint8)
        while batches:
            pages, main = batches.pop()
            data, offsets = utf8_buffers(main)
            for start, first, last in zip(starts[pages].tolist(), offsets.tolist(), offsets[1:].tolist(), strict=False):
                joined[start : start + last - first] = data[first:last]
            pa.default_memory_pool().release_unused()
        buffers = [None, pa.py_buffer(starts), pa.py_buffer(joined)]
        return pa.chunked_array([pa.Array.from_buffers(pa.large_string(), len(self), buffers)])

    def context(self, pages: np.ndarray) -> pa.Table:
        """`PageTexts.context` of these pages."""
        if not len(self.main_text):  # Finding the main text also fills the batches.
            return pa.table(dict.fromkeys(("side", "opening"), pa.array([], pa.large_string())))
        order, tables = zip(*self._context_batches, strict=True)
        return pa.concat_tables(tables).take(np.argsort(np.concatenate(order))[pages])

    @property
    def words(self) -> Counts:
        """Of the main text."""
        return self._words_and_sketches[0]

    @property
    def sketches(self) -> np.ndarray:
        """MinHash sketches of the main text."""
        return self._words_and_sketches[1]

    @cached_property
    def title_words(self) -> Counts:
        """Without the words that most titles of a host share."""
        titles = count_words(self.title)
        return Counts(sparse.csr_matrix(without_template(titles.matrix, self.hosts)), titles.words, self.languages)

    @cached_property
    def duplicate_of(self) -> np.ndarray:
        """The page that each one repeats, or -1."""
        # The original may be indexed, does not name another page as canonical, is so named by another, was seen first,
        # is nearest a seed, is linked most and has the shortest address.
        named = np.array(
            [self.index.get(self.redirects.get(url, url), -1) if url else -1 for url in self.canonical_urls]
        )
        names_other = (named >= 0) & (named != np.arange(len(self)))
        is_named = np.isin(np.arange(len(self)), named[names_other])
        first_seen = np.array([page.first_seen.timestamp() for page in self._pages])
        linked = np.bincount(self.links.target, minlength=len(self))[: len(self)]
        lengths = np.array(list(map(len, self.urls)))
        order = np.lexsort((lengths, -linked, self.hops, first_seen, ~is_named, names_other, self.noindex))
        has_words = self.is_ok & (np.diff(self.words.matrix.indptr) > 0) & ~self._is_boilerplate
        # A few words, such as "Loading", show too little: the titles must be the same as well.
        sketches, short = self.sketches.copy(), np.flatnonzero(self.words.matrix.sum(axis=1) < MIN_WORDS)
        sketches[short] ^= np.array([crc32(title.encode()) for title in self.title.take(short).to_pylist()], np.uint32)[
            :, None
        ]
        return originals(sketches, order[has_words[order]])

    @property
    def is_original(self) -> np.ndarray:
        """The pages with content of their own: no login page, error or duplicate."""
        return self.is_ok & (self.duplicate_of < 0)

    @cached_property
    def links(self) -> LinkTable:
        return LinkTable.read(self._page_store.links, self._pages, self.redirects)

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """(pages, pages): 1 where the row links to the column."""
        links = self.links
        inside = links.target < len(self)
        ones = np.ones(int(inside.sum()), np.float32)
        return sparse.csr_array((ones, (links.source[inside], links.target[inside])), (len(self), len(self)))

    @cached_property
    def _words_and_sketches(self) -> tuple[Counts, np.ndarray]:
        parts = map_batches(lambda tokens: (tokens.counts(), sketches(tokens)), self.main_text, pairs=False)
        words = stack_counts([counts for counts, _ in parts]).in_languages(self.languages)
        return words, np.concatenate([sketch for _, sketch in parts])
