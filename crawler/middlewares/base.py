"""What our middlewares have in common."""

from functools import lru_cache
from typing import TYPE_CHECKING, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler

from ...store.urls import normalise
from ..outcomes import DownloadError, Outcome

if TYPE_CHECKING:
    from ..spider import ShardSpider


class PolicyMiddleware:
    """A downloader middleware that works with what the spider knows of hosts."""

    def __init__(self, spider: "ShardSpider") -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast("ShardSpider", crawler.spider))


def url_of(request: Request) -> str:
    """The normalised address. A user's middleware may have left any address in the request."""
    if (url := _normalised(request.url)) is None:
        raise DownloadError(Outcome.INVALID_URL, "no http or https address")
    return url


_normalised = lru_cache(maxsize=4096)(normalise)
