"""Scrapy's download handler for http and https, on libcurl.

libcurl reads more of the malformed answers that browsers read than Scrapy's own handlers do. It also brings HTTP/2,
and cookies as RFC 6265 has them.
"""

import asyncio
import io
import resource
import time
from functools import lru_cache
from ipaddress import ip_address
from typing import Any

import pycurl
from scrapy import Request, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from .address_guard import is_private
from .curl_errors import curl_failure
from .curl_options import common_options, cookies_to_pass_on, request_options
from .download_limit import DownloadKind, DownloadLimit
from .outcomes import DownloadError, Outcome

_RESERVED_FILES = 64
_FILES_PER_DOWNLOAD = 3  # One for each IP version while it connects, and one that is kept open afterwards.
_MAX_DOWNLOADS = 2048
_SILENT_WINDOWS = 1.5
_MAX_TIMEOUTS_ON_A_FULL_LINK = 4
_E_HTTP2_STREAM = 92  # pycurl has no name for it.
_BROKEN_BODY = (pycurl.E_PARTIAL_FILE, pycurl.E_RECV_ERROR, _E_HTTP2_STREAM)
_ip_address = lru_cache(maxsize=4096)(ip_address)


class CurlDownloadHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.timeout_s = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self.max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        open_files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        downloads = min(max((open_files - _RESERVED_FILES) // _FILES_PER_DOWNLOAD, 1), _MAX_DOWNLOADS)
        self.limit = DownloadLimit(downloads, self.timeout_s)
        self.multi = pycurl.AsyncCurlMulti()  # pyright: ignore[reportAttributeAccessIssue]
        self.multi.setopt(pycurl.M_MAXCONNECTS, downloads)
        self.options = common_options(crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"))

    async def download_request(self, request: Request) -> Response:
        await self.limit.start(kind := _kind_of(request))
        transfer = _Transfer(self, request, kind)
        try:
            return await transfer.run()
        finally:
            transfer.close()

    async def close(self) -> None:
        await self.multi.aclose()


def _kind_of(request: Request) -> DownloadKind:
    if request.url.endswith((".txt", ".json")):
        return DownloadKind.SITE_FILE
    return (
        DownloadKind.KNOWN_PAGE
        if b"If-None-Match" in request.headers or b"If-Modified-Since" in request.headers
        else DownloadKind.PAGE
    )


class _Transfer:
    """One request and its answer."""

    def __init__(self, handler: CurlDownloadHandler, request: Request, kind: DownloadKind) -> None:
        self._handler, self._limit, self._request, self._kind = handler, handler.limit, request, kind
        self._timeout_s = request.meta.get("download_timeout", handler.timeout_s)
        self._max_bytes = request.meta.get("download_maxsize") or handler.max_bytes
        self._curl = pycurl.Curl()
        self._lines: list[bytes] = []
        self._head: tuple[int, Headers] | None = None
        self._body = io.BytesIO()
        self._size = 0
        self._started_at = self._sent_at = self._answered_at = self._received_at = time.monotonic()
        self._was_link_full = self._limit.is_link_full
        self._is_expected = True
        self._stopped_by: Exception | None = None
        self._timer: asyncio.TimerHandle | None = None

    async def run(self) -> Response:
        self._set_options()
        done = self._handler.multi.add_handle(self._curl)
        self._check_later(min(_SILENT_WINDOWS * self._limit.window_s, self._timeout_s), done)
        flags = []
        try:
            await done
        except pycurl.error as error:
            if isinstance(self._stopped_by, StopDownload) and not self._stopped_by.fail:
                flags = ["download_stopped"]
            elif self._stopped_by:
                raise self._stopped_by from None
            elif error.args[0] in _BROKEN_BODY and self._has_whole_head():
                flags = ["dataloss"]
            else:
                raise curl_failure(error, self._curl, bool(self._request.meta.get("proxy"))) from None
        except asyncio.CancelledError:
            if self._stopped_by is None:
                raise
            raise self._stopped_by from None
        return self._certificates() if self._request.meta.get("only_certificates") else self._response(flags)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._expect_nothing()
        self._limit.end()
        self._request.meta["download_seconds"] = time.monotonic() - self._started_at
        self._curl.close()
        self._body.close()  # An error's traceback may keep this transfer for long.

    def _set_options(self) -> None:
        callbacks = {
            pycurl.CONNECTTIMEOUT_MS: int(1000 * self._timeout_s),
            pycurl.PREREQFUNCTION: self._connected,
            pycurl.HEADERFUNCTION: self._header_line,
            pycurl.WRITEFUNCTION: self._body_part,
        }
        for option, value in (*self._handler.options.items(), *callbacks.items(), *request_options(self._request)):
            self._curl.setopt(option, value)

    def _connected(self, address: str, *_: object) -> int:
        self._sent_at, meta = time.monotonic(), self._request.meta
        # A connection that was kept open may lead to an address that the name had before.
        if meta.get("proxy") or address in meta["addresses"] or not is_private(address):
            return pycurl.PREREQFUNC_OK
        self._stopped_by = DownloadError(Outcome.PRIVATE_ADDRESS, "the connection leads to a private address")
        return pycurl.PREREQFUNC_ABORT

    def _header_line(self, line: bytes) -> None:
        if self._head is None:
            if line[:5].upper() == b"HTTP/":  # What came before was a proxy's answer, or a 1xx.
                self._lines, self._answered_at = [], time.monotonic()
            self._lines.append(line)

    def _has_whole_head(self) -> bool:
        is_final = self._curl.getinfo(pycurl.RESPONSE_CODE) >= 200
        return self._head is not None or (is_final and bool(self._lines) and self._lines[-1].isspace())

    def _read_head(self) -> tuple[int, Headers]:
        values: dict[bytes, list[bytes]] = {}
        for line in self._lines[1:]:
            name, colon, value = line.partition(b":")
            if colon:
                values.setdefault(name.strip().title(), []).append(value.strip())
        return int(self._lines[0].split()[1][:3]), Headers(values)

    def _body_part(self, part: bytes) -> int | None:
        """Any number but the part's length stops the transfer."""
        self._received_at = time.monotonic()
        self._limit.count(len(part))
        if self._head is None:
            self._head = _, headers = self._read_head()
            length = headers.get(b"Content-Length") or b""
            self._stopped_by = self._announce(headers, int(length) if length.isdigit() else None, part)
        self._body.write(part)
        self._size += len(part)
        if self._size > self._max_bytes:
            self._stopped_by = self._stopped_by or self._too_large()
        return 0 if self._stopped_by else None

    def _announce(self, headers: Headers, length: int | None, first_bytes: bytes) -> Exception | None:
        """`first_bytes` is our addition to the signal. Only a handler that names it gets it."""
        crawler = self._handler.crawler
        for _, result in crawler.signals.send_catch_log(
            signals.headers_received,
            headers=headers,
            body_length=length,
            request=self._request,
            spider=crawler.spider,
            first_bytes=first_bytes,
        ):
            if isinstance(stop := getattr(result, "value", None), StopDownload):
                return stop
        return self._too_large() if (length or 0) > self._max_bytes else None

    def _too_large(self) -> DownloadError:
        return DownloadError(Outcome.MAX_BODY, f"over {self._max_bytes / 2**20:g} MB")

    def _check_later(self, wait_s: float, done: asyncio.Future[Any]) -> None:
        self._timer = asyncio.get_running_loop().call_later(wait_s, self._check, done)

    def _check(self, done: asyncio.Future[Any]) -> None:
        """Ends a download that takes too long. One that still receives gets more time if our own link is full."""
        now = time.monotonic()
        self._was_link_full |= self._limit.is_link_full
        is_receiving = self._size > 0 and now - self._received_at < self._timeout_s
        if not self._size:
            self._expect_nothing()
        allowed_s = self._timeout_s * (_MAX_TIMEOUTS_ON_A_FULL_LINK if is_receiving and self._was_link_full else 1)
        if (left_s := self._started_at + allowed_s - now) > 0:
            self._check_later(min(left_s, self._timeout_s / 4), done)
        elif not done.done():
            self._stopped_by = DownloadError(Outcome.TIMEOUT, f"no whole answer in {self._timeout_s:g} s", True)
            self._handler.multi.remove_handle(self._curl)

    def _expect_nothing(self) -> None:
        if self._is_expected:
            self._is_expected = False
            self._limit.expect_nothing(self._kind)

    def _certificates(self) -> Response:
        self._request.meta.update(download_latency=0.0, answered_at=time.monotonic(), link_was_full=False)
        chain = self._curl.getinfo_raw(pycurl.INFO_CERTINFO)
        return Response(self._request.url, body=b"\n".join(dict(fields)[b"Cert"] for fields in chain))

    def _response(self, flags: list[str]) -> Response:
        url, meta = self._request.url, self._request.meta
        status, headers = self._head or self._read_head()
        if status == 407 and meta.get("proxy"):
            raise DownloadError(Outcome.PROXY_ERROR, "the proxy answered 407: it wants another password")
        latency_s = meta["download_latency"] = max(self._answered_at - self._sent_at, 0.0)
        meta.update(answered_at=self._answered_at, link_was_full=self._was_link_full)
        self._limit.record(self._kind, self._size, latency_s)
        is_redirect = 300 <= status < 400
        if is_redirect and b"Set-Cookie" in headers:
            meta["redirect_cookies"] = cookies_to_pass_on(self._curl, self._request)
        # Nobody reads a redirect's body, and many are broken.
        body = b"" if is_redirect or "download_stopped" in flags else self._body.getvalue()
        if not body:
            headers.pop(b"Content-Encoding", None)
        peer = self._curl.getinfo(pycurl.PRIMARY_IP)
        kind = responsetypes.from_args(headers, url, body=body) if status != 304 else Response
        return kind(url, status, headers, body, flags, ip_address=_ip_address(peer) if peer else None)
