"""Stops a download whose type the crawl has no use for."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from ...features.documents.formats import may_be_document
from ..responses import header

_SHORT_BYTES = 10_000  # Cheaper to read than a new connection is to open.


class MediaTypeMiddleware:
    """It acts on requests whose `meta` names the wanted `documents`."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls()
        crawler.signals.connect(middleware.headers_received, signals.headers_received)
        return middleware

    def headers_received(self, headers: Headers, body_length: int | None, request: Request) -> None:
        wanted, is_short = request.meta.get("documents"), body_length is not None and body_length < _SHORT_BYTES
        if wanted and not is_short and not may_be_document(header(headers, "Content-Type"), wanted):
            raise StopDownload(fail=False)
