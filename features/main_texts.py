"""Finds the main text of a corpus's pages when it is needed, and keeps it on disk for the rest of the run."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..models.common.parallel import BatchRunner
from ..store.page_store import PageStore
from .page_batch import slices
from .page_reading import FIELDS, StoredPages, read_pages
from .page_summaries import PageSummaries
from .site_templates import SiteTemplates, scan_records
from .template import Template, host_salts
from .text_cache import TextCache

_READ_BYTES = 6 << 20


class PageKeys(NamedTuple):
    """As `Corpus` has them."""

    hosts: Sequence[str]
    record_ids: np.ndarray
    url_ids: np.ndarray
    page_ids: np.ndarray


class Reading(NamedTuple):
    """What a later night needs to tell which pages it must read again."""

    page_ids: np.ndarray
    host_salts: np.ndarray
    template: Template
    summaries: PageSummaries


class MainTexts:
    def __init__(self, pages: PageKeys, page_store: PageStore, runner: BatchRunner) -> None:
        self._pages, self._page_store, self._runner = pages, page_store, runner
        self._salts = host_salts(pages.hosts)
        self._summaries, self._is_summarised = PageSummaries.empty(len(self._salts)), np.zeros(len(self._salts), bool)

    @cached_property
    def template(self) -> Template:
        return self._site_templates().learn(np.arange(len(self._salts)))

    @cached_property
    def summaries(self) -> PageSummaries:
        self.cached(np.flatnonzero(~self._is_summarised))
        return self._summaries

    @property
    def reading(self) -> Reading:
        return Reading(self._pages.page_ids, self._salts, self.template, self.summaries)

    def continue_from(self, earlier: Reading) -> np.ndarray:
        """Takes over what still holds of an earlier night's reading. Returns the rows that must be read again."""
        _, known, earlier_rows = np.intersect1d(self._pages.page_ids, earlier.page_ids, True, return_indices=True)
        came, went = np.delete(self._salts, known), np.delete(earlier.host_salts, earlier_rows)
        on_changed_host = np.isin(self._salts >> 32, np.concatenate([came, went]) >> 32)
        templates = self._site_templates()
        kept = earlier.template.of_hosts(self._salts[~on_changed_host])
        self.template = Template.joined([kept, templates.learn(np.flatnonzero(on_changed_host))])

        self._summaries.put(known, earlier.summaries, earlier_rows)
        self._is_summarised[known] = True
        differences = self.template.differences(earlier.template)
        may_differ = known[np.isin(self._salts[known] >> 32, differences >> 32)]
        self._is_summarised[templates.pages_with(differences, may_differ)] = False
        return np.flatnonzero(~self._is_summarised)

    def cached(self, rows: np.ndarray) -> TextCache:
        """The cache, once it has these pages."""
        for _ in self.read(self._cache.missing(rows), with_markdown=False):
            pass
        return self._cache

    def read(self, rows: np.ndarray, with_markdown: bool) -> Iterator[tuple[np.ndarray, pa.Table | None]]:
        """Finds the pages' texts and summaries. Gives some rows and their `ReadPages.shown` at a time, in no order."""
        for read in self._runner.map(read_pages, self._stored_pages(np.unique(rows), with_markdown)):
            self._cache.add(read.rows, read.table, read.words)
            self._summaries.put(read.rows, read.summaries)
            self._is_summarised[read.rows] = True
            yield read.rows, read.shown

    def _stored_pages(self, rows: np.ndarray, with_markdown: bool) -> Iterator[StoredPages]:
        for pages, records in scan_records(self._page_store, self._pages.record_ids, rows, FIELDS) if len(rows) else ():
            ids = self._pages.page_ids[pages]
            cited = self._page_store.links.take(ids, ["cited"])[0].combine_chunks() if with_markdown else None
            for part in slices(pc.binary_length(records["text"]).to_numpy(), _READ_BYTES):
                own, template = pages[part], self.template.of_hosts(self._salts[pages[part]])
                hosts, own_cited = [self._pages.hosts[int(row)] for row in own], None if cited is None else cited[part]
                yield StoredPages(own, ids[part], hosts, records[part], template, own_cited)

    def _site_templates(self) -> SiteTemplates:
        return SiteTemplates(self._page_store, self._pages.record_ids, self._pages.hosts, self._pages.url_ids)

    @cached_property
    def _cache(self) -> TextCache:
        return TextCache(self._page_store.folder, len(self._salts))
