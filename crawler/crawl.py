"""The crawl: plan, fetch what the plan admits, and plan again."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .contract import Fetch, Task
from .dispatch import Dispatcher
from .frontier import Frontier
from .staging import Staging
from .tracking import Sighting, Tracked

# While answers are outstanding, the next hop waits this long for them. Going ahead keeps a slow host from holding
# up the others; its price is that under a cap a few pages may be fetched and then not kept.
_PATIENCE_S = 1.0
_PLANNING_SHARE = 0.05


@dataclass
class Crawl:
    frontier: Frontier
    dispatcher: Dispatcher
    staging: Staging
    tracked: Mapping[str, Tracked]
    secret_urls: dict[str, str]
    """The addresses to request in place of those from which a token was removed."""
    parser_id: int
    max_seconds: float
    catching_up: bool
    """The last run met its deadline. Stored links then show the whole web at once, and the stalest pages go first."""
    progress: Callable[[str], None]
    _retraced: set[str] = field(default_factory=set, init=False)

    def run(self) -> dict[str, Sighting]:
        frontier, dispatcher = self.frontier, self.dispatcher
        for fetch in self.staging.resumed():
            if fetch.copy is None or fetch.copy.parser_id == self.parser_id:
                frontier.learn(fetch)
        frontier.trusts_old_links = self.catching_up
        deadline = time.monotonic() + self.max_seconds
        next_plan_at, has_news = 0.0, True
        try:
            while (now := time.monotonic()) < deadline and (has_news or dispatcher.is_busy):
                if has_news and (now >= next_plan_at or not dispatcher.is_busy):
                    dispatcher.want(self._tasks())
                    next_plan_at, has_news = now + max(_PATIENCE_S, (time.monotonic() - now) / _PLANNING_SHARE), False
                has_news |= self._advance(deadline - now)
            dispatcher.want([])
            while dispatcher.is_busy:
                self._advance(0)
                dispatcher.want([])
        finally:
            self.staging.save()
        frontier.trusts_old_links = True
        frontier.untried()
        return frontier.sightings()

    def _tasks(self) -> list[Task]:
        def urgency(item: tuple[int, str]) -> tuple[float, int]:
            tracked = self.tracked.get(item[1])
            last_tried = tracked.last_tried.timestamp() if tracked else 0.0
            return (last_tried, item[0]) if self.catching_up else (item[0], int(last_tried))

        return [
            Task(url, tracked.copy if (tracked := self.tracked.get(url)) else None, self.secret_urls.get(url))
            for _, url in sorted(self.frontier.untried(), key=urgency)
        ]

    def _advance(self, left_s: float) -> bool:
        results = self.dispatcher.advance(0.25, left_s)
        for result in results:
            self.staging.add(result)
            for fetch in result.fetches:
                self._learn(fetch)
        self.staging.save_if_due()
        self.progress(f"{len(self.frontier.fetches):,} addresses done, {self.dispatcher.pending:,} waiting")
        return any(result.fetches for result in results)

    def _learn(self, fetch: Fetch) -> None:
        self.frontier.learn(fetch)
        if not fetch.location:
            return
        if fetch.secret_location and fetch.secret_location != fetch.location:
            self.secret_urls.setdefault(fetch.location, fetch.secret_location)
        # A page that sent us off for a cookie, and to which we are sent back, is asked once more.
        in_a_loop = self.frontier.chain(fetch)[-1].location == fetch.url
        if in_a_loop and fetch.location not in self._retraced and self.dispatcher.has_cookies(fetch.location):
            self._retraced.add(fetch.location)
            self.frontier.forget(fetch.location)


def fetch_documents(dispatcher: Dispatcher, tasks: list[Task], max_redirects: int) -> dict[str, Fetch]:
    """For each task, the fetch at the end of its redirects."""
    ends = {task.url: task.url for task in tasks}
    fetches: dict[str, Fetch] = {}
    final: dict[str, Fetch] = {}
    for _ in range(max_redirects + 1):
        dispatcher.want(tasks)
        while dispatcher.is_busy:
            fetches |= {fetch.url: fetch for result in dispatcher.advance(1.0) for fetch in result.fetches}
        moved = {fetch.location: fetch for end in ends.values() if (fetch := fetches[end]).location}
        tasks = [
            Task(url, secret_url=fetch.secret_location, wants_document=True)
            for url, fetch in moved.items()
            if url and url not in fetches
        ]
        final = {url: fetches[end] for url, end in ends.items()}
        if not moved:
            break
        ends = {url: fetch.location or fetch.url for url, fetch in final.items()}
    return final
