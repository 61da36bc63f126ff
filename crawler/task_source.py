"""Turns what the plan admits into tasks, and gives their answers back to the frontier."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field

from .contract import ShardResult, Task
from .frontier.discovery import address_of, is_list
from .frontier.graph import Frontier
from .history.tracking import Tracker
from .redirects import Redirects
from .rendering.planner import RenderPlanner


@dataclass
class TaskSource:
    frontier: Frontier
    tracker: Tracker
    redirects: Redirects
    rendering: RenderPlanner
    catching_up: bool = False
    """The last run met its deadline. Stored links then show the whole web at once, and the oldest pages go first."""
    next_round: Callable[[], list[str]] | None = None
    """Of a focused crawl: chooses more addresses, once all are answered."""
    _asked_as_lists: set[str] = field(default_factory=set, init=False)

    def tasks(self, probes: Set[str]) -> list[Task]:
        """Plans anew. The most urgent come first, and `probes` are addresses outside the plan."""
        to_render = self.rendering.urls_to_fetch_again()
        while not (urls := [url for _, url in sorted(self.frontier.untried(), key=self._urgency)]):
            chosen = self.next_round() if self.next_round and not to_render else []
            # A run that resumes has the answers of its first rounds already.
            if (urls := [url for url in chosen if url not in self.frontier.fetches]) or not chosen:
                break
        urls += sorted(url for url in probes if url not in self.frontier.fetches) + to_render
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

    def record(self, result: ShardResult) -> None:
        """Also takes the answers that are not to be kept out of `result`."""
        result.fetches = list(filter(self.rendering.accept, result.fetches))
        if discovery := self.frontier.discovery:
            for fetch in discovery.answers_in(result, self._asked_as_lists):
                if fetch.url not in self.frontier.fetches:
                    self.frontier.record(fetch)
        for fetch in result.fetches:
            if fetch.document is None:
                self.redirects.record(fetch)

    def _urgency(self, hop_and_url: tuple[int, str]) -> tuple[float, int]:
        hop, url = hop_and_url
        tracked = self.tracker.before.get(url)
        last_tried = tracked.last_tried.timestamp() if tracked else 0.0
        return (last_tried, hop) if self.catching_up else (hop, int(last_tried))
