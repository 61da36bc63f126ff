"""The crawl: plan, fetch what the plan admits, and plan again."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..features.documents.quality import OK
from ..store.urls import owner_of
from .contract import Fetch, Task
from .frontier.discovery import address_of, is_list
from .frontier.graph import Frontier
from .history.moves import MoveFinder
from .history.outages import OutageFinder
from .history.tracking import Tracker, UrlResult
from .outcomes import WITHDRAWN, Outcome
from .redirects import Redirects
from .rendering.planner import RenderPlanner
from .staging import Staging
from .workers.dispatcher import Dispatcher

# While answers are outstanding, the next hop waits this long for them. Then it starts, so that a slow host does not
# delay the others. Under a cap, a few pages may therefore be fetched and not kept.
_PLAN_INTERVAL_S = 1.0
_PLANNING_SHARE, _PLANNING_SHARE_WITH_IDLE_HOSTS = 0.05, 0.3


@dataclass
class Crawl:
    frontier: Frontier
    dispatcher: Dispatcher
    staging: Staging
    tracker: Tracker
    moves: MoveFinder
    outages: OutageFinder
    redirects: Redirects
    rendering: RenderPlanner
    parser_id: int
    deadline: float
    """No request starts after this monotonic time."""
    progress: Callable[[int, int], None]
    """Told how many addresses are done, and how many are waiting."""
    catching_up: bool = False
    """The last run met its deadline. Stored links then show the whole web at once, and the oldest pages go first."""
    next_round: Callable[[], list[str]] | None = None
    """Of a focused crawl: chooses more addresses, once all are answered."""
    _is_choosing: bool = field(default=False, init=False)
    _asked_as_lists: set[str] = field(default_factory=set, init=False)
    _probes: set[str] = field(default_factory=set, init=False)
    _kept_redirects: set[str] = field(default_factory=set, init=False)

    def run(self, resumed: Iterable[Fetch]) -> dict[str, UrlResult]:
        """A page that turns out to have an outage keeps its old links, so the crawl may have to go on after that."""
        for fetch in resumed:
            if fetch.copy is None or fetch.copy.parser_id == self.parser_id:
                self.frontier.record(fetch)
        self.redirects.try_https_first()
        while True:
            url_results = self._fetch_until(self.deadline)
            if time.monotonic() < self.deadline and self.rendering.plan(url_results):
                continue
            if self._compare_with_last_night(url_results):
                continue
            if self._is_choosing or not self.next_round:
                return url_results
            self._is_choosing = True  # Only now is it known how much of the budget the last night's pages need.

    def _compare_with_last_night(self, url_results: Mapping[str, UrlResult]) -> bool:
        """Whether that changes the plan."""
        tracker, frontier = self.tracker, self.frontier
        known = (dict(tracker.findings), len(tracker.renamed), len(self._probes), len(self._kept_redirects))
        self.moves.examine(url_results)
        self._probes |= self.outages.examine(url_results, self._final_answer)
        self._keep_redirects(url_results)
        for url in (*tracker.findings, *tracker.renamed):
            if url in frontier.fetches and url not in self._kept_redirects:
                frontier.record(frontier.fetches[url])
        return known != (tracker.findings, len(tracker.renamed), len(self._probes), len(self._kept_redirects))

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
            elif fetch.outcome in WITHDRAWN or fetch.http_status in (404, 410):
                continue
            self._kept_redirects.add(url)
            self.frontier.set_redirect(url, page)

    def _final_answer(self, url: str) -> Fetch | None:
        return self.frontier.chain(fetch)[-1] if (fetch := self.frontier.fetches.get(url)) else None

    def _fetch_until(self, deadline: float) -> dict[str, UrlResult]:
        frontier, dispatcher = self.frontier, self.dispatcher
        frontier.trusts_old_links = self.catching_up
        planned_at, planning_s, has_changed = -math.inf, 0.0, True
        try:
            while (now := time.monotonic()) < deadline and (has_changed or dispatcher.is_busy):
                share = _PLANNING_SHARE_WITH_IDLE_HOSTS if dispatcher.has_many_idle_hosts else _PLANNING_SHARE
                next_plan_at = planned_at + max(_PLAN_INTERVAL_S, planning_s / share)
                if has_changed and (now >= next_plan_at or not dispatcher.is_busy):
                    dispatcher.set_tasks(self._tasks())
                    planned_at, planning_s, has_changed = now, time.monotonic() - now, False
                has_changed |= self._advance(deadline - now)
            dispatcher.set_tasks([])
            while dispatcher.is_busy:
                self._advance(0)
                dispatcher.set_tasks([])
        finally:
            self.staging.save()
        frontier.trusts_old_links = True
        frontier.untried()
        return frontier.url_results()

    def _tasks(self) -> list[Task]:
        def urgency(item: tuple[int, str]) -> tuple[float, int]:
            tracked = self.tracker.before.get(item[1])
            last_tried = tracked.last_tried.timestamp() if tracked else 0.0
            return (last_tried, item[0]) if self.catching_up else (item[0], int(last_tried))

        to_render = self.rendering.urls_to_fetch_again()
        while not (urls := [url for _, url in sorted(self.frontier.untried(), key=urgency)]):
            chosen = self.next_round() if self.next_round and self._is_choosing and not to_render else []
            # A run that resumes has the answers of its first rounds already.
            if (urls := [url for url in chosen if url not in self.frontier.fetches]) or not chosen:
                break
        urls += sorted(self._probes - self.frontier.fetches.keys()) + to_render
        # An address may be wanted both as a list and as a page. It is requested as one of them at a time.
        lists = {address_of(url) for url in urls if is_list(url)}
        self._asked_as_lists |= lists
        urls = list(dict.fromkeys(map(address_of, urls))) if lists else urls
        secret_urls, cookies = self.redirects.secret_urls, self.redirects.cookies_for(urls)
        tasks = [
            Task(
                url,
                None if url in lists else self.tracker.copy_of(url),
                secret_urls.get(url),
                url in lists,
                cookies=cookies.get(url, ()),
            )
            for url in urls
        ]
        return list(map(self.rendering.prepare, tasks))

    def _advance(self, left_s: float) -> bool:
        results = self.dispatcher.advance(0.25, left_s)
        for result in results:
            result.fetches = list(filter(self.rendering.accept, result.fetches))
            self.staging.add(result)
            if discovery := self.frontier.discovery:
                for fetch in discovery.answers_in(result, self._asked_as_lists):
                    if fetch.url not in self.frontier.fetches:
                        self.frontier.record(fetch)
            for fetch in result.fetches:
                if fetch.document is None:
                    self.redirects.record(fetch)
        self.staging.save_if_due()
        self.progress(len(self.frontier.fetches), self.dispatcher.pending)
        return any(result.fetches for result in results)


def fetch_documents(dispatcher: Dispatcher, tasks: list[Task], max_redirects: int, deadline: float) -> dict[str, Fetch]:
    """For each task, the fetch at the end of its redirects. No request starts after `deadline`, a monotonic time."""
    ends = {task.url: task.url for task in tasks}
    fetches: dict[str, Fetch] = {}
    final: dict[str, Fetch] = {}
    for _ in range(max_redirects + 1):
        fetches |= {task.url: Fetch(task.url, Outcome.MAX_HOURS) for task in tasks}
        fetches |= {fetch.url: fetch for fetch in dispatcher.fetch_all(tasks, deadline)}
        moved = {fetch.location: fetch for end in ends.values() if (fetch := fetches[end]).location}
        tasks = [
            Task(url, secret_url=fetch.secret_location, wants_document=True, cookies=fetch.cookies)
            for url, fetch in moved.items()
            if url and url not in fetches
        ]
        final = {url: fetches[end] for url, end in ends.items()}
        if not moved:
            break
        ends = {url: fetch.location or fetch.url for url, fetch in final.items()}
    return final
