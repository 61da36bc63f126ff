"""Turns documents and addresses into parsed pages, a batch at a time."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...crawler.contract import Fetch, Response
from ...crawler.outcomes import Outcome
from ...crawler.sources.batching import batched
from ...crawler.sources.seed import Seed
from ...features.documents.formats import formats
from ...features.page_entry import NO_ADDRESS, PageEntry
from ...report.wording import OUTCOMES
from ..context import RunContext
from ..stages.crawl.last_night import parser_for
from .sources import Document, Unreadable

if TYPE_CHECKING:
    from .fetching import Fetcher

_BATCH_PAGES, _BATCH_BYTES = 4_000, 128 << 20


class ParsedPage(NamedTuple):
    source: str
    entry: PageEntry
    body_id: int


class PageLoader:
    def __init__(self, run: RunContext, scratch: Path) -> None:
        self._run, self._scratch = run, scratch
        self._parser = parser_for(run, tuple(formats()))

    def batches(self, given: Iterable[Document | Seed | Unreadable]) -> Iterator[list[ParsedPage | Unreadable]]:
        """In the order given. The pages are in the context's page store."""
        for batch in batched(given, _BATCH_PAGES, _BATCH_BYTES, lambda item: len(getattr(item, "body", b""))):
            documents = [item for item in batch if isinstance(item, Document)]
            parsed = iter(list(self._parser.parse(map(self._response, documents))))
            seeds = [item for item in batch if isinstance(item, Seed)]
            fetched = self._fetcher.fetch(seeds) if seeds else {}
            yield [
                self._page(item.source, next(parsed))
                if isinstance(item, Document)
                else self._page(item.given, fetched[item.url or ""])
                if isinstance(item, Seed)
                else item
                for item in batch
            ]

    @cached_property
    def _fetcher(self) -> "Fetcher":
        from .fetching import Fetcher  # Files need none of the crawler.

        return Fetcher(self._run, self._scratch)

    def _response(self, document: Document) -> Response:
        return Response(document.url or NO_ADDRESS, document.body, self._run.started_at, document.content_type)

    def _page(self, source: str, fetch: Fetch) -> ParsedPage | Unreadable:
        if copy := fetch.copy:
            entry = PageEntry(fetch.url, copy.record_id, None, copy.quality, copy.noindex, self._run.started_at)
            return ParsedPage(source, entry, copy.body_id)
        cause = OUTCOMES.get(fetch.outcome, fetch.outcome)
        status = f" ({fetch.http_status})" if fetch.outcome == Outcome.HTTP_ERROR else ""
        return Unreadable(source, f"{cause[0].upper()}{cause[1:]}{status}.")
