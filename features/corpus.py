"""A run's pages, as every analysis sees them. A few numbers of each are in memory, and texts come in batches."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from sys import intern
from zlib import crc32

import numpy as np
import pyarrow as pa
from scipy import sparse

from ..models.common.parallel import BatchRunner
from ..store.ids import ids_of, links_id
from ..store.page_store import PageStore
from ..store.urls import host_of, normalise, site_of
from .documents.quality import OK
from .duplicates import MIN_WORDS, originals
from .encoder import PAGE_COLUMNS, Encoder
from .link_table import LinkTable
from .link_updates import LinkingPages
from .main_texts import MainTexts, PageKeys
from .page_batch import COLUMNS, PageBatch, slices
from .page_entry import PageEntry
from .site_templates import scan_records
from .template import without_template
from .text.tokens import Counts, count_words
from .text.word_languages import page_languages

_SAMPLE_WORDS_A_PAGE = 1_000


class Corpus:
    """Every list and array has one element for each page, in the order of their addresses. A row is a place in them."""

    def __init__(
        self,
        pages: Sequence[PageEntry],
        page_store: PageStore,
        redirects: Mapping[str, str],
        encoder: Encoder | None = None,
        runner: BatchRunner | None = None,
    ) -> None:
        self._pages, self._page_store = pages, page_store
        self.encoder, self.runner = encoder, runner or BatchRunner()
        self.record_ids = np.array([page.record_id for page in pages], np.int64)
        self.redirects = redirects
        """From an address that redirects to where that ends."""
        self.urls = [page.url for page in pages]
        self.index = {url: number for number, url in enumerate(self.urls)}
        self.hosts = [intern(host_of(url)) for url in self.urls]
        sites = {host: site_of(host) for host in set(self.hosts)}
        self.sites = [sites[host] for host in self.hosts]
        self.hops = np.array([-1 if page.hop is None else page.hop for page in pages], np.int32)
        """0 for a seed, and -1 for a page of an archive."""
        self.is_ok = np.array([page.quality == OK for page in pages], bool)
        """Not a login or consent page, an error or an empty page."""

    def __len__(self) -> int:
        return len(self.urls)

    def with_pages(self, pages: Sequence[PageEntry]) -> "Corpus":
        """A corpus of other pages, whose main text is found with this corpus's templates."""
        other = Corpus(pages, self._page_store, self.redirects, self.encoder, self.runner)
        other.texts.template = self.texts.template
        return other

    def fields(self, *names: str, pages: np.ndarray | None = None) -> pa.Table:
        """Columns of store.page_store.RECORDS. Each call reads them from disk."""
        ids = self.record_ids if pages is None else self.record_ids[pages]
        return self._page_store.records.take(ids, names)

    def records(self, rows: np.ndarray, names: Sequence[str]) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """Like `fields`, but gives some of the rows and their records at a time, in no order."""
        return scan_records(self._page_store, self.record_ids, rows, names)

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
    def url_ids(self) -> np.ndarray:
        """Of each page's address. Samples are drawn by them."""
        return ids_of(self.urls)

    @cached_property
    def page_ids(self) -> np.ndarray:
        """Of each page's address and record."""
        return np.fromiter(map(links_id, self.urls, self.record_ids.tolist()), np.int64, len(self))

    @cached_property
    def texts(self) -> MainTexts:
        return MainTexts(
            PageKeys(self.hosts, self.record_ids, self.url_ids, self.page_ids), self._page_store, self.runner
        )

    @property
    def text_keys(self) -> np.ndarray:
        """A number that changes when a page's address, record or main text does."""
        return self.texts.summaries.text_keys

    @property
    def word_totals(self) -> np.ndarray:
        """Of the main text, like the next three."""
        return self.texts.summaries.word_totals

    @property
    def different_words(self) -> np.ndarray:
        return self.texts.summaries.different_words

    @property
    def main_bytes(self) -> np.ndarray:
        return self.texts.summaries.main_bytes

    @property
    def sketches(self) -> np.ndarray:
        """By MinHash."""
        return self.texts.summaries.sketches

    def sample(self, rows: np.ndarray, most: int) -> np.ndarray:
        """In rising order, and fewer than `most` if the pages are very long. Other pages hardly change the draw."""
        drawn = rows[np.argsort(self.url_ids[rows], kind="stable")[:most]]
        words_before = np.cumsum(self.different_words[drawn], dtype=np.int64) - self.different_words[drawn]
        return np.sort(drawn[words_before < most * _SAMPLE_WORDS_A_PAGE])

    def batch(self, rows: np.ndarray, columns: Sequence[str] = COLUMNS) -> PageBatch:
        """These pages, in any order. Only `batches` limits their size, so ask for `main_text` only there."""
        cache, languages, places = self.texts.cached(rows), self.languages[rows], rows.tolist()
        urls, hosts = ([values[place] for place in places] for values in (self.urls, self.hosts))
        words = cache.words(rows).in_languages(languages)
        return PageBatch(rows, urls, hosts, languages, cache.table(rows, columns), words, self.embeddings(rows))

    def batches(self, rows: np.ndarray | None = None, columns: Sequence[str] = COLUMNS) -> Iterator[PageBatch]:
        """All pages, or these, in batches of a bounded size. None is empty."""
        rows = np.arange(len(self)) if rows is None else rows
        self.prepare(rows)
        return (self.batch(rows[part], columns) for part in slices(self.main_bytes[rows]))

    def tables(self, rows: np.ndarray, columns: Sequence[str]) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """Only the `rows` and the `table` of each of `batches`."""
        cache = self.texts.cached(rows)
        return ((rows[part], cache.table(rows[part], columns)) for part in slices(self.main_bytes[rows]))

    def embeddings(self, rows: np.ndarray) -> np.ndarray | None:
        """A unit row for each of the pages, if there is an encoder."""
        return self.encoder and self.encoder.encode_pages(table for _, table in self.tables(rows, PAGE_COLUMNS))

    def prepare(self, rows: np.ndarray) -> None:
        """Reads those of the pages that are not yet read tonight. One call for many is cheaper than many calls."""
        self.texts.cached(rows)

    @cached_property
    def title_words(self) -> Counts:
        """Without the words that most titles of a host share."""
        titles = count_words(self.title)
        return Counts(sparse.csr_matrix(without_template(titles.matrix, self.hosts)), titles.words, self.languages)

    @cached_property
    def preferred_first(self) -> np.ndarray:
        """The pages that can be duplicates, in the order in which they would rather be the original."""
        # The original may be indexed, does not name another page as canonical, is so named by another, was seen first,
        # is nearest a seed, is linked most and has the shortest address.
        named = np.array(
            [self.index.get(self.redirects.get(url, url), -1) if url else -1 for url in self.canonical_urls]
        )
        names_other = (named >= 0) & (named != np.arange(len(self)))
        is_named = np.isin(np.arange(len(self)), named[names_other])
        first_seen = np.array([page.first_seen.timestamp() for page in self._pages])
        linked = self.links.in_degrees
        lengths = np.array(list(map(len, self.urls)))
        order = np.lexsort((lengths, -linked, self.hops, first_seen, ~is_named, names_other, self.noindex))
        has_words = self.is_ok & (self.word_totals > 0) & ~self.texts.summaries.is_boilerplate
        return order[has_words[order]]

    @cached_property
    def duplicate_of(self) -> np.ndarray:
        """The page that each one repeats, or -1."""
        # A few words, such as "Loading", show too little: the titles must be the same as well.
        sketches, short = self.sketches.copy(), np.flatnonzero(self.word_totals < MIN_WORDS)
        titles = np.array([crc32(title.encode()) for title in self.title.take(short).to_pylist()], np.uint32)
        sketches.view(np.uint32)[short] ^= titles[:, None]
        return originals(sketches, self.preferred_first)

    @property
    def is_original(self) -> np.ndarray:
        """The pages with content of their own: no login page, error or duplicate."""
        return self.is_ok & (self.duplicate_of < 0)

    @property
    def linking_pages(self) -> LinkingPages:
        return LinkingPages(self.urls, self.url_ids, self.page_ids, self.index, self.redirects, self._page_store.links)

    @cached_property
    def links(self) -> LinkTable:
        """In memory. The stage `features` sets it to the table in tonight's results instead."""
        return LinkTable(self.linking_pages)

    @property
    def adjacency(self) -> sparse.csr_array:
        """(pages, pages): 1 where the row links to the column. Do not change it in place."""
        starts, targets, _ = self.links.between_pages
        return sparse.csr_array((np.ones(len(targets), np.float32), targets, starts), (len(self), len(self)))
