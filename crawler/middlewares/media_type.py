"""Stops a download whose type or first bytes the crawl has no use for."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from ...features.documents.formats import format_of, may_be_document
from ..responses import header

_SHORT_BYTES = 10_000  # Cheaper to read than a new connection is to open.
_TELLING_BYTES = 256


class MediaTypeMiddleware:
    """It acts on requests whose `meta` names the wanted `documents`."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls()
        crawler.signals.connect(middleware.headers_received, signals.headers_received)
        return middleware

    def headers_received(
        self, headers: Headers, body_length: int | None, request: Request, first_bytes: bytes = b""
    ) -> None:
        wanted, content_type = request.meta.get("documents"), header(headers, "Content-Type")
        if not wanted or (body_length is not None and body_length < _SHORT_BYTES):
            return
        can_tell = b"Content-Encoding" not in headers and len(first_bytes[:1024].strip()) >= _TELLING_BYTES
        if not may_be_document(content_type, wanted) or (
            can_tell and format_of(first_bytes, content_type) not in wanted
        ):
            raise StopDownload(fail=False)
