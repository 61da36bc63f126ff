"""What the user grants the crawler beyond the public web: private addresses, and logins."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..store.urls import normalise, server_of
from .address_guard import endpoint_of

Cookies = tuple[bytes, ...]
"""Lines as in a cookies.txt."""


@dataclass(frozen=True, slots=True)
class Login:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    cookies: Cookies = field(default=(), repr=False)


@dataclass(slots=True)
class Access:
    private_endpoints: set[tuple[str, int]] = field(default_factory=set)
    """Hosts, each with a port on which it may have a private address."""
    logins: dict[str, Login] = field(default_factory=dict)
    """By origin."""

    def allow_private(self, origin: str) -> None:
        host, port = endpoint_of(origin)
        # A site that is named without a port may move its visitors to HTTPS.
        self.private_endpoints |= {(host, port), (host, 443 if port == 80 else port)}

    def add(self, other: "Access") -> None:
        """Of two logins for one origin, the earlier stays."""
        self.private_endpoints |= other.private_endpoints
        for origin, login in other.logins.items():
            self.logins.setdefault(origin, login)

    def by_server(self) -> dict[str, "Access"]:
        """Split up, so that a worker is sent only what it needs."""
        parts: dict[str, Access] = defaultdict(Access)
        for host, port in self.private_endpoints:
            for scheme in ("http", "https"):
                parts[server_of(normalise(f"{scheme}://{host}:{port}/") or "")].private_endpoints.add((host, port))
        for origin, login in self.logins.items():
            parts[server_of(f"{origin}/")].logins[origin] = login
        return parts
