"""Compares a crawl's answers with the last night's pages, and tells the frontier what follows from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...features.documents.quality import OK
from ...store.urls import owner_of
from ..contract import Fetch
from ..frontier.graph import Frontier
from ..outcomes import WITHDRAWN
from ..statuses import MISSING_STATUSES
from .moves import MoveFinder
from .outages import OutageFinder
from .tracking import Tracker, UrlResult


@dataclass
class LastNightComparison:
    frontier: Frontier
    tracker: Tracker
    moves: MoveFinder
    outages: OutageFinder
    probes: set[str] = field(default_factory=set, init=False)
    """The made-up addresses whose answers would tell more."""
    _kept_redirects: set[str] = field(default_factory=set, init=False)

    def examine(self, url_results: Mapping[str, UrlResult]) -> bool:
        """Whether that changes the plan."""
        tracker, frontier = self.tracker, self.frontier
        known = (dict(tracker.findings), len(tracker.renamed), len(self.probes), len(self._kept_redirects))
        self.moves.examine(url_results)
        self.probes |= self.outages.examine(url_results, self._final_answer)
        self._keep_redirects(url_results)
        for url in (*tracker.findings, *tracker.renamed):
            if url in frontier.fetches and url not in self._kept_redirects:
                frontier.record(frontier.fetches[url])
        return known != (tracker.findings, len(tracker.renamed), len(self.probes), len(self._kept_redirects))

    def _keep_redirects(self, url_results: Mapping[str, UrlResult]) -> None:
        """A page that was reached through a redirect shares the outage, or the hijack, of the redirecting address."""
        for url in self.tracker.aliases.keys() & url_results.keys() - self._kept_redirects:
            url_result, page = url_results[url], self.tracker.resolve_alias(url)
            fetch, end = url_result.fetch, url_result.destination
            is_reached = page in url_results and url_results[page].in_reach
            if is_reached or not url_result.in_reach or not self.tracker.is_live(page) or fetch.copy:
                continue
            if fetch.location:
                has_moved_within_site = owner_of(end.url) == owner_of(page) and end.copy and end.copy.quality == OK
                is_short_link = url_result.hop != 0 and owner_of(url) != owner_of(page)
                if is_short_link or (has_moved_within_site and not self.outages.is_short(end)):
                    continue
                self.frontier.record(replace(fetch, url=page, size=0, detail=f"as {url} does, which led here"))
            elif fetch.outcome in WITHDRAWN or fetch.http_status in MISSING_STATUSES:
                continue
            self._kept_redirects.add(url)
            self.frontier.set_redirect(url, page)

    def _final_answer(self, url: str) -> Fetch | None:
        return self.frontier.chain(fetch)[-1] if (fetch := self.frontier.fetches.get(url)) else None
