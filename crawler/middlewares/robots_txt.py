"""Refuses a request that robots.txt forbids."""

from scrapy import Request

from ...store.urls import origin_of
from ..origin_files import ROBOTS_PATH
from ..outcomes import DownloadError, Outcome
from ..robots import being_read, robots_refusal
from .base import PolicyMiddleware, url_of


class RobotsRulesMiddleware(PolicyMiddleware):
    """Unlike Scrapy's own, it refuses everything if robots.txt cannot be reached, and `meta` cannot turn it off."""

    async def process_request(self, request: Request) -> None:
        url = url_of(request)
        origin, host = origin_of(url), self.spider.hosts.of(url)
        reading = being_read.get()
        if url in reading or (reading and url.partition("?")[0].endswith(ROBOTS_PATH)):
            return
        while origin not in host.state.robots:
            if any(self.spider.hosts.of(other) is host for other in reading):
                raise DownloadError(Outcome.IGNORED, "a middleware asked for another address in its place")
            await self.spider.robots.read(origin)
        if refusal := robots_refusal(host, url, request.url):
            raise DownloadError(refusal.outcome, refusal.detail)
