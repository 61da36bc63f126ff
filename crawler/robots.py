"""Reads and applies robots.txt, as RFC 9309 specifies."""

import asyncio
import re
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from protego import Protego
from scrapy import Request

from ..store.urls import normalise, origin_of
from .access import Cookies
from .contract import Fetch, FetchPolicy
from .headers import PRODUCT_TOKEN
from .hosts import Host, HostRegistry
from .origin_files import MAX_FILE_REDIRECTS, ROBOTS_PATH, file_text
from .outcomes import UNREACHABLE, DownloadError, Outcome
from .responses import Download, redirect_target
from .retries import error_retries, status_retries

being_read: ContextVar[tuple[str, ...]] = ContextVar("being_read", default=())
"""The address of the robots.txt or the certificate that this task is fetching, to which robots.txt does not apply.

There are several if a user's middleware makes requests of its own meanwhile.
"""


class _Answer(NamedTuple):
    status: int
    target: str | None
    text: str
    retries: int
    cookies: Cookies


def robots_refusal(host: Host, url: str, requested_url: str) -> Fetch | None:
    """None if the address is allowed, or its robots.txt has not been read."""
    robots = host.state.robots.get(origin_of(url))
    if isinstance(robots, Fetch):
        return replace(robots, url=url)
    return Fetch(url, Outcome.ROBOTS_DENIED) if robots and not _allows(robots, requested_url) else None


@lru_cache(maxsize=4096)
def _allows(robots_txt: str, url: str) -> bool:
    return _rules(robots_txt).can_fetch(url, PRODUCT_TOKEN)


@lru_cache(maxsize=2048)
def _rules(robots_txt: str) -> Protego:
    """Renames the agents first: Protego would take a group for `crawl` as ours, but not `crawl-classify/1.0`."""

    def renamed(line: re.Match[str]) -> str:
        name = line[2].lower()
        return line[1] + (name if name == PRODUCT_TOKEN else "another")

    lines = "\n".join(robots_txt.splitlines())
    return Protego.parse(re.sub(r"(?im)^([ \t]*user[- ]?agent[ \t]*:[ \t]*)([a-z_-]+).*", renamed, lines))


class RobotsReader:
    def __init__(self, download: Download, hosts: HostRegistry, policy: FetchPolicy) -> None:
        self._download, self._hosts, self._policy = download, hosts, policy
        self._shared: dict[str, asyncio.Future[_Answer]] = {}
        """Where redirects to other hosts led. Many hosts may lead to one file."""

    async def read(self, origin: str) -> None:
        """One attempt. No answer, a 429 or a 5xx allows nothing, and any other 4xx allows everything."""
        host = self._hosts.of(f"{origin}/")
        async with host.checking:
            if origin in host.state.robots:
                return
            found, retries = await self._follow(host, origin)
            if host.state.robots_attempts < retries:
                host.state.robots_attempts += 1
                return
            host.state.robots[origin], host.state.robots_attempts = found, 0
            if isinstance(found, str) and found:
                self._apply_crawl_delay(host, _rules(found).crawl_delay(PRODUCT_TOKEN) or 0)

    async def _follow(self, host: Host, origin: str) -> tuple[str | Fetch, int]:
        """The text or the failure, and how often a failure may be tried again."""
        url, cookies = origin + ROBOTS_PATH, ()
        for _ in range(MAX_FILE_REDIRECTS + 1):
            is_own = self._hosts.of(url) is host
            try:
                answer = await (self._get(url, cookies) if is_own or cookies else self._get_shared(url))
            except DownloadError as error:
                direct = url.startswith(f"{origin}/") and error.outcome in {*UNREACHABLE, Outcome.PRIVATE_ADDRESS}
                outcome = error.outcome if direct or error.outcome == Outcome.MAX_DELAY else Outcome.ROBOTS_UNREACHABLE
                detail = error.detail if direct else f"robots.txt: {error.detail}"
                return Fetch("", outcome, detail=detail), error_retries(error)
            if answer.status == 429 or answer.status >= 500:
                detail = f"robots.txt answered {answer.status}"
                return Fetch("", Outcome.ROBOTS_UNREACHABLE, answer.status, detail), answer.retries
            if not answer.target:
                if is_own and url == origin_of(url) + ROBOTS_PATH:
                    host.state.robots[origin_of(url)] = answer.text
                return answer.text, 0
            url, cookies = answer.target, answer.cookies
        return "", 0

    async def _get(self, url: str, cookies: Cookies = ()) -> _Answer:
        before = being_read.set((*being_read.get(), url))
        try:
            response = await self._download(Request(url, meta={"verbatim_url": True, "redirect_cookies": cookies}))
        finally:
            being_read.reset(before)
        target = normalise(moved_to, url) if (moved_to := redirect_target(response)) else None
        text = file_text(response.body) if response.status < 300 else ""
        return _Answer(
            response.status, target, text, status_retries(response), response.meta.get("redirect_cookies", ())
        )

    async def _get_shared(self, url: str) -> _Answer:
        if url not in self._shared:
            self._shared[url] = asyncio.ensure_future(self._get(url))
        asked, is_final = self._shared[url], False
        try:
            answer = await asked
            is_final = not answer.retries
            return answer
        finally:
            if not is_final and self._shared.get(url) is asked:
                del self._shared[url]

    def _apply_crawl_delay(self, host: Host, wanted_s: float) -> None:
        if wanted_s <= max(self._policy.delay_s, host.state.pace.crawl_delay_s):
            return
        if wanted_s > self._policy.max_delay_s:
            host.give_up(Outcome.MAX_DELAY, f"robots.txt asks for {wanted_s:g} s between requests")
        else:
            host.state.pace.crawl_delay_s = wanted_s
            host.ready_at = max(host.ready_at, host.answered_at + wanted_s)
