"""What is remembered of a page from night to night, and when a failure becomes evidence that it is gone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from ...features.documents.quality import PLACEHOLDERS
from ..contract import Fetch, PageSnapshot
from ..outcomes import UNREACHABLE, WITHDRAWN, Outcome
from ..statuses import PERMANENT_REDIRECTS

MISSING_DAYS = 2
DEAD_DAYS = 7
_SLACK = timedelta(hours=4)  # Nights do not start at quite the same time.
_DAY, _WEEK = timedelta(days=1) - _SLACK, timedelta(days=7) - _SLACK


class PageState(StrEnum):
    LIVE = "live"
    GONE = "gone"
    OUT_OF_REACH = "out_of_reach"


class Finding(StrEnum):
    """What tonight's answer turned out to be, once it was compared with the page's last copy."""

    NOTICE = "a notice in place of the page"
    NOT_FOUND = "the text that a made-up address gives"
    DOUBTFUL = "a short text that may be a notice"
    ACCEPTED = "a short text that has stayed for a week"
    HIJACKED = "a redirect to an unrelated page"
    VANDALISED = "a blanked or defaced page"
    NOT_RENDERED = "its scripts did not give all of its text"


# These replace the copy. Its old links are still followed, to see whether the host's other pages work.
_STORED = (Finding.VANDALISED, Finding.ACCEPTED)


@dataclass(slots=True)
class TrackedPage:
    copy: PageSnapshot | None
    """The last good one, until it is pruned."""
    state: PageState
    version: int
    first_seen: datetime
    last_changed: datetime
    last_tried: datetime
    failing_since: datetime | None = None
    missing_nights: int = 0
    dead_nights: int = 0
    last_counted: datetime | None = None
    """When a failure last added to those two."""
    held_since: datetime | None = None
    """Since when the copy is used in place of a notice with no known phrase, a doubtful text or a hijack."""
    hijacked_to: str | None = None
    record_before_vandalism: int | None = None


def resolve_alias(aliases: Mapping[str, str], url: str) -> str:
    """The address at the end of a chain of aliases, or `url` if it is no alias."""
    passed = {url}
    while (url := aliases.get(url, url)) not in passed:
        passed.add(url)
    return url


@dataclass
class Tracker:
    """Decides which copy of each page is used tonight."""

    before: dict[str, TrackedPage]
    """What was remembered. A page that has moved to HTTPS or `www.` tonight is under its new address."""
    now: datetime
    aliases: dict[str, str] = field(default_factory=dict)
    """From an address that is no page to the page that it is an alias of."""
    findings: dict[str, Finding] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    """From old to new, the pages whose history moves with them tonight."""
    diverted: dict[str, str] = field(default_factory=dict)
    """The pages that have begun to redirect to another site, and where to."""
    has_new_parser: bool = False
    """The stored pages were last read by another parser, or with other ignored selectors."""
    sources: dict[str, tuple[PageSnapshot, PageSnapshot]] = field(default_factory=dict)
    """The old and new response of a page whose two copies differ by how they were rendered. These are compared."""

    def resolve_alias(self, url: str) -> str:
        return resolve_alias(self.aliases, url)

    def is_fresh(self, url: str, fetch: Fetch) -> bool:
        """Whether the response is the page. A login page or a notice in place of a good page is an outage."""
        if fetch.copy is None:
            return False
        if finding := self.findings.get(url):
            return finding in _STORED
        held = self.copy_of(url)
        return not held or fetch.copy.quality not in PLACEHOLDERS or held.quality in PLACEHOLDERS

    def copy_of(self, url: str) -> PageSnapshot | None:
        return tracked.copy if (tracked := self.before.get(url)) else None

    def is_live(self, url: str) -> bool:
        return url in self.before and self.before[url].state == PageState.LIVE

    def was_held_for_a_week(self, url: str) -> bool:
        since = self.before[url].held_since
        return since is not None and self.now - since >= _WEEK

    def has_failed_for_a_week(self, url: str) -> bool:
        since = self.before[url].failing_since
        return since is not None and self.now - since >= _WEEK

    def failed_days(self, url: str, fetch: Fetch) -> tuple[int, int]:
        """Days with a 404 and days of a dead domain since the last good copy, with tonight's failure."""
        tracked = self.before[url]
        last = tracked.last_counted
        if last and (self.now - last < _DAY or self.now.date() == last.date()):
            return tracked.missing_nights, tracked.dead_nights
        silent = fetch.outcome in UNREACHABLE and fetch.http_status != 429
        reports_dead = fetch.copy is not None and fetch.copy.quality in ("parked", "not_found")
        dead = silent or reports_dead or self.findings.get(url) == Finding.NOT_FOUND
        return tracked.missing_nights + (fetch.http_status == 404), tracked.dead_nights + dead

    def is_gone(self, url: str, fetch: Fetch) -> bool:
        missing_days, dead_days = self.failed_days(url, fetch)
        evidence = fetch.http_status == 410 or missing_days >= MISSING_DAYS or dead_days >= DEAD_DAYS
        return evidence or self.before[url].state == PageState.GONE

    def current_copy(self, fetch: Fetch, destination: Fetch) -> PageSnapshot | None:
        """The page's copy for tonight, whose links are followed.

        `destination` is the end of the fetch's redirects. A page that redirects to a good one has moved; a page that
        redirects to a login, an error or a parked domain is having an outage.
        """
        url = fetch.url
        if self.is_fresh(url, fetch):
            return fetch.copy
        if url not in self.before or self.is_gone(url, destination):
            return None
        moved = fetch.outcome == Outcome.REDIRECT and self.is_fresh(url, destination)
        left_permanently = fetch.http_status in PERMANENT_REDIRECTS and destination.outcome == Outcome.DENIED_DOMAIN
        is_withdrawn = destination.outcome in WITHDRAWN or destination.outcome == Outcome.OUT_OF_SCOPE
        has_left = (moved or left_permanently or is_withdrawn) and self.findings.get(url) != Finding.HIJACKED
        return None if has_left else self.copy_of(url)

    def record_before_vandalism(self, url: str) -> int | None:
        """The record whose links are followed for another week, so that a defaced page does not lose a whole site."""
        if (tracked := self.before.get(url)) is None:
            return None
        earlier = tracked.record_before_vandalism if self.now - tracked.last_changed < _WEEK else None
        if earlier is None and tracked.copy and self.findings.get(url) in _STORED:
            return tracked.copy.record_id
        return earlier


@dataclass(slots=True)
class UrlResult:
    """A URL's place in tonight's crawl or archive."""

    fetch: Fetch
    destination: Fetch
    hop: int | None = None
    linked_from: str | None = None
    in_reach: bool = True
    """False where a cap or a list passed it over."""


def copies_in_reach(url_results: Mapping[str, UrlResult]) -> dict[str, PageSnapshot]:
    """Tonight's answers that are a page of the crawl."""
    return {url: copy for url, found in url_results.items() if found.in_reach and (copy := found.fetch.copy)}
