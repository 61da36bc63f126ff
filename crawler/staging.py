"""Saves tonight's fetches as they come, so that an interrupted run can resume."""

import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..store.files import replacing
from ..store.ids import links_id
from ..store.keyed_table import new_segment
from ..store.page_store import PageStore
from .contract import Fetch, PageSnapshot, ShardResult
from .outcomes import NO_TEXT, Outcome

RESUME_WITHIN = timedelta(hours=36)
_FETCH_FIELDS = ("url", "outcome", "http_status", "detail", "location", "size", "document")
COPY_FIELDS = tuple(field.name for field in fields(PageSnapshot))


def is_stored(url: str, copy: PageSnapshot, page_store: PageStore) -> bool:
    has_record = copy.record_id in page_store.records and links_id(url, copy.record_id) in page_store.links
    return has_record and copy.body_id in page_store.bodies


class Staging:
    """Belongs to the published crawl that it follows: once another is published, it is out of date."""

    def __init__(self, folder: Path, after_run: int, page_store: PageStore) -> None:
        self._folder, self._page_store = folder / str(after_run), page_store
        self._fetches: list[Fetch] = []
        self._started_at = self._saved_at = time.monotonic()

    def resumed(self) -> Iterator[Fetch]:
        for path in sorted(self._folder.glob("*.parquet")):
            if time.time() - path.stat().st_mtime > RESUME_WITHIN.total_seconds():
                continue
            for row in pq.ParquetFile(path).read().to_pylist():
                fetch = Fetch(**{name: row[name] for name in _FETCH_FIELDS if name in row})
                fetch.outcome = Outcome(fetch.outcome)
                if row["record_id"] is not None:
                    fetch.copy = PageSnapshot(**{name: row[name] for name in COPY_FIELDS if name in row})
                if fetch.copy is None or is_stored(fetch.url, fetch.copy, self._page_store):
                    yield fetch

    def add(self, result: ShardResult) -> None:
        self._page_store.add(result.bodies, result.records, result.links)
        self._fetches += filter(_is_final, result.fetches)

    def keep(self, fetches: Iterable[Fetch]) -> None:
        """Replaces what is saved with these answers, failures included."""
        self.discard()
        self._fetches = list(fetches)
        self.save()

    def save_if_due(self) -> None:
        now = time.monotonic()
        if now - self._saved_at >= min(max((now - self._started_at) / 15, 0.5), 60):
            self.save()

    def save(self) -> None:
        self._page_store.flush()  # First, so that no saved fetch points at a page that was not.
        if self._fetches:
            columns = {name: [getattr(fetch, name) for fetch in self._fetches] for name in _FETCH_FIELDS}
            columns |= {name: [getattr(fetch.copy, name, None) for fetch in self._fetches] for name in COPY_FIELDS}
            with replacing(new_segment(self._folder)) as scratch:
                scratch.touch(0o600)  # A seed list may hold secrets.
                pq.write_table(pa.table(columns), scratch)
        self._fetches, self._saved_at = [], time.monotonic()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _is_final(fetch: Fetch) -> bool:
    """Transient failures are tried again. So is a redirect with a token or cookies, which are never stored."""
    if fetch.location:
        return fetch.secret_location == fetch.location and not fetch.cookies
    return fetch.copy is not None or fetch.http_status in (404, 410) or fetch.outcome in NO_TEXT
