"""The stored pages as a WARC 1.1 archive."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from http.client import responses
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from ...crawler.origin_files import ROBOTS_PATH, TDMREP_PATH
from ...store.errors import UserError
from ...store.page_store import unpack
from ...store.project import ProjectFolder
from ...store.wording import counted
from ..querying import run_query
from .files import exporting

# Results of format 1 lack the columns of the empty table.
_COPIES = """
    SELECT
        coalesce(source_body_id, body_id) AS body, url, timezone('UTC', fetched_at), content_type, etag, last_modified,
        concat_ws(', ', if(noindex, 'noindex', NULL), if(noai, 'noai', NULL)),
        tdm_reservation::INTEGER::VARCHAR,
        '<' || canonical_url || '>; rel="canonical"'
    FROM (
        FROM internal.tracked UNION ALL BY NAME
        SELECT false AS noai, false AS tdm_reservation, '' AS canonical_url, 0 AS source_body_id WHERE false
    ) SEMI JOIN chosen USING (url) ORDER BY body, url
"""
_HEADERS = ("Content-Type", "ETag", "Last-Modified", "X-Robots-Tag", "TDM-Reservation", "Link")
_ORIGIN_FILES = """
    SELECT origin, robots_txt, tdmrep, (SELECT timezone('UTC', max(started_at)) FROM runs WHERE source <> 'stored')
    FROM internal.origins WHERE origin IN (SELECT regexp_extract(url, '^https?://[^/]+') FROM chosen) ORDER BY origin
"""
_REDIRECTS = """
    SELECT url, final_url, http_status, (SELECT timezone('UTC', max(started_at)) FROM runs WHERE source <> 'stored')
    FROM fetches
    WHERE outcome = 'redirect' AND NOT alias AND final_url IN (FROM chosen) AND url NOT IN (SELECT url FROM pages)
    ORDER BY url
"""
_NO_PART_OF_A_HEADER = re.compile(r"[^ -~]+")


def write(project: ProjectFolder, connection: DuckDBPyConnection, path: Path) -> str:
    """Bodies are the bytes that were served, unpacked. Of the headers, only those that the store keeps come back."""
    copies = connection.sql(_COPIES).to_arrow_table()
    with exporting(project, path) as scratch, scratch.open("wb") as file:
        writer = WARCWriter(file, gzip=path.name.lower().endswith(".gz"), warc_version="1.1")
        about = {"software": f"crawl-classify/{version('crawl-classify')}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(_NO_PART_OF_A_HEADER.sub("_", path.name), about))
        for (_, url, fetched_at, *values), body in _with_bodies(project, copies):
            _respond(writer, url, fetched_at, 200, dict(zip(_HEADERS, values, strict=True)), body)
        has_origins = connection.execute("SELECT version > 1 FROM internal.format").fetchall()[0][0]
        for origin, robots_txt, tdmrep, moment in run_query(connection, _ORIGIN_FILES).rows() if has_origins else ():
            for where, kind, text in (
                (ROBOTS_PATH, "text/plain", robots_txt),
                (TDMREP_PATH, "application/json", tdmrep),
            ):
                if text:
                    _respond(writer, origin + where, moment, 200, {"Content-Type": kind}, text.encode())
        for url, final_url, status, moment in run_query(connection, _REDIRECTS).rows():
            _respond(writer, url, moment, status if status in range(301, 309) else 302, {"Location": final_url}, b"")
    return counted(len(copies), "page")


def _respond(
    writer: WARCWriter, url: str, moment: datetime, status: int, headers: dict[str, str | None], body: bytes
) -> None:
    fields = [(name, _NO_PART_OF_A_HEADER.sub(" ", value)) for name, value in headers.items() if value]
    http = StatusAndHeaders(f"{status} {responses[status]}", [*fields, ("Content-Length", str(len(body)))], "HTTP/1.1")
    dated = {"WARC-Date": f"{moment.isoformat(timespec='seconds')}Z"}
    writer.write_record(
        writer.create_warc_record(
            url, "response", io.BytesIO(body), len(body), warc_headers_dict=dated, http_headers=http
        )
    )


def _with_bodies(project: ProjectFolder, copies: pa.Table) -> Iterator[tuple[list[Any], bytes]]:
    """Each row of `copies`, which are sorted by `body`, with that body. They come in the order of the store."""
    body_ids, is_missing = copies["body"].to_numpy(), np.ones(len(copies), bool)
    for stored in _stored_bodies(project):
        start, end = (np.searchsorted(body_ids, stored["body_id"], side) for side in ("left", "right"))
        for row in range(start, end):
            if is_missing[row]:
                is_missing[row] = False
                yield [column[row].as_py() for column in copies.columns], unpack(stored["zstd"], stored["size"])
    if missing := int(is_missing.sum()):
        raise UserError(
            f"{project.page_store} lacks {counted(missing, 'page')} of the results. If a run is at work, "
            "export again when it has ended; otherwise the next run fetches them again."
        )


def _stored_bodies(project: ProjectFolder) -> Iterator[dict[str, Any]]:
    """Reads the files directly, since `KeyedTable` deletes partial files and so needs the project's lock."""
    with ExitStack() as stack:
        try:  # An open file stays readable, should a run prune it meanwhile.
            paths = sorted((project.page_store / "bodies").glob("*.parquet"))
            files = [stack.enter_context(pq.ParquetFile(path)) for path in paths]
        except FileNotFoundError:
            files = []
        for file in files:
            for batch in file.iter_batches(256):
                yield from batch.to_pylist()
