"""The crawl: plan, fetch what the plan admits, and plan again."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .contract import Fetch
from .frontier.graph import Frontier
from .history.comparing import LastNightComparison
from .history.tracking import UrlResult
from .staging import Staging
from .task_source import TaskSource
from .workers.dispatcher import Dispatcher

# While answers are outstanding, the next hop waits this long for them. Then it starts, so that a slow host does not
# delay the others. Under a cap, a few pages may therefore be fetched and not kept.
_PLAN_INTERVAL_S = 1.0
_PLANNING_SHARE, _PLANNING_SHARE_WITH_IDLE_HOSTS = 0.05, 0.3


@dataclass
class Crawl:
    frontier: Frontier
    source: TaskSource
    dispatcher: Dispatcher
    staging: Staging
    comparison: LastNightComparison
    parser_id: int
    deadline: float
    """No request starts after this monotonic time."""
    progress: Callable[[int, int], None]
    """Told how many addresses are done, and how many are waiting."""

    def run(self, resumed: Iterable[Fetch], next_round: Callable[[], list[str]] | None = None) -> dict[str, UrlResult]:
        """`next_round` is a focused crawl's. It starts once it is known how much room the last night's pages need."""
        for fetch in resumed:
            if fetch.copy is None or fetch.copy.parser_id == self.parser_id:
                self.frontier.record(fetch)
        self.source.redirects.try_https_first()
        if next_round:
            self._fetch_until_settled()
            self.source.next_round = next_round
        return self._fetch_until_settled()

    def _fetch_until_settled(self) -> dict[str, UrlResult]:
        """A page that turns out to have an outage keeps its old links, so the crawl may have to go on after that."""
        while True:
            url_results = self._fetch_planned()
            has_more_to_render = time.monotonic() < self.deadline and self.source.rendering.plan(url_results)
            if not (has_more_to_render or self.comparison.examine(url_results)):
                return url_results

    def _fetch_planned(self) -> dict[str, UrlResult]:
        frontier, dispatcher, deadline = self.frontier, self.dispatcher, self.deadline
        frontier.trusts_old_links = self.source.catching_up
        planned_at, planning_s, has_changed = -math.inf, 0.0, True
        try:
            while (now := time.monotonic()) < deadline and (has_changed or dispatcher.is_busy):
                share = _PLANNING_SHARE_WITH_IDLE_HOSTS if dispatcher.has_many_idle_hosts else _PLANNING_SHARE
                next_plan_at = planned_at + max(_PLAN_INTERVAL_S, planning_s / share)
                if has_changed and (now >= next_plan_at or not dispatcher.is_busy):
                    dispatcher.set_tasks(self.source.tasks(self.comparison.probes))
                    planned_at, planning_s, has_changed = now, time.monotonic() - now, False
                has_changed |= self._advance(deadline - now)
            dispatcher.set_tasks([])
            while dispatcher.is_busy:
                self._advance(0)
                dispatcher.set_tasks([])
        finally:
            self.staging.save()
        frontier.trusts_old_links = True
        frontier.replan()
        return frontier.url_results()

    def _advance(self, left_s: float) -> bool:
        """Whether any answer came."""
        results = self.dispatcher.advance(0.25, left_s)
        for result in results:
            self.source.record(result)
            self.staging.add(result)
        self.staging.save_if_due()
        self.progress(len(self.frontier.fetches), self.dispatcher.pending)
        return any(result.fetches for result in results)
