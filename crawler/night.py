"""Brings what is remembered of each page up to date with tonight's crawl or archive."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from ..features.page_entry import PageEntry
from .contract import Copy
from .outcomes import Outcome
from .tracking import Sighting, State, Tracked, is_fresh, is_gone, standing_copy, strikes


@dataclass
class Night:
    before: Mapping[str, Tracked]
    tracked: dict[str, Tracked]
    hops: dict[str, int | None] = field(default_factory=dict)
    """Tonight's pages."""
    redirects: dict[str, str] = field(default_factory=dict)
    """From an address to where its redirects end."""
    events: dict[str, str] = field(default_factory=dict)
    """The pages that are new, gone or out_of_reach."""
    downloaded_bytes: int = 0

    def page_of(self, url: str) -> str | None:
        """The stored page that an address stands for. People often leave out, or add, what a site would correct."""
        scheme, _, rest = url.partition("://")
        other = f"{'https' if scheme == 'http' else 'http'}://{rest}"
        spellings = [url, other, *(near[:-1] if near.endswith("/") else f"{near}/" for near in (url, other))]
        pages = [self.redirects.get(spelling, spelling) for spelling in spellings]
        return next((page for page in (*pages, url) if page in self.tracked), None)

    def entries(self, copies: Mapping[str, Copy]) -> list[PageEntry]:
        return [
            PageEntry(url, copy.record_id, self.hops.get(url), copy.quality, copy.noindex, self.tracked[url].first_seen)
            for url, copy in sorted(copies.items())
        ]


def settle(before: Mapping[str, Tracked], sightings: Mapping[str, Sighting], now: datetime, trial: bool) -> Night:
    night = Night(before, dict(before))
    for url, sighting in sightings.items():
        night.downloaded_bytes += sighting.fetch.size
        if not sighting.in_reach:
            continue
        fetch, destination, tracked = sighting.fetch, sighting.destination, before.get(url)
        if standing_copy(tracked, fetch, destination):
            night.hops[url] = sighting.hop
            night.tracked[url] = _present(tracked, sighting, now)
            if tracked is None:
                night.events[url] = "new"
            continue
        if fetch.location:
            night.redirects[url] = destination.url
        if tracked and tracked.state != State.GONE and is_gone(tracked, destination):
            night.events[url] = State.GONE
            night.tracked[url] = replace(_failed(tracked, sighting, now), state=State.GONE)
    for url, tracked in before.items():
        if not trial and tracked.state == State.LIVE and url not in night.hops and url not in night.events:
            night.tracked[url] = replace(tracked, state=State.OUT_OF_REACH)
            night.events[url] = State.OUT_OF_REACH
    return night


def _present(tracked: Tracked | None, sighting: Sighting, now: datetime) -> Tracked:
    fetch = sighting.fetch
    if tracked is None:
        return Tracked(fetch.copy, State.LIVE, 1, now, now, now)
    if is_fresh(tracked, fetch):
        return Tracked(fetch.copy, State.LIVE, tracked.version, tracked.first_seen, tracked.last_changed, now)
    was_tried = sighting.destination.outcome != Outcome.MAX_HOURS
    return replace(_failed(tracked, sighting, now) if was_tried else tracked, state=State.LIVE)


def _failed(tracked: Tracked, sighting: Sighting, now: datetime) -> Tracked:
    missing, dead = strikes(tracked, sighting.destination)
    since = tracked.failing_since or now
    return replace(tracked, last_tried=now, failing_since=since, missing_nights=missing, dead_nights=dead)
