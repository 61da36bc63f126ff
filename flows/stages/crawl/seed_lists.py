"""The seeds of a crawl, with the requests for the lists among them: sitemaps, feeds and remote tables."""

import re
import time
from collections.abc import Container
from functools import partial

from ....crawler.access import Access
from ....crawler.contract import Fetch, Task
from ....crawler.documents import fetch_documents
from ....crawler.frontier.graph import Frontier
from ....crawler.history.tracking import UrlResult
from ....crawler.outcomes import Outcome
from ....crawler.sources.seed import access_for
from ....crawler.sources.seeds import SeedReader
from ....crawler.workers.dispatcher import Dispatcher
from ....store.urls import over_https
from ...context import RunContext
from .seeds import read_seeds

_SHARE_OF_THE_TIME = 0.5
"""Of max_hours. With all of it, a long index of sitemaps would leave no night any time for a page."""
_TYPE_OF_A_LIST = re.compile(r"[/+]xml|/(?:x-)?(?:rss|atom|gzip)", re.I)


class SeedLists:
    def __init__(self, run: RunContext, dispatcher: Dispatcher, answers: dict[str, Fetch]) -> None:
        """Reads the seeds. `answers` holds the lists that need no request, by their address."""
        self._run, self._dispatcher, self.answers = run, dispatcher, answers
        self.seconds = 0.0
        """How long the requests took."""
        self.read(())

    def read(self, likely_lists: Container[str]) -> None:
        self._reader = SeedReader(self._fetch, likely_lists)
        self.seeds = read_seeds(self._run, self._reader)
        self._dispatcher.grant(access_for(self.seeds))
        self.urls = list(dict.fromkeys(seed.url for seed in self.seeds if seed.url))

    def unread(self, frontier: Frontier) -> set[str]:
        """The rows of tables that answered like a sitemap or a feed, though their address did not show it."""
        ends = {
            url: frontier.chain(fetch)[-1] for url in self._reader.untried_rows if (fetch := frontier.fetches.get(url))
        }
        return {
            url
            for url, end in ends.items()
            if end.outcome == Outcome.NOT_HTML and _TYPE_OF_A_LIST.search(end.detail or "")
        }

    def url_results(self) -> dict[str, UrlResult]:
        """Of the rows that were replaced by their entries."""
        found = {}
        for url in self._reader.list_rows:
            end = self.answers.get(url) or self.answers[over_https(url)]
            fetch = Fetch(url, Outcome.LINK_LIST, end.http_status, end.detail if end.document is None else None)
            found[url] = UrlResult(fetch, fetch, hop=0)
        return found

    def _fetch(self, tasks: list[Task], granted: Access) -> dict[str, Fetch]:
        settings, started_at = self._run.settings.crawl, time.monotonic()
        self._dispatcher.grant(granted)
        missing = [task for task in tasks if task.url not in self.answers]
        deadline = started_at + _SHARE_OF_THE_TIME * settings.max_hours * 3600 - self.seconds
        fetch_all = partial(self._dispatcher.fetch_all, deadline=deadline)
        self.answers |= fetch_documents(fetch_all, missing, settings.max_redirects)
        self.seconds += time.monotonic() - started_at
        return {task.url: self.answers[task.url] for task in tasks}
