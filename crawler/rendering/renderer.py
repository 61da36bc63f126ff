"""Renders a crawl's pages in a worker, and decides whether the source or the browser's result is stored."""

import asyncio
import codecs
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response as HttpResponse
from w3lib.encoding import html_to_unicode

from ...features.documents.quality import RENDERABLE, SCRIPT_SHELL
from ..access import Access
from ..contract import Fetch, FetchPolicy, PageSnapshot, RenderReport, RenderWhen, Response
from ..responses import Download
from ..workers.result_builder import ResultBuilder
from .errors import NoBrowserError, RenderError
from .gain import PageContent, gain, shell_gain
from .resources import PageResources, Resource, ResourceCache, headers_of
from .screening import may_change_page

if TYPE_CHECKING:
    from .chromium import Chromium

_TABS = 6  # Most of them wait for a host's delay.


@cache
def _worker_chromium() -> "Chromium":
    """Playwright is optional, and slow to import."""
    try:
        from .chromium import Chromium
    except ImportError:
        raise NoBrowserError("a worker lacks the extra [browser]") from None
    return Chromium()


def takes_room(when: RenderWhen | None) -> bool:
    """Whether a page is so likely to be rendered that it waits for room before it is fetched."""
    return when not in (None, RenderWhen.IF_SHELL)


class Renderer:
    def __init__(self, download: Download, policy: FetchPolicy, access: Access) -> None:
        self._download, self._policy, self._access = download, policy, access
        self._tabs = asyncio.Semaphore(_TABS)
        self._queue = asyncio.Semaphore(2 * _TABS)
        self._cache = ResourceCache()

    @asynccontextmanager
    async def room_for(self, when: RenderWhen | None, until: float) -> AsyncIterator[bool]:
        """Whether a page may be fetched now. One that will be rendered must not wait long for a tab."""
        if not takes_room(when):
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
        record = results.record_of(source)
        report = RenderReport(record["script_hint"])
        if not report.hint and (is_shell or when != RenderWhen.ALWAYS):
            return fetch
        document, html = _document_of(page, response)
        if when == RenderWhen.IF_IT_ADDS and not is_shell:
            resources = self._resources(page.url, response)
            if not await may_change_page(response.url, html, record["scripts"], resources):
                return replace(fetch, render_report=replace(report, had_outage=resources.had_outage))
        resources = self._resources(page.url, response)
        try:
            copy = await _store(page, await self._render(response.url, document, html, resources), results)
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
            report, adds=bool(added), had_outage=resources.had_outage, has_sandbox=_worker_chromium().has_sandbox
        )
        return replace(fetch, copy=source, render_report=report)

    def _resources(self, url: str, response: HttpResponse) -> PageResources:
        def download(request: Request) -> Awaitable[HttpResponse]:
            request.meta.update(is_resource=True, redirect_cookies=response.meta.get("redirect_cookies", ()))
            return self._download(request)

        return PageResources(url, download, self._access, self._cache, self._policy.max_body_bytes)

    async def _render(self, url: str, document: Resource, html: str, resources: PageResources) -> str:
        chromium = _worker_chromium()
        from .tab import render_page

        async with self._tabs:
            return await render_page(await chromium.browser(), url, document, html, resources, self._policy)


def _document_of(page: Response, response: HttpResponse) -> tuple[Resource, str]:
    """The browser must read the body as the parser did, whatever its type is and even if it names no encoding."""
    encoding, html = html_to_unicode(page.content_type, page.body)
    parameters = "charset=utf-8" if encoding in ("utf-8", "utf8") else (page.content_type or "").partition(";")[2]
    headers = [pair for pair in headers_of(response) if pair[0] != "content-type"]
    return Resource(200, [*headers, ("content-type", f"text/html;{parameters}")], page.body), html


async def _store(page: Response, html: str, results: ResultBuilder) -> PageSnapshot:
    # The byte-order mark wins over any encoding that the page declares.
    rendered = await results.add(replace(page, body=codecs.BOM_UTF8 + html.encode()))
    if rendered.copy is None:
        raise RenderError(rendered.detail)
    return rendered.copy
