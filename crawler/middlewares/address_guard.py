"""Looks a name up, and refuses a private address that the user has not granted."""

import asyncio
import socket
import time
from typing import TYPE_CHECKING

from scrapy import Request

from ...store.urls import host_of, origin_of
from ..address_guard import names_private_address, port_of, public_only
from ..outcomes import DownloadError, Outcome
from .base import PolicyMiddleware, url_of

if TYPE_CHECKING:
    from ..spider import ShardSpider

_CACHE_S = 300
_MAX_ADDRESSES = 16
_NO_SUCH_NAME = (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME))


class AddressLearnedError(Exception):
    """Ends a request that only asked where its host is. The dispatcher must know that before any real one."""


class AddressGuardMiddleware(PolicyMiddleware):
    """The download handler connects to the very addresses that were checked, so a name cannot change in between."""

    def __init__(self, spider: "ShardSpider") -> None:
        super().__init__(spider)
        self._known: dict[str, tuple[float, tuple[str, ...]]] = {}

    async def process_request(self, request: Request) -> None:
        url = url_of(request)
        name, origin = host_of(url), origin_of(url)
        may_be_private = (name, port_of(origin)) in self.spider.hosts.access.private_endpoints
        if not may_be_private and names_private_address(name):
            raise DownloadError(Outcome.PRIVATE_ADDRESS, f"{origin} is a private address")
        addresses = () if request.meta.get("proxy") else await self._addresses(name)
        if not may_be_private:
            public_only(addresses, name)
        request.meta["addresses"] = self.spider.hosts.of(url).state.addresses = addresses
        if request.meta.get("only_look_up"):
            raise AddressLearnedError

    async def _addresses(self, name: str) -> tuple[str, ...]:
        expires_at, addresses = self._known.get(name, (0.0, ()))
        if expires_at > time.monotonic():
            return addresses
        try:
            answers = await asyncio.get_running_loop().getaddrinfo(name.strip("[]"), None, type=socket.SOCK_STREAM)
        except UnicodeError:
            raise DownloadError(Outcome.INVALID_URL, "the address cannot be requested") from None
        except OSError as error:
            if error.errno in _NO_SUCH_NAME:
                raise DownloadError(Outcome.DNS_ERROR, "the host name does not resolve") from None
            if not addresses:
                raise DownloadError(Outcome.DNS_ERROR, "the name server gave no answer", True) from None
        else:
            addresses = tuple(dict.fromkeys(str(answer[4][0]) for answer in answers))[:_MAX_ADDRESSES]
        self._known[name] = (time.monotonic() + _CACHE_S, addresses)
        return addresses
