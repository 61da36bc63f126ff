"""Finds the pages that have a new address, so that each keeps its labels and its history."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...features.changes.versions import Version, read_versions
from ...features.documents.quality import OK
from ...store.page_store import PageStore
from ...store.urls import host_of, origin_of, without_scheme_and_www
from ..contract import PageSnapshot
from .tracking import Tracker, UrlResult

ParseStored = Callable[[Iterable[tuple[str, PageSnapshot]]], dict[str, PageSnapshot]]


class CopyPair(NamedTuple):
    """A page's last copy, and an answer of tonight to compare it with."""

    old_url: str
    old: PageSnapshot
    new_url: str
    new: PageSnapshot


def differ_in_scheme_or_www(url: str, other: str) -> bool:
    if url == other or without_scheme_and_www(url) != without_scheme_and_www(other):
        return False
    return url[:5] != other[:5] or host_of(url) != host_of(other)  # Or it is another port.


def moved_origins(redirects: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """The old and new origins of the redirects that change only the scheme or the `www.`."""
    return {(origin_of(old), origin_of(new)) for old, new in redirects if differ_in_scheme_or_www(old, new)}


def old_and_new(page_store: PageStore, pairs: list[CopyPair]) -> Iterator[tuple[Version, Version]]:
    old = read_versions(page_store, [(pair.old_url, pair.old.record_id) for pair in pairs])
    return zip(old, read_versions(page_store, [(pair.new_url, pair.new.record_id) for pair in pairs]), strict=True)


@dataclass
class MoveFinder:
    """Adds what it finds to the tracker's `aliases` and `renamed`."""

    tracker: Tracker
    page_store: PageStore
    parse_stored: ParseStored
    _same: dict[tuple[str, str], bool] = field(default_factory=dict)

    def examine(self, url_results: Mapping[str, UrlResult]) -> None:
        tracker = self.tracker
        pages = {url: copy for url, url_result in url_results.items() if (copy := url_result.fetch.copy)}
        redirects = {
            url: url_result.destination.url for url, url_result in url_results.items() if url_result.fetch.location
        }
        self._follow_scheme_and_www(pages, moved_origins(redirects.items()))
        ends = {url: end for url, end in redirects.items() if end in pages and pages[end].quality == OK}
        earlier = {url: page for url, end in ends.items() if (page := tracker.resolve_alias(url)) != end}
        known = {url: page for url, page in earlier.items() if tracker.copy_of(page)}
        self._compare([(page, ends[url]) for url, page in known.items()], pages)
        origins = {}
        for url, page in earlier.items():
            if url not in known or self._same[page, ends[url]]:
                tracker.aliases |= {old: ends[url] for old in (url, page) if old not in pages}
                tracker.aliases.pop(ends[url], None)
                origins[origin_of(page)] = origin_of(ends[url])
        # The other pages of a site that has a new name are no longer linked under the old one.
        moved = [
            (url, new)
            for url in (tracker.before if origins else ())
            if (origin := origin_of(url)) in origins and (new := origins[origin] + url[len(origin) :]) in pages
            if url not in url_results and tracker.is_live(url) and tracker.copy_of(url)
        ]
        self._compare(moved, pages)
        tracker.aliases |= {old: new for old, new in moved if self._same[old, new]}

    def _follow_scheme_and_www(self, pages: Mapping[str, PageSnapshot], origins: set[tuple[str, str]]) -> None:
        """A redirect shows that an origin has moved, and so do most of its pages when they are the same."""
        tracker, before = self.tracker, self.tracker.before
        absent = {without_scheme_and_www(url): url for url in before if url not in pages}
        pairs = [
            (old, new)
            for new in (pages if absent else ())
            if (old := absent.get(without_scheme_and_www(new))) and differ_in_scheme_or_www(old, new)
            if new not in before or tracker.aliases.get(old) != new
        ]
        unproven = [pair for pair in pairs if not moved_origins([pair]) <= origins and tracker.copy_of(pair[0])]
        self._compare(unproven, pages)
        votes: Counter[tuple[str, str]] = Counter()
        for old, new in unproven:
            votes[origin_of(old), origin_of(new)] += 1 if self._same[old, new] else -1
        origins = origins | {pair for pair, lead in votes.items() if lead >= 0}
        renamed = {}
        for old, new in pairs:
            if old in before and (self._same.get((old, new)) or (origin_of(old), origin_of(new)) in origins):
                tracker.aliases[old] = new
                tracker.aliases.pop(new, None)
                if new not in before:
                    renamed[old], before[new] = new, before.pop(old)
        # Its relative links now lead to the new origin, which is no change.
        held = [(new, copy) for new in renamed.values() if (copy := before[new].copy)]
        copies = self.parse_stored(pair for pair in held if pair[1].body_id in self.page_store.bodies) if held else {}
        before |= {new: replace(before[new], copy=copies.get(new)) for new, _ in held}
        tracker.renamed |= renamed

    def _compare(self, moves: list[tuple[str, str]], pages: Mapping[str, PageSnapshot]) -> None:
        tracker = self.tracker
        pairs = [
            CopyPair(old, copy, new, pages[new])
            for old, new in dict.fromkeys(moves)
            if (old, new) not in self._same and (copy := tracker.copy_of(old))
        ]
        for old, new in old_and_new(self.page_store, pairs):
            # A site may give one title to all of its pages, and send those that it removed to its front page.
            self._same[old.url, new.url] = old.is_same_page(new, trust_title=not tracker.is_live(new.url))
