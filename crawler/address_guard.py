"""Keeps public pages from leading the crawler to private addresses."""

import ipaddress
from collections.abc import Collection
from functools import lru_cache

from ..store.urls import host_of
from .outcomes import DownloadError, Outcome

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


@lru_cache(maxsize=4096)
def is_private(address: str) -> bool:
    """Anything but a global unicast address, also when wrapped in IPv6."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64 or int(ip) >> 32 == 0:
            ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        elif ip.is_site_local:
            return True
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast


@lru_cache(maxsize=4096)
def names_private_address(host: str) -> bool:
    """What can be told without a resolver, and so also behind a proxy. Takes a normalised host name."""
    if f".{host.rstrip('.')}".endswith(".localhost"):
        return True
    try:
        return is_private(host.strip("[]"))
    except ValueError:
        return False


def public_only(addresses: Collection[str], host: str) -> None:
    """Checks the very answer that the connection will use, so that the name cannot resolve differently in between."""
    if any(map(is_private, addresses)):
        raise DownloadError(Outcome.PRIVATE_ADDRESS, f"{host} resolves to a private address")


def endpoint_of(url: str) -> tuple[str, int]:
    """The host and the port of a normalised address or of an origin."""
    scheme, _, authority = url.split("/", 3)[:3]
    port = authority.rpartition("]")[2].partition(":")[2]
    return host_of(url), int(port) if port else 443 if scheme == "https:" else 80
