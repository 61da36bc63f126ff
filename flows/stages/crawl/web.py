"""Tonight's pages from the web."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from ....crawler.contract import CrawlShard, Fetch
from ....crawler.frontier.discovery import Discovery
from ....crawler.frontier.graph import Frontier
from ....crawler.frontier.plan import Limits
from ....crawler.history.crawl_log import CrawlLog
from ....crawler.history.tracking import UrlResult
from ....crawler.history.update import update_pages
from ....crawler.staging import Staging
from ....crawler.task_source import TaskSource
from ....crawler.tdmrep import TdmrepFetcher
from ....store.errors import UserError
from ....store.queries import SQL
from ....store.user_files.forgotten import Forgotten
from ...context import RunContext
from ...settings.crawl import CrawlSettings
from . import summary
from .assembly import crawl_of, dispatcher_for, redirects_for, scope_of
from .fetch_table import record_fetches
from .focus import LabelRows, plan_rounds, record_rounds
from .health import check_health, loss_message
from .host_limits import record_host_limits
from .last_night import last_night, lost_pages
from .origins import origins_to_ask, robots_txts_of, update_origins
from .rendering import record_rendering, render_planner
from .seed_lists import SeedLists
from .seeds import with_trial_decided
from .start_up import start_up
from .tables import record_tracked

if TYPE_CHECKING:
    from ....crawler.frontier.focus.rounds import Rounds


def crawl_web(run: RunContext, forgotten: Forgotten, labels: LabelRows) -> tuple[RunContext, CrawlLog]:
    """Also gives the context, which now says whether this is a trial."""
    settings, selectors = run.settings.crawl, run.settings.crawl.ignore_selectors
    dispatcher, refused = dispatcher_for(run), _RefusedCrawl(run)
    lists = SeedLists(run, dispatcher, refused.seed_lists())
    run = with_trial_decided(run, lists.urls)
    dispatcher.spare_work = start_up(run, bool(labels.spam), CrawlShard([], 0, dispatcher.policy, selectors))
    tracker, staging = last_night(run), _staging(run, "trial" if run.trial else "nightly")
    scope = scope_of(run, forgotten)
    deadline = time.monotonic() + settings.max_hours * 3600 - lists.seconds
    rendering = render_planner(run, tracker)
    catching_up = bool(run.db.column(SQL["last_crawl_met_deadline"]))
    tdmreps = TdmrepFetcher(dispatcher, scope, deadline)
    if catching_up and not run.trial:  # There may again be no time for this afterwards.
        tdmreps.fetch(origins_to_ask(run, filter(tracker.is_live, tracker.before)))

    def crawl_from(answers: Iterable[Fetch]) -> tuple[Frontier, "Rounds | None", dict[str, UrlResult]]:
        limits = _limits(settings, run.inputs.hops or 0)
        frontier = Frontier(lists.urls, scope, limits, tracker, run.page_store.links, _discovery(run))
        rounds = plan_rounds(run, frontier, tracker, labels) if settings.strategy == "focused" else None
        source = TaskSource(frontier, tracker, redirects_for(run, frontier, lists.seeds), rendering, catching_up)
        next_round = (lambda: [] if lists.unread(frontier) else rounds.next_round()) if rounds else None
        return frontier, rounds, crawl_of(run, source, dispatcher, staging, deadline).run(answers, next_round)

    frontier, rounds, url_results = crawl_from(chain(refused.fetches(), staging.resumed()))
    if unread := lists.unread(frontier):
        lists.read(unread)
        frontier, rounds, url_results = crawl_from(frontier.fetches.values())

    released = rounds.retention.released if rounds else set()
    update = update_pages(tracker, url_results, run.trial, released)
    lost = [] if run.trial or run.request.accept_loss else lost_pages(run, update, forgotten)
    before = [url for url in (tracker.before if lost else ()) if tracker.is_live(url) and url not in released]
    try:
        wanted = [url for url in lists.urls if url not in forgotten]
        check_health(wanted, url_results, tracker.before, settings.max_failed_hosts_share)
        if message := loss_message(lost, before):
            refused.keep(frontier.fetches.values(), lists.answers)
            raise UserError(message)
    except UserError:
        staging.discard()
        raise
    tdmreps.fetch(origins_to_ask(run, (url for url in update.hops if url_results[url].fetch.copy)))
    record_host_limits(run, dispatcher.hosts)
    summary.summarise_losses(run, before, lost)
    run.db.execute(SQL["remember"], {"name": "reach", "value": summary.reach_settings(run)})
    record_rendering(run, rendering, url_results)
    given = {seed.given: seed.url for seed in lists.seeds}
    record_fetches(run, tracker, url_results | lists.url_results(), given, frontier.skipped())
    record_tracked(run.db, tracker, update.tracked)
    if rounds:
        record_rounds(run, rounds, len(released - update.hops.keys()))
    update_origins(run, robots_txts_of(dispatcher.hosts), tdmreps.files)
    return run, CrawlLog.of(update)


class _RefusedCrawl:
    """The answers of a crawl that lost too much. Only --accept-loss uses them; any other run asks the web again."""

    def __init__(self, run: RunContext) -> None:
        self._pages, self._lists = _staging(run, "refused"), _staging(run, "refused-lists")
        self._is_accepted = run.request.accept_loss

    def fetches(self) -> Iterable[Fetch]:
        return self._pages.resumed() if self._is_accepted else ()

    def seed_lists(self) -> dict[str, Fetch]:
        """By the address that was asked for."""
        saved = self._lists.resumed() if self._is_accepted else ()
        return {fetch.location or "": replace(fetch, location=None) for fetch in saved}

    def keep(self, fetches: Iterable[Fetch], seed_lists: Mapping[str, Fetch]) -> None:
        self._pages.keep(fetches)
        self._lists.keep(replace(fetch, location=asked_for) for asked_for, fetch in seed_lists.items())


def _staging(run: RunContext, name: str) -> Staging:
    return Staging(run.project.staged / name, run.db.column(SQL["last_crawl_id"])[0], run.page_store)


def _discovery(run: RunContext) -> Discovery | None:
    if not (settings := run.settings.crawl).discover:
        return None
    earlier = [(row["source"], row["target"], row["is_list"]) for row in run.db.rows(SQL["last_listed"])]
    return Discovery(settings.discover, run.page_store.records, settings.max_pages_per_host, earlier)


def _limits(settings: CrawlSettings, hops: int) -> Limits:
    seed_sites_only = settings.scope == "seed-sites"
    return Limits(hops, settings.max_pages, settings.max_pages_per_host, settings.max_redirects, seed_sites_only)
