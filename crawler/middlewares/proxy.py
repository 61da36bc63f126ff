"""Scrapy's proxy middleware, asked once for each origin."""

from functools import lru_cache

from scrapy import Request
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware

from ...store.urls import origin_of
from .base import url_of


class ProxyMiddleware(HttpProxyMiddleware):
    """Scrapy's reads the whole environment for each request, which is a quarter of a request's cost."""

    def __init__(self, auth_encoding: str | None) -> None:
        super().__init__(auth_encoding)
        self._example = lru_cache(maxsize=65_536)(self._example_request)

    def process_request(self, request: Request) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        if "proxy" in request.meta:
            super().process_request(request)
        elif self.proxies:
            example = self._example(origin_of(url_of(request)))
            request.meta.update(example.meta)
            request.headers.update(example.headers)

    def _example_request(self, origin: str) -> Request:
        super().process_request(request := Request(origin))
        return request
