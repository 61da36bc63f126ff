"""Saves tonight's fetches as they come, so that an interrupted run can resume."""

import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import timedelta
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..store.files import replacing
from ..store.keyed_table import new_segment
from ..store.page_store import PageStore, links_ids
from .contract import Fetch, PageSnapshot, ShardResult
from .outcomes import NO_TEXT, Outcome
from .statuses import MISSING_STATUSES

RESUME_WITHIN = timedelta(hours=36)
_FETCH_FIELDS = ("url", "outcome", "http_status", "detail", "location", "size", "document")
COPY_FIELDS = tuple(field.name for field in fields(PageSnapshot))
_NO_COPY = SimpleNamespace(**dict.fromkeys(COPY_FIELDS))


def copy_columns(copies: Sequence[PageSnapshot | None]) -> dict[str, list[Any]]:
    filled = [copy or _NO_COPY for copy in copies]
    return {name: list(map(attrgetter(name), filled)) for name in COPY_FIELDS}


def are_stored(copies: pa.Table, page_store: PageStore) -> np.ndarray:
    """For rows with `url`, `record_id` and `body_id`: whether the store has the body, the record and the links."""
    record_ids, body_ids = (copies[name].fill_null(0).to_numpy() for name in ("record_id", "body_id"))
    has_links = page_store.links.has(links_ids(copies["url"], record_ids))
    return has_links & page_store.records.has(record_ids) & page_store.bodies.has(body_ids)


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
            rows = pq.ParquetFile(path).read()
            if rows["record_id"].null_count < len(rows):
                rows = rows.filter(are_stored(rows, self._page_store) | rows["record_id"].is_null().to_numpy())
            for row in rows.to_pylist():
                fetch = Fetch(**{name: row[name] for name in _FETCH_FIELDS if name in row})
                fetch.outcome = Outcome(fetch.outcome)
                if row["record_id"] is not None:
                    fetch.copy = PageSnapshot(**{name: row[name] for name in COPY_FIELDS if name in row})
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
            columns |= copy_columns([fetch.copy for fetch in self._fetches])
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
    return fetch.copy is not None or fetch.http_status in MISSING_STATUSES or fetch.outcome in NO_TEXT
