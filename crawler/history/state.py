"""Brings what is remembered of each page up to date with tonight's crawl or archive."""

from collections.abc import Container, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...features.page_entry import PageEntry
from ...store.urls import origin_of
from ..opt_outs import OriginFiles
from ..outcomes import Outcome
from .moves import moved_origins
from .tracking import Finding, PageState, TrackedPage, Tracker, UrlResult


@dataclass
class CrawlState:
    tracker: Tracker
    tracked: dict[str, TrackedPage]
    hops: dict[str, int | None] = field(default_factory=dict)
    """Tonight's pages."""
    redirects: dict[str, str] = field(default_factory=dict)
    """From an address to where its redirects end."""
    events: dict[str, str] = field(default_factory=dict)
    """The pages that are new, gone or out_of_reach."""
    downloaded_bytes: int = 0
    origins: dict[str, OriginFiles] = field(default_factory=dict)

    @property
    def before(self) -> Mapping[str, TrackedPage]:
        return self.tracker.before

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
            for page in (self.tracker.resolve_alias(spelling), self.redirects.get(spelling)):
                if page in self.tracked:
                    return page
        return None

    @cached_property
    def _moved_origins(self) -> dict[str, str]:
        return dict(moved_origins(self.tracker.aliases.items()))

    def with_new_versions(self, changed: Set[str]) -> dict[str, TrackedPage]:
        """`tracked`, once it is known which pages' content has changed."""
        tracked = dict(self.tracked)
        for url in self.hops.keys() & self.before.keys():
            # A page whose last copy was pruned cannot be compared, and needs a version of its own all the same.
            if url in changed or self.before[url].copy is None or self._has_other_rendering(url):
                page = tracked[url] = replace(tracked[url], version=self.before[url].version + 1)
                if url in changed:
                    page.last_changed = self.tracker.now
                    if self.tracker.findings.get(url) != Finding.VANDALISED:
                        page.record_before_vandalism = None
        return tracked

    def _has_other_rendering(self, url: str) -> bool:
        """The page has gained or lost the text of its scripts. That is no change, but its stored text is another."""
        old, new = self.before[url].copy, self.tracked[url].copy
        return url in self.tracker.sources and bool(old and new and (old.render_gain or 0) != (new.render_gain or 0))

    def entries(self, urls: Iterable[str]) -> list[PageEntry]:
        """Those of these addresses that have a stored copy, in alphabetical order."""
        return [
            PageEntry(
                url,
                copy.record_id,
                self.hops.get(url),
                copy.quality,
                copy.noindex,
                page.first_seen,
                copy.media_type,
                copy.canonical_url,
            )
            for url in sorted(urls)
            if (page := self.tracked.get(url)) and (copy := page.copy)
        ]


def update_state(
    tracker: Tracker, url_results: Mapping[str, UrlResult], trial: bool, released: Container[str] = ()
) -> CrawlState:
    """A page of `released` that is not reached makes no event: a focused crawl let it go, as off topic."""
    before = tracker.before
    state = CrawlState(tracker, dict(before))
    for url, url_result in url_results.items():
        state.downloaded_bytes += url_result.fetch.size
        if not url_result.in_reach:
            continue
        fetch, destination, tracked = url_result.fetch, url_result.destination, before.get(url)
        if tracker.current_copy(fetch, destination):
            state.hops[url] = url_result.hop
            state.tracked[url] = _present(tracker, url_result)
            tracker.aliases.pop(url, None)
            if tracked is None:
                state.events[url] = "new"
            continue
        if fetch.location:
            state.redirects[url] = destination.url
        if tracked and tracked.state != PageState.GONE and tracker.is_gone(url, destination):
            state.events[url] = PageState.GONE
            state.tracked[url] = replace(_failed(tracker, url_result), state=PageState.GONE)
    for url, tracked in before.items():
        if not trial and tracked.state == PageState.LIVE and url not in state.hops and url not in state.events:
            state.tracked[url] = replace(tracked, state=PageState.OUT_OF_REACH)
            if url not in released:
                state.events[url] = PageState.OUT_OF_REACH
    return state


def _present(tracker: Tracker, url_result: UrlResult) -> TrackedPage:
    fetch, now = url_result.fetch, tracker.now
    if (tracked := tracker.before.get(fetch.url)) is None:
        return TrackedPage(fetch.copy, PageState.LIVE, 1, now, now, now)
    if tracker.is_fresh(fetch.url, fetch):
        fresh = TrackedPage(fetch.copy, PageState.LIVE, tracked.version, tracked.first_seen, tracked.last_changed, now)
        fresh.record_before_vandalism = tracker.record_before_vandalism(fetch.url)
        return fresh
    was_tried = url_result.destination.outcome != Outcome.MAX_HOURS
    return replace(_failed(tracker, url_result) if was_tried else tracked, state=PageState.LIVE)


def _failed(tracker: Tracker, url_result: UrlResult) -> TrackedPage:
    url, now = url_result.fetch.url, tracker.now
    tracked, finding = tracker.before[url], tracker.findings.get(url)
    page = replace(tracked, last_tried=now, failing_since=tracked.failing_since or now)
    if (days := tracker.failed_days(url, url_result.destination)) != (tracked.missing_nights, tracked.dead_nights):
        (page.missing_nights, page.dead_nights), page.last_counted = days, now
    if finding in (Finding.NOTICE, Finding.DOUBTFUL, Finding.HIJACKED):
        page.hijacked_to = url_result.destination.url if finding == Finding.HIJACKED else None
        continues = bool(page.hijacked_to) == bool(tracked.hijacked_to)
        page.held_since = (continues and tracked.held_since) or now
    return page
