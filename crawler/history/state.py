"""What the later stages need to know of the pages, once the crawl is over."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ...features.page_entry import PageEntry
from ...store.urls import origin_of
from ..opt_outs import OriginFiles
from .moves import moved_origins


@dataclass(frozen=True)
class CrawlState:
    tracked: dict[str, PageEntry | None]
    """Every page that was ever stored. None if its copy is no longer kept."""
    hops: dict[str, int | None]
    """Tonight's pages, in alphabetical order."""
    redirects: dict[str, str]
    """From an address to where its redirects end."""
    aliases: dict[str, str]
    """From an address that is no page to the page that it is an alias of."""
    origins: dict[str, OriginFiles]
    """Those that have a file with opt-outs."""

    def page_of(self, url: str) -> str | None:
        """The stored page that an address means. People often leave out, or add, what a site would correct.

        A redirect is followed unless the address is a known alias of another page.
        """
        origin = origin_of(url)
        scheme, _, authority = origin.partition("://")
        origins = [origin, f"{'https' if scheme == 'http' else 'http'}://{authority}"]
        origins += [self._moved_origins[old] for old in origins if old in self._moved_origins]
        spellings = [other + url[len(origin) :] for other in origins]
        spellings += [near[:-1] if near.endswith("/") else f"{near}/" for near in spellings]
        for spelling in spellings:
            for page in (self.aliases.get(spelling, spelling), self.redirects.get(spelling)):
                if page in self.tracked:
                    return page
        return None

    @cached_property
    def _moved_origins(self) -> dict[str, str]:
        return dict(moved_origins(self.aliases.items()))

    def entries(self, urls: Iterable[str]) -> list[PageEntry]:
        """Those of these addresses that have a stored copy, in alphabetical order."""
        return list(filter(None, map(self.tracked.get, sorted(urls))))
