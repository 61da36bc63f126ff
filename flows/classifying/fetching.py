"""Fetches addresses as a run fetches its seeds, and follows no link."""

import time
from pathlib import Path

from ...crawler.contract import Fetch
from ...crawler.frontier.graph import Frontier
from ...crawler.frontier.plan import Limits
from ...crawler.history.tracking import Tracker
from ...crawler.sources.seed import Seed, access_for
from ...crawler.staging import Staging
from ...crawler.task_source import TaskSource
from ...store.user_files.forgotten import read_forgotten
from ..context import RunContext
from ..stages.crawl.assembly import crawl_of, dispatcher_for, redirects_for, scope_of
from ..stages.crawl.rendering import render_planner


class Fetcher:
    """One serves all batches, so that robots.txt is read once and each host's delay holds throughout."""

    def __init__(self, run: RunContext, scratch: Path) -> None:
        self._run, self._staging = run, Staging(scratch / "staged", 0, run.page_store)
        self._dispatcher = dispatcher_for(run)
        self._scope = scope_of(run, read_forgotten(run.project.forgotten))

    def fetch(self, seeds: list[Seed]) -> dict[str, Fetch]:
        """For each seed's address, the answer at the end of its redirects."""
        run, settings, urls = self._run, self._run.settings.crawl, list({seed.url: None for seed in seeds if seed.url})
        self._dispatcher.grant(access_for(seeds))
        tracker, limits = Tracker({}, run.started_at), Limits(0, len(urls), len(urls), settings.max_redirects, False)
        frontier = Frontier(urls, self._scope, limits, tracker, run.page_store.links)
        redirects, deadline = redirects_for(run, frontier, seeds), time.monotonic() + settings.max_hours * 3600
        source = TaskSource(frontier, tracker, redirects, render_planner(run, tracker))
        url_results = crawl_of(run, source, self._dispatcher, self._staging, deadline).run(())
        return {url: url_results[url].destination for url in urls}
