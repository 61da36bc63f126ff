"""Renders a crawl's pages in a worker, and decides whether the source or the browser's result is stored."""

import asyncio
import codecs
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from scrapy.http import Response as HttpResponse
from w3lib.encoding import html_to_unicode

from ...features.documents.quality import RENDERABLE, SCRIPT_SHELL
from ..access import Access
from ..contract import Fetch, FetchPolicy, PageSnapshot, RenderReport, RenderWhen, Response
from ..workers.result_builder import ResultBuilder
from .errors import NoBrowserError, RenderError
from .gain import PageContent, gain, shell_gain
from .resources import Download, PageResources, Resource, ResourceCache, headers_of

if TYPE_CHECKING:
    from .chromium import Chromium

_TABS = 6  # Most of them wait for a host's delay.


@cache
def worker_chromium() -> "Chromium":
    """Playwright is optional, and slow to import."""
    try:
        from .chromium import Chromium
    except ImportError:
        raise NoBrowserError("a worker lacks the extra [browser]") from None
    return Chromium()


class Renderer:
    def __init__(self, download: Download, policy: FetchPolicy, access: Access) -> None:
        self._download, self._policy, self._access = download, policy, access
        self._tabs = asyncio.Semaphore(_TABS)
        self._queue = asyncio.Semaphore(2 * _TABS)
        self._cache = ResourceCache()

    @asynccontextmanager
    async def room_for(self, when: RenderWhen | None, until: float) -> AsyncIterator[bool]:
        """Whether a page may be fetched now. One that will be rendered must not wait long for a tab."""
        if when in (None, RenderWhen.IF_SHELL):
            yield True
            return
        try:
            async with asyncio.timeout(until - time.monotonic()):
                await self._queue.acquire()
        except TimeoutError:
            yield False
            return
        try:
            yield True
        finally:
            self._queue.release()

    async def finish(
        self, fetch: Fetch, when: RenderWhen | None, page: Response, response: HttpResponse, results: ResultBuilder
    ) -> Fetch:
        """`fetch` is what `results` made of `page`, which came in `response`."""
        source = fetch.copy
        if not (when and source and source.media_type == "text/html" and source.quality in RENDERABLE):
            return fetch
        is_shell = source.quality == SCRIPT_SHELL
        if when == RenderWhen.IF_SHELL and not is_shell:
            return fetch
        report = RenderReport(results.record_of(source)["script_hint"])
        if not report.hint and (is_shell or when != RenderWhen.ALWAYS):
            return fetch
        resources = PageResources(page.url, self._download, self._access, self._cache, self._policy.max_body_bytes)
        try:
            copy = await self._render(page, response, resources, results)
        except NoBrowserError as error:
            return replace(fetch, render_report=replace(report, no_browser=str(error)))
        except RenderError as error:
            copy, report = source, replace(report, failure=str(error))
        before, after = (
            PageContent.of(results.record_of(one), results.links_of(page.url, one)) for one in (source, copy)
        )
        added = shell_gain(before, after) if is_shell or not before.text else gain(page.url, before, after)
        if is_shell and not (added or report.failure):
            report = replace(report, failure="its scripts showed nothing")
        if not report.failure and (added or when == RenderWhen.ALWAYS):
            source = replace(copy, source_body_id=source.body_id, render_gain=added, render_faults=resources.faults)
        report = replace(
            report, adds=bool(added), had_outage=resources.had_outage, has_sandbox=worker_chromium().has_sandbox
        )
        return replace(fetch, copy=source, render_report=report)

    async def _render(
        self, page: Response, response: HttpResponse, resources: PageResources, results: ResultBuilder
    ) -> PageSnapshot:
        chromium, policy = worker_chromium(), self._policy
        from .tab import render_page

        async with self._tabs:
            encoding, source = html_to_unicode(page.content_type, page.body)
            # The browser must read the body as the parser did, whatever type it has and even if it names no encoding.
            parameters = (
                "charset=utf-8" if encoding in ("utf-8", "utf8") else (page.content_type or "").partition(";")[2]
            )
            headers = [pair for pair in headers_of(response) if pair[0] != "content-type"]
            document = Resource(200, [*headers, ("content-type", f"text/html;{parameters}")], page.body)
            html = await render_page(await chromium.browser(), response.url, document, source, resources, policy)
        # The byte-order mark wins over any encoding that the page declares.
        rendered = await results.add(replace(page, body=codecs.BOM_UTF8 + html.encode()))
        if rendered.copy is None:
            raise RenderError(rendered.detail)
        return rendered.copy
