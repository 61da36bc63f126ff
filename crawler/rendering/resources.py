"""Answers a page's requests through the crawler's downloader, within that page's limits."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from ...store.urls import normalise, origin_of, owner_of
from ..access import Access
from ..address_guard import endpoint_of
from ..outcomes import DownloadError
from ..responses import Download
from ..statuses import is_temporary

MAX_REQUESTS = 200
MAX_BYTES = 50 << 20
_AT_ONCE = 4
_CACHE_BYTES = 64 << 20
_ENTRY_BYTES = 2048
_STATIC_TYPES = ("Script", "Stylesheet")
_TYPES = (*_STATIC_TYPES, "XHR", "Fetch", "Preflight", "Other")
_METHODS = ("GET", "HEAD", "OPTIONS", "POST")  # Many apps read their data with POST.
_OUR_HEADERS = ("user-agent", "accept-encoding", "sec-ch-")
_HEADER = re.compile(r"[a-z0-9_-]+: [^\0\r\n]*")
# The body is already unpacked. The rest would make the browser open connections, or leave the page.
_DROPPED_HEADERS = {
    *("content-encoding", "content-length", "transfer-encoding", "content-disposition"),
    *("link", "refresh", "alt-svc", "nel", "report-to", "reporting-endpoints", "speculation-rules"),
}


class Resource(NamedTuple):
    status: int
    """Zero if there was no answer."""
    headers: list[tuple[str, str]]
    body: bytes
    is_transient: bool = False


class ResourceRequest(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]
    body: bytes
    resource_type: str
    """As the DevTools protocol names it."""


def headers_of(response: Response) -> list[tuple[str, str]]:
    """Those that the browser is given. It would refuse the whole answer for one that is malformed."""
    headers = (
        (name.decode("latin-1").lower(), value.decode("latin-1"))
        for name, values in response.headers.items()
        for value in values
    )
    return [pair for pair in headers if pair[0] not in _DROPPED_HEADERS and _HEADER.fullmatch(": ".join(pair))]


class ResourceCache:
    """Scripts and style sheets, since each request waits for its host's delay. The least recently used go first."""

    def __init__(self) -> None:
        self._entries: dict[object, asyncio.Task[Resource]] = {}
        self._sizes: dict[object, int] = {}

    async def get(self, key: object, load: Callable[[], Awaitable[Resource]]) -> Resource:
        loading = self._entries[key] = self._entries.pop(key, None) or asyncio.create_task(self._load(key, load))
        return await loading

    async def _load(self, key: object, load: Callable[[], Awaitable[Resource]]) -> Resource:
        resource = await load()
        if resource.is_transient or resource.status in (401, 403):  # Another page may have the right cookie.
            del self._entries[key]
            return resource
        self._sizes[key] = len(resource.body) + _ENTRY_BYTES
        while sum(self._sizes.values()) > _CACHE_BYTES:
            oldest = next(filter(self._sizes.__contains__, self._entries))
            del self._entries[oldest], self._sizes[oldest]
        return resource


class PageResources:
    def __init__(self, url: str, download: Download, access: Access, cache: ResourceCache, max_body_bytes: int) -> None:
        self.had_outage = False
        """A request failed in a way that may pass."""
        self._url, self._download, self._access, self._cache = url, download, access, cache
        self._max_body_bytes = max_body_bytes
        self._requests = self._bytes = self._unanswered = self._script_errors = 0
        self._downloading = asyncio.Semaphore(_AT_ONCE)

    @property
    def faults(self) -> int:
        """The requests that have not succeeded, and one more if a script has thrown an error."""
        return self._unanswered + bool(self._script_errors)

    def record_script_error(self) -> None:
        self._script_errors += 1

    async def get(self, request: ResourceRequest) -> Resource | None:
        """None if it is refused or fails."""
        is_prefetch = any(name.lower() == "sec-purpose" for name in request.headers)
        is_stream = request.headers.get("Accept") == "text/event-stream"
        if is_prefetch or is_stream or request.resource_type not in _TYPES or request.method not in _METHODS:
            return None
        self._requests += 1
        self._unanswered += 1
        if self._requests > MAX_REQUESTS or not self._may_reach(request.url):
            return None
        async with self._downloading:
            if self._bytes > MAX_BYTES:
                return None
            if request.resource_type in _STATIC_TYPES:
                key = (request.url, request.headers.get("Origin"))
                loading = self._cache.get(key, lambda: self._load(request))
            else:
                loading = self._load(request)
            resource = await asyncio.shield(loading)  # A download ends in order, even if the page has ended first.
            self._bytes += len(resource.body)
        self.had_outage |= resource.is_transient
        self._unanswered -= 0 < resource.status < 400
        return resource if resource.status else None

    def _may_reach(self, requested: str) -> bool:
        """What the user has granted is for the user's own sites, and not for any page that knows their address."""
        if (url := normalise(requested)) is None:
            return False
        logins, private = self._access.logins, self._access.private_endpoints
        if origin_of(url) in logins and origin_of(self._url) not in logins and owner_of(url) != owner_of(self._url):
            return False
        return endpoint_of(url) not in private or endpoint_of(self._url) in private

    async def _load(self, request: ResourceRequest) -> Resource:
        headers = {name: value for name, value in request.headers.items() if not name.lower().startswith(_OUR_HEADERS)}
        meta = {"download_maxsize": self._max_body_bytes, "verbatim_url": True}
        try:
            response = await self._download(
                Request(request.url, method=request.method, headers=headers, body=request.body, meta=meta)
            )
        except DownloadError as error:
            return Resource(0, [], b"", error.is_transient)
        return Resource(response.status, headers_of(response), response.body, is_temporary(response.status))
