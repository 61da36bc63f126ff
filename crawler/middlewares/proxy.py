"""Chooses the proxy that the environment names, unless an earlier middleware has chosen one."""

from scrapy import Request

from ...store.urls import origin_of
from .base import PolicyMiddleware, url_of


class ProxyMiddleware(PolicyMiddleware):
    """The download handler takes a user name and password from the proxy's address."""

    def process_request(self, request: Request) -> None:
        if "proxy" not in request.meta or request.meta["proxy"] == request.meta.get("environment_proxy", False):
            proxy = self.spider.proxies.of(origin_of(url_of(request)))
            request.meta.update(proxy=proxy, environment_proxy=proxy)
