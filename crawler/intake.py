"""Turns a shard's responses into rows for the store."""

import re
from array import array
from dataclasses import replace
from functools import lru_cache
from typing import Any
from zlib import crc32

import pyarrow as pa

from ..features.html_scan import MARK_HIDDEN, MARK_NOFOLLOW
from ..features.parse import MAX_NESTING, Record, TooDeepError, decode, parse
from ..features.urls import normalise
from ..store import shelves
from ..store.ids import id_of, links_id
from .contract import Copy, Fetch, Lease, ParseShard, Response, ShardResult, may_be_html, parser_id
from .outcomes import Outcome

_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|[a-z][a-z0-9]*[\s>])", re.I
)
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-")


def parse_shard(shard: ParseShard) -> ShardResult:
    intake = Intake(shard.ignored_selectors)
    return intake.result([intake.take(response) for response in shard.responses])


class Intake:
    def __init__(self, ignored_selectors: tuple[str, ...]) -> None:
        self._ignored_selectors = ignored_selectors
        self._parser_id = parser_id(ignored_selectors)
        self._bodies: dict[int, tuple[bytes, int]] = {}
        self._records: dict[int, Record] = {}
        self._links: list[tuple[Any, ...]] = []

    def take(self, response: Response, known: Copy | None = None) -> Fetch:
        url, body, content_type = response.url, response.body, response.content_type
        fetch = Fetch(url, Outcome.OK, response.http_status, size=len(body))
        if not may_be_html(content_type) or not (content_type or _LOOKS_LIKE_HTML.match(body)):
            return replace(fetch, outcome=Outcome.NOT_HTML, detail=content_type)
        body_id = id_of(body)
        if known and (known.body_id, known.content_type, known.parser_id) == (body_id, content_type, self._parser_id):
            record_id, quality = known.record_id, known.quality
        else:
            encoding, html = decode(body, content_type)
            record_id = id_of(f"{body_id} {encoding} {self._parser_id}".encode())
            if (record := self._records.get(record_id)) is None:
                try:
                    record = self._records[record_id] = parse(html, self._ignored_selectors)
                except TooDeepError:
                    return replace(fetch, outcome=Outcome.MAX_NESTING, detail=f"over {MAX_NESTING:,} nested elements")
                self._bodies[body_id] = (shelves.pack(body), len(body))
            self._links.append((links_id(url, record_id), *_resolved_links(record, url)))
            quality = record.quality
        fetch.copy = Copy(
            record_id,
            body_id,
            self._parser_id,
            content_type,
            response.etag,
            response.last_modified,
            _forbids_indexing(response.robots_tag),
            quality,
            response.fetched_at,
        )
        return fetch

    def result(self, fetches: list[Fetch], leases: list[Lease] | None = None) -> ShardResult:
        records = self._records.values()
        made = {"record_id": list(self._records), "block_hashes": [_block_hashes(record.text) for record in records]}
        columns = [
            made[name] if name in made else [getattr(record, name) for record in records]
            for name in shelves.RECORDS.names
        ]
        return ShardResult(
            fetches,
            _table([(key, *body) for key, body in self._bodies.items()], shelves.BODIES),
            pa.table(columns, schema=shelves.RECORDS),
            _table(self._links, shelves.LINKS),
            leases or [],
        )


def _table(rows: list[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def _block_hashes(text: str) -> bytes:
    return array("I", map(crc32, text.encode().split(b"\n"))).tobytes() if text else b""


def _resolved_links(record: Record, url: str) -> tuple[list[Any], ...]:
    """Each target once. It is hidden, or nofollow, only if every link to it is."""
    base = (record.base_href and normalise(record.base_href, url)) or url
    folder = base[: base.partition("?")[0].rindex("/") + 1]
    anchors: dict[str, str] = {}
    marks: dict[str, int] = {}
    for href, anchor, mark in zip(record.links.hrefs, record.links.anchors, record.links.marks, strict=True):
        # Most links mean the same from every page of a folder, which makes them worth remembering.
        href = href.partition("#")[0]
        target = _in_folder(href, folder) if href[:1] > " " and href[0] != "?" else _in_folder(href or base, base)
        if target in marks:
            anchors[target], marks[target] = anchors[target] or anchor, marks[target] & mark
        elif target and target != url:
            anchors[target], marks[target] = anchor, mark
    flags = ([mark & bit > 0 for mark in marks.values()] for bit in (MARK_NOFOLLOW, MARK_HIDDEN))
    return list(anchors), list(anchors.values()), *flags


_in_folder = lru_cache(maxsize=1 << 16)(normalise)


def _forbids_indexing(robots_tag: str) -> bool:
    """X-Robots-Tag, one header a line. A line may begin with the name of the crawler that it is meant for."""
    for line in robots_tag.lower().splitlines():
        agent, colon, rules = line.partition(":")
        if not colon or "," in agent or agent.strip().startswith(_DIRECTIVES_WITH_VALUES):
            agent, rules = "crawl-classify", line
        if agent.strip() == "crawl-classify" and {"noindex", "none"} & set(re.split(r"[\s,]+", rules)):
            return True
    return False
