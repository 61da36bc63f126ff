"""The proxy that the environment names for an origin."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

from .address_guard import endpoint_of


class Proxies:
    """Reading the environment for each request would be a quarter of its cost."""

    def __init__(self) -> None:
        self._by_scheme = getproxies()
        self._by_origin: dict[str, str | None] = {}

    def of(self, origin: str) -> str | None:
        if origin not in self._by_origin:
            proxy = self._by_scheme.get(origin.partition(":")[0])
            self._by_origin[origin] = proxy if proxy and not self._is_exempt(origin) else None
        return self._by_origin[origin]

    def _is_exempt(self, origin: str) -> bool:
        """`no_proxy` may hold domains, hosts with a port, and networks."""
        host, port = endpoint_of(origin)
        for entry in self._by_scheme.get("no", "").split(","):
            with suppress(ValueError):
                if ip_address(host.strip("[]")) in ip_network(entry.strip(), strict=False):
                    return True
        return bool(proxy_bypass(f"{host}:{port}"))
