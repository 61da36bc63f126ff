"""Fetches one host's batch in a worker: its address and robots.txt first, then the URLs, until the slice ends."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from ada_url import join_url
from scrapy import Request
from scrapy.http import Response as HttpResponse

from ..features.documents.formats import media_types
from ..store.urls import host_of, normalise, origin_of
from .contract import Fetch, HostBatch, Response, Task
from .hosts import MAX_FAILURES_IN_A_ROW
from .outcomes import DownloadError, Outcome
from .page_headers import PAGE_HEADERS, page_headers, with_headers
from .rendering.renderer import takes_room
from .responses import header, redirect_target, refresh_target, validator
from .retries import error_retries, status_retries
from .robots import robots_refusal
from .statuses import PAGE_STATUSES
from .workers.result_builder import ResultBuilder

if TYPE_CHECKING:
    from .spider import ShardSpider

_CONNECTIONS_WITHOUT_DELAY = 4
_UNPARSED_WITHOUT_DELAY = 32  # Downloading and parsing are both cheaper for many pages in a row.
_LOOKUP_PAUSE_S = 0.5


class HostFetcher:
    def __init__(self, spider: "ShardSpider", batch: HostBatch, slice_s: float, results: ResultBuilder) -> None:
        self.fetches: list[Fetch] = []
        self._spider, self._batch, self._results = spider, batch, results
        self._host = spider.hosts.begin(batch)
        self._tasks = deque(batch.tasks)
        self._retries: list[Task] = []
        self._connections = asyncio.Semaphore(_CONNECTIONS_WITHOUT_DELAY)
        self._ends_at = time.monotonic() + batch.host.wait_s + slice_s

    async def run(self) -> HostBatch:
        """Gives the host's new state and the tasks that are left."""
        if self._host.state.addresses is None and self._spider.policy.delay_s:
            await self._look_up()
        else:
            for origin in dict.fromkeys(origin_of(task.url) for task in self._tasks):
                if self._may_request():
                    await self._spider.robots.read(origin)
            loops = 1 if self._host.takes_one_at_a_time else min(_UNPARSED_WITHOUT_DELAY, len(self._tasks))
            await asyncio.gather(*(self._with_connection(is_first=not number) for number in range(loops)))
        return HostBatch(self._batch.name, self._spider.hosts.end(self._batch), [*self._tasks, *self._retries])

    def _may_request(self) -> bool:
        has_time = max(self._host.ready_at, time.monotonic()) <= self._ends_at
        return has_time and not self._host.state.given_up and not self._results.is_full

    async def _look_up(self) -> None:
        """The dispatcher limits the requests to each address, so it must know the host's before the first one."""
        origin, state = origin_of(self._tasks[0].url), self._host.state
        try:
            is_direct = not self._spider.proxies.of(origin)
            state.addresses = await self._spider.resolver.addresses(host_of(f"{origin}/")) if is_direct else ()
        except DownloadError as error:
            if state.failed_lookups < error_retries(error):
                self._host.pause(_LOOKUP_PAUSE_S)
                state.failed_lookups += 1
            else:
                state.addresses = ()  # The first request asks again, and reports the failure.

    async def _with_connection(self, is_first: bool) -> None:
        async with self._connections:
            await self._fetch_tasks(is_first)

    async def _fetch_tasks(self, is_first: bool) -> None:
        while self._tasks and (is_first or not self._host.takes_one_at_a_time):
            await self._spider.parser.room()
            if self._host.state.failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                await self._check_host()
            if not self._tasks:  # Other connections have taken them meanwhile.
                return
            task = self._tasks[0]
            refusal = self._refusal(task.url, task.secret_url or task.url)
            if not refusal and not (self._may_request() and origin_of(task.url) in self._host.state.robots):
                return
            self._tasks.popleft()
            async with self._spider.renderer.room_for(task.render, self._ends_at) as has_room:
                if not has_room:
                    self._tasks.appendleft(task)
                    return
                fetch = refusal or await self._fetch(task)
            if fetch:
                self.fetches.append(fetch)
            else:
                self._retries.append(replace(task, attempts=task.attempts + 1))

    async def _check_host(self) -> None:
        """After many failures, asks again for a page that came tonight: only a part of the site may be closed."""
        host = self._host
        async with host.checking:
            if host.state.failures_in_a_row >= MAX_FAILURES_IN_A_ROW and host.state.good_url:
                with suppress(DownloadError):
                    await self._spider.download(Request(host.state.good_url, meta={"verbatim_url": True}))
            if host.state.failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                host.give_up_after_failures()

    def _refusal(self, url: str, requested_url: str) -> Fetch | None:
        given_up = self._host.state.given_up
        return robots_refusal(self._host, url, requested_url) or (given_up and replace(given_up, url=url))

    async def _fetch(self, task: Task) -> Fetch | None:
        """None if the task is to be tried again later."""
        url, cookies, requested = task.secret_url or task.url, task.cookies, set()
        while (url, cookies) not in requested and len(requested) <= self._spider.policy.max_redirects:
            requested.add((url, cookies))
            try:
                response = await self._spider.download(self._request(task, url, redirect_cookies=cookies))
            except DownloadError as error:
                return (
                    None if task.attempts < error_retries(error) else Fetch(task.url, error.outcome, None, error.detail)
                )
            moved_to = redirect_target(response)
            if (refresh := refresh_target(response)) and normalise(refresh, url) not in (None, task.url):
                moved_to = refresh
            if not moved_to:
                return await self._to_fetch(task, response)
            if (target := normalise(moved_to, url)) is None:
                return Fetch(task.url, Outcome.INVALID_URL, response.status, "redirects to no HTTP address")
            url = _without_userinfo(join_url(url, moved_to).partition("#")[0], target)
            cookies = response.meta.get("redirect_cookies", ())
            if target != task.url:
                return Fetch(
                    task.url, Outcome.REDIRECT, response.status, location=target, secret_location=url, cookies=cookies
                )
            # The page wants a cookie or a session id first.
        return Fetch(task.url, Outcome.REDIRECT_LOOP, detail="redirects to itself")

    def _request(self, task: Task, url: str, **meta: Any) -> Request:
        known = task.known
        validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified} if known else {}
        if task.wants_document:
            meta["download_maxsize"] = task.max_document_bytes
        else:
            meta["documents"] = self._spider.policy.documents
        headers = {name: value for name, value in validators.items() if value}
        return Request(url, headers=headers, meta={"verbatim_url": True, "is_retry": task.attempts > 0, **meta})

    async def _to_fetch(self, task: Task, response: HttpResponse) -> Fetch | None:
        status, headers, now = response.status, response.headers, datetime.now(UTC)
        if status not in PAGE_STATUSES and not (status == 304 and task.known):
            retries = 0 if self._host.state.given_up else status_retries(response)
            if status == 429 and 0 < task.attempts < retries and "Retry-After" not in headers:
                self._host.pause(min(self._host.delay_s * 2**task.attempts, self._spider.policy.max_delay_s))
            return None if task.attempts < retries else Fetch(task.url, Outcome.HTTP_ERROR, status, f"HTTP {status}")
        if task.wants_document:
            return Fetch(task.url, Outcome.OK, status, document=response.body)
        self._host.state.good_url = task.secret_url or task.url
        about_page = page_headers(
            (name, value.decode(errors="replace")) for name in PAGE_HEADERS for value in headers.getlist(name)
        )
        if status == 304 and task.known:
            if task.known.media_type not in media_types(self._spider.policy.documents):
                return Fetch(task.url, Outcome.NOT_HTML, status, task.known.media_type)
            copy = with_headers(replace(task.known, fetched_at=now), task.url, about_page)
            return Fetch(task.url, Outcome.NOT_MODIFIED, status, copy=copy)
        etag, last_modified = validator(headers, "ETag"), validator(headers, "Last-Modified")
        content_type = header(headers, "Content-Type")
        page = Response(task.url, response.body, now, content_type, status, etag, last_modified, headers=about_page)
        fetch = await self._parse(page, task)
        return await self._spider.renderer.finish(fetch, task.render, page, response, self._results)

    async def _parse(self, page: Response, task: Task) -> Fetch:
        """Meanwhile another page may use the connection, unless this one has taken room in the renderer."""
        if takes_room(task.render):
            return await self._results.add(page, task.known)
        self._connections.release()
        fetch = await self._results.add(page, task.known)
        await self._connections.acquire()
        return fetch


def _without_userinfo(url: str, normalised: str) -> str:
    return origin_of(normalised) + url[url.index("/", 8) :]
