"""One seed, and the access that a list of seeds grants."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from ada_url import URL

from ...store.urls import from_typed, origin_of, with_scheme, without_secrets
from ..access import Access, Login


@dataclass(slots=True)
class Seed:
    typed: str = field(repr=False)
    label: str
    place: str
    """A file and line, or a sitemap's address. Below a nested index: "SITEMAP in INDEX"."""
    trusted: bool
    """The user listed it, so it may be on a private network. Bookmarks and remote lists hold all sorts."""
    url: str | None = field(init=False)

    def __post_init__(self) -> None:
        self.url = from_typed(self.typed)

    @property
    def given(self) -> str:
        return without_secrets(self.typed)

    @property
    def secret_url(self) -> str | None:
        """The address with its token, if it has one."""
        if self.url is None or self.given == self.typed:
            return None
        parts = URL(with_scheme(self.typed))
        return origin_of(self.url) + parts.pathname + parts.search

    @property
    def is_bare(self) -> bool:
        """It was given without a scheme."""
        return not re.match(r"\W*https?:", self.typed, re.I)

    def shares_origin(self, url: str | None) -> bool:
        return self.url is not None and url is not None and origin_of(self.url) == origin_of(url)

    @property
    def authorization(self) -> str | None:
        if self.url is None or "@" not in self.typed or not (parts := URL(with_scheme(self.typed))).username:
            return None
        return "Basic " + base64.b64encode(unquote(f"{parts.username}:{parts.password}").encode()).decode()


def access_for(seeds: list[Seed]) -> Access:
    access = Access()
    for seed in seeds:
        if seed.url is None:
            continue
        origin = origin_of(seed.url)
        if seed.trusted:
            access.allow_private(origin)
        if secret := seed.authorization:
            # A password that may go in the clear may also go to the same place over HTTPS.
            for granted in (origin, origin.replace("http://", "https://", 1)):
                access.logins[granted] = Login({"Authorization": secret})
    return access
