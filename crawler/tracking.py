"""What is remembered of a page from night to night, and when a failure becomes evidence that it is gone."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ..features.quality import STAND_INS
from .contract import Copy, Fetch
from .outcomes import UNREACHABLE, WITHDRAWN, Outcome

MISSING_NIGHTS = 2
DEAD_NIGHTS = 7


class State(StrEnum):
    LIVE = "live"
    GONE = "gone"
    OUT_OF_REACH = "out_of_reach"


@dataclass(slots=True)
class Tracked:
    copy: Copy | None
    """The last good one, until it is pruned."""
    state: State
    version: int
    first_seen: datetime
    last_changed: datetime
    last_tried: datetime
    failing_since: datetime | None = None
    missing_nights: int = 0
    dead_nights: int = 0


def is_fresh(tracked: Tracked | None, fetch: Fetch) -> bool:
    """Whether tonight's response is the page. A wall in the place of a good page is an outage."""
    if fetch.copy is None:
        return False
    held = tracked and tracked.copy
    return not held or fetch.copy.quality not in STAND_INS or held.quality in STAND_INS


def strikes(tracked: Tracked, fetch: Fetch) -> tuple[int, int]:
    """Nights with a 404 and nights of a dead domain since the last good copy, with tonight's failure."""
    silent = fetch.outcome in UNREACHABLE and fetch.http_status != 429
    dead = silent or (fetch.copy is not None and fetch.copy.quality in ("parked", "not_found"))
    return tracked.missing_nights + (fetch.http_status == 404), tracked.dead_nights + dead


def is_gone(tracked: Tracked, fetch: Fetch) -> bool:
    missing_nights, dead_nights = strikes(tracked, fetch)
    evidence = fetch.http_status == 410 or missing_nights >= MISSING_NIGHTS or dead_nights >= DEAD_NIGHTS
    return evidence or tracked.state == State.GONE


def standing_copy(tracked: Tracked | None, fetch: Fetch, destination: Fetch) -> Copy | None:
    """The copy that stands for the page tonight, and whose links lead on.

    `destination` is the end of the fetch's redirects. A page that redirects to a good one has moved; a page that
    redirects to a login, an error or a parked domain is having an outage.
    """
    if is_fresh(tracked, fetch):
        return fetch.copy
    if tracked is None or destination.outcome in WITHDRAWN or is_gone(tracked, destination):
        return None
    moved = fetch.outcome == Outcome.REDIRECT and is_fresh(tracked, destination)
    left_for_good = fetch.http_status in (301, 308) and destination.outcome == Outcome.DENIED_DOMAIN
    return None if moved or left_for_good or destination.outcome == Outcome.OUT_OF_SCOPE else tracked.copy


@dataclass(slots=True)
class Sighting:
    """A URL's place in tonight's crawl or archive."""

    fetch: Fetch
    destination: Fetch
    hop: int | None = None
    linked_from: str | None = None
    in_reach: bool = True
    """False where a cap or a list passed it over."""
