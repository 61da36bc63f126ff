"""What a crawl found, as columns. It takes the place of the crawl's own objects, of which each page has several."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ...store.columns import table_of
from ..contract import PageSnapshot
from .tracking import Finding
from .update import Update

REBUILT = 0
"""In place of a parser's id, for a copy that was made from the results since its body is missing from the store."""

_URL = pa.large_string()
_HOPS = pa.schema({"url": _URL, "hop": pa.int32()})
_EVENTS = pa.schema({"url": _URL, "change": pa.string()})
_COPIES = pa.schema(
    {
        "url": _URL,
        "old_record_id": pa.int64(),
        "new_record_id": pa.int64(),  # The old one again, if the page is not among tonight's.
        "differs": pa.bool_(),
        "is_rebuilt": pa.bool_(),  # The old copy is.
        "is_vandalised": pa.bool_(),
        "next_version": pa.int32(),
        "diverted_to": pa.string(),  # It has begun to redirect to another site,
        "is_restored": pa.bool_(),  # or it has stopped.
    }
)


@dataclass(frozen=True)
class CrawlLog:
    hops: pa.Table
    """Tonight's pages."""
    has_new_parser: bool
    """The stored pages were last read by another parser, or with other ignored selectors."""
    events: pa.Table = field(default_factory=_EVENTS.empty_table)
    """The pages that are new, gone or out_of_reach."""
    copies: pa.Table = field(default_factory=_COPIES.empty_table)
    """The pages that have a copy from an earlier night, with the records to compare."""
    rerendered: frozenset[str] = frozenset()
    """The pages whose two copies differ by how they were rendered."""
    renamed: dict[str, str] = field(default_factory=dict)
    """From old to new, the pages whose history has moved with them."""
    had_pages: bool = True
    """False for a project's first crawl."""
    downloaded_bytes: int = 0

    @classmethod
    def of(cls, update: Update) -> "CrawlLog":
        tracker = update.tracker
        return cls(
            table_of(update.hops.items(), _HOPS),
            tracker.has_new_parser,
            table_of(update.events.items(), _EVENTS),
            table_of(_copies(update), _COPIES),
            frozenset(tracker.sources),
            tracker.renamed,
            bool(tracker.before),
            update.downloaded_bytes,
        )


def _copies(update: Update) -> Iterator[tuple[Any, ...]]:
    tracker = update.tracker
    for url, was in tracker.before.items():
        if not (old := was.copy):
            continue
        page = update.tracked[url] if url in update.hops else was
        if (new := page.copy or old) is not old:
            old, new = tracker.sources.get(url, (old, new))
        yield (
            url,
            old.record_id,
            new.record_id,
            _differ(old, new),
            old.parser_id == REBUILT,
            tracker.findings.get(url) == Finding.VANDALISED,
            was.version + 1,
            tracker.diverted.get(url),
            bool(was.hijacked_to and not page.hijacked_to),
        )


def _differ(old: PageSnapshot, new: PageSnapshot) -> bool:
    return old.record_id != new.record_id and not (old.parser_id == REBUILT and old.body_id == new.body_id)
