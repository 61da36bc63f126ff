"""Looks a name up, and refuses a private address that the user has not granted."""

from scrapy import Request

from ...store.urls import origin_of
from ..address_guard import endpoint_of, names_private_address, public_only
from ..outcomes import DownloadError, Outcome
from .base import PolicyMiddleware, url_of


class AddressGuardMiddleware(PolicyMiddleware):
    """The download handler connects to the very addresses that were checked, so a name cannot change in between."""

    async def process_request(self, request: Request) -> None:
        url = url_of(request)
        name, port = endpoint_of(url)
        may_be_private = (name, port) in self.spider.hosts.access.private_endpoints
        if not may_be_private and names_private_address(name):
            raise DownloadError(Outcome.PRIVATE_ADDRESS, f"{origin_of(url)} is a private address")
        if request.meta.get("proxy"):
            return
        addresses = await self.spider.resolver.addresses(name)
        if not may_be_private:
            public_only(addresses, name)
        request.meta["addresses"] = self.spider.hosts.of(url).state.addresses = addresses
