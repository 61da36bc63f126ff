"""Keeps rendering itself from looking like a change: a page is compared with a copy that was made in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...features.changes.comparison import Repetition, compare
from ...features.changes.versions import Version
from ...features.documents.quality import SCRIPT_SHELL
from ...store.page_store import PageStore
from ..contract import PageSnapshot
from .moves import CopyPair, ParseStored, old_and_new
from .tracking import Finding, Tracker, UrlResult

_PARTIAL_GAIN = 0.9


@dataclass
class SourceFinder:
    """Adds what it finds to the tracker's `sources` and `findings`."""

    tracker: Tracker
    page_store: PageStore
    parse_stored: ParseStored
    is_rendering: bool
    """If not, a page that comes without rendering has not failed."""
    _examined: dict[str, PageSnapshot] = field(default_factory=dict)

    def examine(self, url_results: Mapping[str, UrlResult]) -> None:
        tracker, olds, news = self.tracker, {}, {}
        for url, url_result in url_results.items():
            old, new = tracker.copy_of(url), url_result.fetch.copy
            if old and new and self._examined.get(url) is not new and (old.is_rendered or new.is_rendered):
                self._examined[url] = new
                tracker.sources.pop(url, None)
                if old.is_rendered != new.is_rendered or _is_partial(old, new) or _is_partial(new, old):
                    olds[url], news[url] = old, new
        old_sources, new_sources = self._sources_of(olds), self._sources_of(news)
        pairs = []
        for url, old in olds.items():
            was, now = old_sources.get(url), new_sources.get(url)
            if was is None or now is None:  # The store has lost a body.
                tracker.sources[url] = (old, old)
            # A site that has become an app, or has ceased to be one, has its text in the stored copies alone.
            elif (was.quality == SCRIPT_SHELL) == (now.quality == SCRIPT_SHELL):
                tracker.sources[url] = (was, now)
                if self._has_failed(url, old, news[url]):
                    pairs.append(CopyPair(url, was, url, now))
        for was, now in old_and_new(self.page_store, pairs):
            if compare(was, now, _no_repetition(was), _no_repetition(now), set()) is None:
                tracker.findings[was.url] = Finding.NOT_RENDERED

    def _has_failed(self, url: str, old: PageSnapshot, new: PageSnapshot) -> bool:
        has_lost = bool(old.render_gain) and (not new.is_rendered or _is_partial(new, old))
        return self.is_rendering and has_lost and not self.tracker.has_failed_for_a_week(url)

    def _sources_of(self, copies: Mapping[str, PageSnapshot]) -> dict[str, PageSnapshot]:
        stored = [
            (url, replace(copy, body_id=body_id))
            for url, copy in copies.items()
            if (body_id := copy.source_body_id) is not None and body_id in self.page_store.bodies
        ]
        plain = {url: copy for url, copy in copies.items() if not copy.is_rendered}
        return plain | (self.parse_stored(stored) if stored else {})


def _is_partial(copy: PageSnapshot, other: PageSnapshot) -> bool:
    """More went wrong while it was rendered, and its scripts added less."""
    has_more_faults = (copy.render_faults or 0) > (other.render_faults or 0)
    return has_more_faults and (copy.render_gain or 0) < _PARTIAL_GAIN * (other.render_gain or 0)


def _no_repetition(version: Version) -> Repetition:
    never = [False] * len(version.block_kinds)
    return Repetition(never, never)
