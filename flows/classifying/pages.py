"""Turns documents and addresses into parsed pages, a batch at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...crawler.contract import Fetch, ParseShard, Response, ShardResult
from ...crawler.sources.seed import Seed
from ...crawler.workers.local import Workers
from ...features.documents.formats import formats
from ...features.page_entry import NO_ADDRESS, PageEntry
from ...report.wording import as_sentence, outcome_in_words
from ...store.batching import batched
from ..context import RunContext
from .sources import Document, Unreadable

if TYPE_CHECKING:
    from .fetching import Fetcher

_BATCH_PAGES, _BATCH_BYTES = 1_500, 64 << 20
_SHARD_PAGES, _SHARD_BYTES = 125, 2 << 20

Given = Document | Seed | Unreadable


class Batch(NamedTuple):
    given: list[Given]
    shards: list[Future[ShardResult]]
    """The workers are parsing its documents."""


class ParsedPage(NamedTuple):
    source: str
    entry: PageEntry
    body_id: int


def submitted(given: Iterable[Given], workers: Workers, ignored_selectors: tuple[str, ...]) -> Iterator[Batch]:
    """Cuts what is given into batches, and sends each batch's documents to the workers."""
    now, kinds = datetime.now(UTC), tuple(formats())
    for items in batched(given, _BATCH_PAGES, _BATCH_BYTES, _size):
        documents = (item for item in items if isinstance(item, Document))
        responses = (Response(page.url or NO_ADDRESS, page.body, now, page.content_type) for page in documents)
        parts = batched(responses, _SHARD_PAGES, _SHARD_BYTES, _size)
        yield Batch(items, [workers.submit(ParseShard(part, ignored_selectors, kinds)) for part in parts])


def _size(item: object) -> int:
    return len(getattr(item, "body", b""))


class PageLoader:
    def __init__(self, run: RunContext, scratch: Path) -> None:
        self._run, self._scratch = run, scratch

    def pages_of(self, batch: Batch) -> list[ParsedPage | Unreadable]:
        """Waits for its documents, and fetches its addresses. The pages are then in the context's page store."""
        results = [shard.result() for shard in batch.shards]
        for result in results:
            self._run.page_store.records.add(result.records)
            self._run.page_store.links.add(result.links)
        parsed = (fetch for result in results for fetch in result.fetches)
        seeds = [item for item in batch.given if isinstance(item, Seed)]
        fetched = self._fetcher.fetch(seeds) if seeds else {}

        def page_of(item: Given) -> ParsedPage | Unreadable:
            if isinstance(item, Seed):
                return self._page(item.given, fetched[item.url or ""])
            return self._page(item.source, next(parsed)) if isinstance(item, Document) else item

        return list(map(page_of, batch.given))

    @cached_property
    def _fetcher(self) -> "Fetcher":
        from .fetching import Fetcher  # Files need none of the crawler.

        return Fetcher(self._run, self._scratch)

    def _page(self, source: str, fetch: Fetch) -> ParsedPage | Unreadable:
        if copy := fetch.copy:
            entry = PageEntry(fetch.url, copy.record_id, None, copy.quality, copy.noindex, self._run.started_at)
            return ParsedPage(source, entry, copy.body_id)
        return Unreadable(source, as_sentence(outcome_in_words(fetch.outcome, fetch.http_status)))
