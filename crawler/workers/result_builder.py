"""Turns a shard's responses into rows for the store."""

import asyncio
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ...features.documents.formats import format_of, formats
from ...store import page_store
from ...store.ids import id_of, links_id
from ..contract import Fetch, HostBatch, PageSnapshot, ParseShard, Response, ShardResult, parser_id
from ..outcomes import Outcome
from ..page_headers import with_headers
from .sandbox import Failure, Sandbox

_MAX_PARSED_BYTES = 32 << 20


async def parse_shard(shard: ParseShard, parser: Sandbox) -> ShardResult:
    results = ResultBuilder(shard.ignored_selectors, parser, shard.documents)
    return results.result(await asyncio.gather(*(results.add(one, one.known) for one in shard.responses)))


class ResultBuilder:
    def __init__(self, ignored_selectors: tuple[str, ...], parser: Sandbox, documents: tuple[str, ...]) -> None:
        """`parser` runs crawler/workers/page_parser.py."""
        self._ignored_selectors, self._parser, self._documents = ignored_selectors, parser, documents
        self._parser_id = parser_id(ignored_selectors)
        self._bodies: dict[int, tuple[bytes, int]] = {}
        self._records: dict[int, dict[str, Any]] = {}
        self._links: list[tuple[Any, ...]] = []
        self._parsed_bytes = 0

    @property
    def is_full(self) -> bool:
        """Whether the shard should end, so that its result stays small."""
        return self._parsed_bytes >= _MAX_PARSED_BYTES

    async def add(self, response: Response, known: PageSnapshot | None = None) -> Fetch:
        url, body, content_type = response.url, response.body, response.content_type
        fetch = Fetch(url, Outcome.OK, response.http_status, size=len(body))
        if (name := format_of(body, content_type)) is None or name not in self._documents:
            return replace(fetch, outcome=Outcome.NOT_HTML, detail=content_type)
        body_id = id_of(body)
        if known and (known.body_id, known.content_type, known.parser_id) == (body_id, content_type, self._parser_id):
            record_id, quality = known.record_id, known.quality
        else:
            self._parsed_bytes += len(body)
            parsed = await self._parser.submit(
                url, body, content_type, name, body_id, self._parser_id, self._ignored_selectors
            )
            if isinstance(parsed, Failure):
                return replace(fetch, outcome=parsed.outcome, detail=parsed.detail)
            if isinstance(parsed[0], str):
                return replace(fetch, outcome=Outcome(parsed[0]), detail=parsed[1])
            record, links = parsed
            record_id, quality = record["record_id"], record["quality"]
            if record_id not in self._records:
                self._records[record_id], self._bodies[body_id] = record, (page_store.pack(body), len(body))
            self._links.append((links_id(url, record_id), *links))
        copy = PageSnapshot(
            record_id,
            body_id,
            self._parser_id,
            content_type,
            response.etag,
            response.last_modified,
            noindex=False,
            quality=quality,
            fetched_at=response.fetched_at,
            media_type=formats()[name].media_types[0],
        )
        fetch.copy = with_headers(copy, url, response.headers)
        return fetch

    def record_of(self, copy: PageSnapshot) -> dict[str, Any]:
        """Like `links_of`, for a copy that `add` has parsed."""
        return self._records[copy.record_id]

    def links_of(self, url: str, copy: PageSnapshot) -> list[str]:
        key = links_id(url, copy.record_id)
        return next(row[1] for row in reversed(self._links) if row[0] == key)

    def result(self, fetches: list[Fetch], batches: list[HostBatch] | None = None) -> ShardResult:
        columns = [[record[name] for record in self._records.values()] for name in page_store.RECORDS.names]
        return ShardResult(
            fetches,
            _table([(key, *body) for key, body in self._bodies.items()], page_store.BODIES),
            pa.table(columns, schema=page_store.RECORDS),
            _table(self._links, page_store.LINKS),
            batches or [],
        )


def _table(rows: list[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()
