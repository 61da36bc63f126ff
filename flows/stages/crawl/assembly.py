"""Makes the parts of a crawl from the settings. A run and `classify` share these, and so obey the same rules."""

from collections.abc import Container, Sequence

from ....crawler.contract import parser_id
from ....crawler.crawl import Crawl
from ....crawler.frontier.graph import Frontier
from ....crawler.frontier.scope import Scope
from ....crawler.history.comparing import LastNightComparison
from ....crawler.redirects import Redirects
from ....crawler.sources.seed import Seed
from ....crawler.staging import Staging
from ....crawler.task_source import TaskSource
from ....crawler.workers.dispatcher import Dispatcher
from ...context import RunContext
from .host_limits import remembered_backoffs_s
from .last_night import finders
from .policy import fetch_policy


def dispatcher_for(run: RunContext) -> Dispatcher:
    settings, submit = run.settings.crawl, run.runner.shards(run.workers.submit)
    policy = fetch_policy(settings, run.project.folder)
    return Dispatcher(submit, run.workers.count, policy, settings.ignore_selectors, remembered_backoffs_s(run))


def scope_of(run: RunContext, forgotten: Container[str]) -> Scope:
    settings = run.settings.crawl
    return Scope(settings.allow_domains, settings.deny_domains, settings.deny_urls, forgotten, settings.documents)


def redirects_for(run: RunContext, frontier: Frontier, seeds: Sequence[Seed]) -> Redirects:
    secret_urls = {seed.url: secret for seed in seeds if seed.url and (secret := seed.secret_url)}
    bare = [seed.url for seed in seeds if seed.url and seed.is_bare]
    return Redirects(frontier, secret_urls, bare if run.settings.crawl.max_redirects else ())


def crawl_of(run: RunContext, source: TaskSource, dispatcher: Dispatcher, staging: Staging, deadline: float) -> Crawl:
    frontier, tracker = source.frontier, source.tracker
    comparison = LastNightComparison(frontier, tracker, *finders(run, tracker, source.rendering.is_on))
    parser, progress = parser_id(run.settings.crawl.ignore_selectors), run.runner.crawl_progress
    return Crawl(frontier, source, dispatcher, staging, comparison, parser, deadline, progress)
