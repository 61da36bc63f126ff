"""The Scrapy spider of a worker. It fetches the shards that the dispatcher sends, for as long as one crawl lasts."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from ..store.errors import UserError, user_errors
from .contract import CrawlShard, FetchPolicy, ShardResult
from .direct_downloader import DirectDownloader
from .download_handler import CurlDownloadHandler
from .host_fetcher import HostFetcher
from .hosts import HostRegistry
from .outcomes import DownloadError, Outcome
from .proxies import Proxies
from .rendering.renderer import Renderer
from .resolver import Resolver
from .responses import Download
from .robots import RobotsReader
from .scrapy_settings import scrapy_settings
from .workers.result_builder import ResultBuilder
from .workers.sandbox import Sandbox

_CLOSED_EARLY = (
    "A part of [crawl.scrapy] closed the spider, so nothing was published. To end a crawl early, "
    "use `max_pages` or `max_hours` under [crawl]."
)


class ShardSpider(Spider):
    """Its requests pass the downloader middlewares, but not Scrapy's scheduler, which knows one process only."""

    name = "crawl-classify"
    _crawling: asyncio.Future[None]
    _download: Download

    def __init__(self, policy: FetchPolicy, parser: Sandbox, started: "asyncio.Future[ShardSpider]") -> None:
        super().__init__()
        self.policy, self.parser, self._started = policy, parser, started
        self.hosts, self.resolver, self.proxies = HostRegistry(policy), Resolver(), Proxies()
        self.robots = RobotsReader(self.download, self.hosts, policy)
        self.renderer = Renderer(self.download, policy, self.hosts.access)
        self._shards: asyncio.Queue[tuple[CrawlShard, asyncio.Future[ShardResult]] | None] = asyncio.Queue()

    async def start(self) -> AsyncIterator[Any]:
        async with self._downloader() as self._download, asyncio.TaskGroup() as running:
            self._started.set_result(self)
            while job := await self._shards.get():
                running.create_task(self._crawl(*job))
        return
        yield

    async def download(self, request: Request) -> Response:
        """Any request, under every policy. Follows no redirect, and raises a `DownloadError` if no answer comes.

        Shield it from cancellation: a request that is cancelled never ends its host's turn.
        """
        try:
            return await self._download(request)
        except IgnoreRequest:
            raise DownloadError(Outcome.IGNORED, "a middleware dropped it") from None
        except DownloadError:
            raise
        except Exception:
            with _user_code(self.policy):
                raise

    async def crawl(self, shard: CrawlShard) -> ShardResult:
        self._shards.put_nowait((shard, result := asyncio.get_running_loop().create_future()))
        await asyncio.wait([result, self._crawling], return_when=asyncio.FIRST_COMPLETED)
        if not result.done():
            result.cancel()
            raise UserError(_CLOSED_EARLY)
        return result.result()

    async def finish(self) -> None:
        """Closes the spider once its shards are done."""
        self._shards.put_nowait(None)
        await asyncio.wait([self._crawling])

    @classmethod
    async def open(cls, policy: FetchPolicy, parser: Sandbox) -> "ShardSpider":
        logging.getLogger("scrapy").setLevel(logging.CRITICAL)  # Its warnings quote addresses, secrets and all.
        with _user_code(policy):
            runner = AsyncCrawlerRunner(scrapy_settings(policy))
            crawler, started = runner.create_crawler(cls), asyncio.get_running_loop().create_future()
            crawling = runner.crawl(crawler, policy, parser, started)
            await asyncio.wait([started, crawling], return_when=asyncio.FIRST_COMPLETED)
            if crawling.done():
                crawling.result()
                raise UserError(_CLOSED_EARLY)
        spider = started.result()
        spider._crawling = crawling
        return spider

    @asynccontextmanager
    async def _downloader(self) -> AsyncIterator[Download]:
        engine = self.crawler.engine
        if self.policy.scrapy_settings:
            yield engine.download_async
            return
        handler = CurlDownloadHandler(self.crawler)
        yield DirectDownloader(engine.downloader.middleware.middlewares, handler.download_request).download
        await handler.close()

    async def _crawl(self, shard: CrawlShard, result: asyncio.Future[ShardResult]) -> None:
        try:
            results = ResultBuilder(shard.ignored_selectors, self.parser, self.policy.documents)
            fetchers = [HostFetcher(self, batch, shard.slice_s, results) for batch in shard.batches]
            batches = await asyncio.gather(*(fetcher.run() for fetcher in fetchers))
            result.set_result(results.result([fetch for fetcher in fetchers for fetch in fetcher.fetches], batches))
        except Exception as error:  # noqa: BLE001 - raised again by whoever waits for the shard
            if not result.done():
                result.set_exception(error)


def _user_code(policy: FetchPolicy) -> AbstractContextManager[None]:
    """Where the user has changed Scrapy's settings, an error in Scrapy is taken to come from that."""
    return user_errors("A part of [crawl.scrapy] failed") if policy.scrapy_settings else nullcontext()
