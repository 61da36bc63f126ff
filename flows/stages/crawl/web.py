"""Tonight's pages from the web."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from ....crawler.access import Access
from ....crawler.contract import CrawlShard, Fetch, Task, parser_id
from ....crawler.crawl import Crawl, fetch_documents
from ....crawler.frontier.graph import Frontier
from ....crawler.frontier.plan import Limits
from ....crawler.frontier.scope import Scope
from ....crawler.history.state import CrawlState, update_state
from ....crawler.redirects import Redirects
from ....crawler.sources.seeds import SeedReader, access_for
from ....crawler.staging import Staging
from ....crawler.workers.dispatcher import Dispatcher
from ....store.errors import UserError
from ....store.queries import SQL
from ....store.user_files.forgotten import Forgotten
from ...context import RunContext
from ...settings.crawl import CrawlSettings
from . import summary
from .fetch_table import record_fetches
from .health import check_health, loss_message
from .host_limits import record_host_limits, remembered_backoffs_s
from .last_night import finders, last_night, lost_pages
from .origins import update_origins
from .policy import fetch_policy
from .seeds import read_seeds, with_trial_decided
from .start_up import start_up


def crawl_web(run: RunContext, forgotten: Forgotten) -> tuple[RunContext, CrawlState]:
    """Also gives the context, which now says whether this is a trial."""
    settings, selectors = run.settings.crawl, run.settings.crawl.ignore_selectors
    policy, backoffs_s = fetch_policy(settings, run.project.folder), remembered_backoffs_s(run)
    dispatcher = Dispatcher(run.runner.shards(run.workers.submit), run.workers.count, policy, selectors, backoffs_s)
    refused = _RefusedCrawl(run)
    lists = refused.seed_lists()

    def fetch_lists(tasks: list[Task], granted: Access) -> dict[str, Fetch]:
        dispatcher.grant(granted)
        missing = [task for task in tasks if task.url not in lists]
        lists.update(fetch_documents(dispatcher, missing, settings.max_redirects))
        return {task.url: lists[task.url] for task in tasks}

    seeds = read_seeds(run, SeedReader(fetch_lists))
    dispatcher.grant(access_for(seeds))
    urls = list(dict.fromkeys(seed.url for seed in seeds if seed.url))
    run = with_trial_decided(run, urls)
    start_up(run, CrawlShard([], 0, policy, selectors))
    tracker, staging = last_night(run), _staging(run, "trial" if run.trial else "nightly")
    scope = Scope(settings.allow_domains, settings.deny_domains, settings.deny_urls, forgotten, settings.documents)
    frontier = Frontier(urls, scope, _limits(settings, run.inputs.hops or 0), tracker, run.page_store.links)
    secret_urls = {seed.url: secret for seed in seeds if seed.url and (secret := seed.secret_url)}
    url_results = Crawl(
        frontier,
        dispatcher,
        staging,
        tracker,
        *finders(run, tracker),
        Redirects(frontier, secret_urls, [seed.url for seed in seeds if seed.url and seed.is_bare]),
        parser_id(selectors),
        settings.max_hours * 3600,
        bool(run.db.column(SQL["last_crawl_met_deadline"])),
        run.runner.crawl_progress,
    ).run(chain(refused.fetches(), staging.resumed()))

    state = update_state(tracker, url_results, run.trial)
    lost = [] if run.trial or run.request.accept_loss else lost_pages(run, state, forgotten)
    try:
        wanted = [url for url in urls if url not in forgotten]
        check_health(wanted, url_results, tracker.before, settings.max_failed_hosts_share)
        if message := loss_message(lost, tracker):
            refused.keep(frontier.fetches.values(), lists)
            raise UserError(message)
    except UserError:
        staging.discard()
        raise
    record_host_limits(run, dispatcher.hosts, backoffs_s)
    summary.summarise_losses(run, tracker, lost)
    run.db.execute(SQL["remember"], {"name": "reach", "value": summary.reach_settings(run)})
    record_fetches(run, tracker, url_results, {seed.given: seed.url for seed in seeds})
    update_origins(run, state, {}, {})
    return run, state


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


def _limits(settings: CrawlSettings, hops: int) -> Limits:
    seed_sites_only = settings.scope == "seed-sites"
    return Limits(hops, settings.max_pages, settings.max_pages_per_host, settings.max_redirects, seed_sites_only)
