"""Pages from WARC, ARC and WACZ files, in place of a crawl."""

from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from ...features.documents.formats import may_be_document
from ...store.errors import UserError
from ...store.urls import normalise, origin_of, without_secrets
from ...store.user_files.unpacking import DamagedError
from ..contract import Fetch, PageSnapshot, Response
from ..frontier.graph import resolve_redirects
from ..history.tracking import UrlResult
from ..origin_files import MAX_FILE_BYTES, ROBOTS_PATH, TDMREP_PATH, file_text
from ..outcomes import Outcome
from ..page_headers import page_headers, with_headers
from ..statuses import MISSING_STATUSES, PAGE_STATUSES
from .archive_files import records_of, streams_of
from .bulk_parser import BulkParser

_NEVER = datetime.fromtimestamp(0, UTC)
_CODECS = {"br": "brotli", "zstd": "zstd"}


@dataclass
class Archives:
    """Where a URL was captured more than once, its latest page counts, and a whole page before a truncated one."""

    parser: BulkParser
    max_body_bytes: int
    max_redirects: int
    forgotten: Container[str] = ()
    last_copy_of: Callable[[str], PageSnapshot | None] = lambda url: None
    given: dict[str, str | None] = field(default_factory=dict)
    """From each address that the archive spells in another way, to the normalised one."""
    cut_short: list[Path] = field(default_factory=list)
    _fetches: dict[str, Fetch] = field(default_factory=dict)
    _moments: dict[str, datetime] = field(default_factory=dict)
    """Of the fetches that are a redirect or a "not found"."""
    _parsing: deque[tuple[str | None, bool]] = field(default_factory=deque)
    """For each page that is being parsed, its digest and whether it is truncated."""
    _truncated_bodies: set[int] = field(default_factory=set)
    _truncated: list[Fetch] = field(default_factory=list)
    _revisits: list[tuple[str, datetime, str | None, str | None, dict[str, str]]] = field(default_factory=list)
    _origin_files: dict[str, tuple[datetime, bytes]] = field(default_factory=dict)
    """The latest capture of each robots.txt and tdmrep.json."""

    def read(self, paths: Sequence[Path]) -> dict[str, UrlResult]:
        originals: dict[str | None, PageSnapshot] = {}
        for fetch in self.parser.parse(response for path in paths for response in self._responses(path)):
            digest, is_truncated = self._parsing.popleft()
            if is_truncated and fetch.copy:
                self._truncated_bodies.add(fetch.copy.body_id)
            self._keep_page(fetch)
            if digest and fetch.copy and not (is_truncated and digest in originals):
                originals[digest] = fetch.copy
        self._resolve_revisits(originals)
        whole = {url for url, fetch in self._fetches.items() if fetch.copy}
        for fetch in self._truncated:
            if fetch.url not in whole:
                self._keep_if_latest(replace(fetch, detail="the archive holds only the start of this page"))
        for fetch in list(self._fetches.values()):
            if fetch.location:
                self._fetches.setdefault(fetch.location, Fetch(fetch.location, Outcome.NOT_IN_ARCHIVE))
        url_results = {url: UrlResult(fetch, fetch) for url, fetch in self._fetches.items()}
        resolve_redirects(url_results, self.max_redirects)
        return url_results

    def origin_files(self) -> tuple[dict[str, str], dict[str, bytes]]:
        """The robots.txt and the tdmrep.json of each origin for which the archives hold an answer."""

        def bodies(path: str) -> Iterator[tuple[str, bytes]]:
            for url in self._fetches:
                if url == origin_of(url) + path:
                    end = url
                    for _ in range(self.max_redirects):
                        end = self._fetches[end].location or end
                    if end in self._origin_files:
                        yield origin_of(url), self._origin_files[end][1]

        robots_txts = {origin: file_text(body) for origin, body in bodies(ROBOTS_PATH)}
        return robots_txts, dict(bodies(TDMREP_PATH))

    def _keep_page(self, fetch: Fetch) -> None:
        """A truncated page waits until all the whole ones are known."""
        if fetch.copy and fetch.copy.body_id in self._truncated_bodies:
            self._truncated.append(fetch)
        else:
            self._keep_if_latest(fetch)

    def _keep_if_latest(self, fetch: Fetch, moment: datetime | None = None) -> None:
        """The latest page, redirect or "not found" counts. Other failures count only where there is none of these."""
        moment = moment if fetch.location or fetch.http_status in MISSING_STATUSES else None
        kept = self._fetches.get(fetch.url)
        if kept is None or _rank(fetch, moment) >= _rank(kept, self._moments.get(fetch.url)):
            self._fetches[fetch.url] = fetch
            if moment:
                self._moments[fetch.url] = moment
            else:
                self._moments.pop(fetch.url, None)

    def _resolve_revisits(self, originals: dict[str | None, PageSnapshot]) -> None:
        """A revisit record says that the body was the same as another record's."""
        repeats: dict[str, PageSnapshot] = {}
        for url, moment, digest, refers_to, headers in sorted(self._revisits, key=lambda revisit: revisit[1]):
            referred = self._fetches.get(refers_to or url)
            if original := originals.get(digest) or (referred.copy if referred and (refers_to or not digest) else None):
                repeats[url] = with_headers(replace(original, fetched_at=moment), url, headers)
            elif url not in self._fetches:
                detail = "a revisit record whose original is no page of these archives"
                self._fetches[url] = Fetch(url, Outcome.NOT_IN_ARCHIVE, detail=detail)
        for url, copy in self.parser.parse_stored(repeats.items()).items():
            self._keep_page(Fetch(url, Outcome.OK, 200, copy=copy))

    def _responses(self, path: Path) -> Iterator[Response]:
        records, is_damaged = 0, False
        try:
            with path.open("rb") as file:
                for stream in streams_of(file, str(path)):
                    try:
                        for record in records_of(stream):
                            records += 1
                            if found := self._response(record):
                                digest = record.rec_headers.get_header("WARC-Payload-Digest")
                                self._parsing.append((digest, _is_truncated(record)))
                                yield found
                    except (ArchiveLoadFailed, StatusAndHeadersParserException, DamagedError):
                        is_damaged = True
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
        if not records:
            raise UserError(
                f"{path} holds no WARC or ARC record that can be read. "
                "An archive may be plain, packed with gzip or Zstandard, or a whole WACZ file."
            )
        self.cut_short += [path] * is_damaged

    def _response(self, record: Any) -> Response | None:
        """The record's page; any other outcome is noted here."""
        fields, http = record.rec_headers, record.http_headers
        given = (fields.get_header("WARC-Target-URI") or "").strip("<>")
        if record.rec_type not in ("response", "resource", "revisit"):
            return None
        if not given.lower().startswith(("http:", "https:")):
            # Crawlers also record name look-ups and screenshots, under schemes of their own.
            if record.raw_stream.read(5) == b"HTTP/":
                self.given[without_secrets(given) or f"record {fields.get_header('WARC-Record-ID', '')}"] = None
            return None
        if (url := normalise(given)) != given:
            self.given[without_secrets(given)] = url
        if url is None:
            return None
        if url in self.forgotten:
            self._keep_if_latest(Fetch(url, Outcome.FORGOTTEN))
            return None
        code = http.get_statuscode() if http else "200"
        status = int(code) if code.isdecimal() and len(code) == 3 else None
        content_type = (http if record.rec_type != "resource" and http else fields).get_header("Content-Type")
        moment = _moment(fields.get_header("WARC-Date"))
        headers = page_headers(http.headers if http else ())
        is_origin_file = url.endswith((ROBOTS_PATH, TDMREP_PATH))
        if is_origin_file and status in PAGE_STATUSES + MISSING_STATUSES and record.rec_type != "revisit":
            capture = (moment, _body(record, MAX_FILE_BYTES) if status < 400 else b"")
            if moment >= self._origin_files.get(url, capture)[0]:
                self._origin_files[url] = capture
        if status and 300 <= status < 400 and (location := normalise(http.get_header("Location") or "invalid:", url)):
            if location != url:
                self._keep_if_latest(Fetch(url, Outcome.REDIRECT, status, location=location), moment)
            else:
                self._fetches.setdefault(url, Fetch(url, Outcome.REDIRECT_LOOP, status))
        elif status not in PAGE_STATUSES and not (status == 304 and record.rec_type == "revisit"):
            self._keep_if_latest(
                Fetch(url, Outcome.HTTP_ERROR if status else Outcome.BAD_RESPONSE, status, f"HTTP {code[:20]}"), moment
            )
        elif is_origin_file or (http and not may_be_document(content_type, self.parser.documents)):
            self._keep_if_latest(Fetch(url, Outcome.NOT_HTML, status, content_type))
        elif record.rec_type == "revisit":
            refers_to = normalise(fields.get_header("WARC-Refers-To-Target-URI") or "")
            self._revisits.append((url, moment, fields.get_header("WARC-Payload-Digest"), refers_to, headers))
        elif len(body := _body(record, self.max_body_bytes + 1)) > self.max_body_bytes:
            self._keep_if_latest(Fetch(url, Outcome.MAX_BODY, status, f"over {self.max_body_bytes / 2**20:g} MB"))
        elif _is_cut_short(record):
            raise DamagedError
        else:
            return Response(
                url, body, moment, content_type, status or 200, headers=headers, known=self.last_copy_of(url)
            )
        return None


def _rank(fetch: Fetch, moment: datetime | None) -> tuple[datetime, bool]:
    return (fetch.copy.fetched_at, True) if fetch.copy else (moment or _NEVER, False)


def _is_truncated(record: Any) -> bool:
    """The first segment of a record that goes on elsewhere is no whole page either."""
    return any(record.rec_headers.get_header(name) is not None for name in ("WARC-Truncated", "WARC-Segment-Number"))


def _body(record: Any, max_bytes: int) -> bytes:
    """warcio undoes chunks and gzip. Some archives keep the header of an encoding that they have undone."""
    body = record.content_stream().read(max_bytes)
    encoding = (record.http_headers and record.http_headers.get_header("Content-Encoding")) or ""
    if codec := _CODECS.get(encoding.strip().lower()):
        with suppress(OSError):
            return pa.CompressedInputStream(pa.BufferReader(body), codec).read(max_bytes)
    return body


def _is_cut_short(record: Any) -> bool:
    record.raw_stream.read()
    return getattr(record.raw_stream, "limit", 0) > 0


def _moment(text: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return _NEVER
    return moment.replace(tzinfo=moment.tzinfo or UTC)
