"""Brings what is remembered of each page up to date with tonight's crawl or archive."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from ..outcomes import Outcome
from .tracking import Finding, PageState, TrackedPage, Tracker, UrlResult


@dataclass
class Update:
    tracker: Tracker
    tracked: dict[str, TrackedPage]
    """Every page that was ever stored. One whose content has changed still has its old version number."""
    hops: dict[str, int | None] = field(default_factory=dict)
    """Tonight's pages."""
    events: dict[str, str] = field(default_factory=dict)
    """The pages that are new, gone or out_of_reach."""
    downloaded_bytes: int = 0


def update_pages(
    tracker: Tracker, url_results: Mapping[str, UrlResult], trial: bool, released: Container[str] = ()
) -> Update:
    """A page of `released` that is not reached makes no event: a focused crawl let it go, as off topic."""
    before = tracker.before
    update = Update(tracker, dict(before))
    for url, url_result in url_results.items():
        update.downloaded_bytes += url_result.fetch.size
        if not url_result.in_reach:
            continue
        fetch, destination, tracked = url_result.fetch, url_result.destination, before.get(url)
        if tracker.current_copy(fetch, destination):
            update.hops[url] = url_result.hop
            page = update.tracked[url] = _present(tracker, url_result)
            # A page whose last copy was pruned cannot be compared, and needs a version of its own all the same.
            if tracked and (tracked.copy is None or _has_other_rendering(tracker, url, page)):
                page.version += 1
            tracker.aliases.pop(url, None)
            if tracked is None:
                update.events[url] = "new"
            continue
        if tracked and tracked.state != PageState.GONE and tracker.is_gone(url, destination):
            update.events[url] = PageState.GONE
            update.tracked[url] = replace(_failed(tracker, url_result), state=PageState.GONE)
    for url, tracked in before.items():
        if not trial and tracked.state == PageState.LIVE and url not in update.hops and url not in update.events:
            update.tracked[url] = replace(tracked, state=PageState.OUT_OF_REACH)
            if url not in released:
                update.events[url] = PageState.OUT_OF_REACH
    return update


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


def _has_other_rendering(tracker: Tracker, url: str, page: TrackedPage) -> bool:
    """The page has gained or lost the text of its scripts. That is no change, but its stored text is another."""
    if url not in tracker.sources:
        return False
    old, new = tracker.copy_of(url), page.copy
    return bool(old and new and (old.render_gain or 0) != (new.render_gain or 0))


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
