"""Tonight's pages with no request: from archives, or from the store."""

from ....crawler.history.state import CrawlState, update_state
from ....crawler.sources.archives import Archives
from ....store.errors import UserError
from ....store.files import expand_home
from ....store.queries import SQL
from ....store.user_files.forgotten import Forgotten
from ....store.wording import counted
from ...context import RunContext
from . import summary
from .fetch_table import record_fetches
from .last_night import finders, is_rebuilt, last_night, parser_for
from .origins import update_origins
from .seeds import reread_seeds, with_trial_decided
from .start_up import start_up


def read_archives(run: RunContext, forgotten: Forgotten) -> tuple[RunContext, CrawlState]:
    """Also gives the context, which now says whether this is a trial."""
    reread_seeds(run)
    run = with_trial_decided(run, [])
    start_up(run)
    tracker, settings = last_night(run), run.settings.crawl
    archives = Archives(parser_for(run), settings.max_body_bytes, settings.max_redirects, forgotten)
    url_results = archives.read([expand_home(path) for path in run.request.warc])
    for path in archives.cut_short:
        run.note(f"{path} is damaged or cut short; its records up to there were read")
    moves, outages = finders(run, tracker)
    moves.examine(url_results)
    outages.examine(url_results, lambda _: None)
    record_fetches(run, tracker, url_results, archives.given)
    state = update_state(tracker, url_results, run.trial)
    update_origins(run, state, *archives.origin_files())
    return run, state


def reuse_stored_pages(run: RunContext, forgotten: Forgotten) -> tuple[RunContext, CrawlState]:
    if not run.db.column(SQL["last_run_id"])[0]:
        raise UserError(f"{run.project.folder} has no stored pages yet. Run without --no-crawl first.")
    reread_seeds(run)
    run = with_trial_decided(run, [])
    run.db.carry_over("fetches", "link_choices")
    tracker, hops = last_night(run), run.db.mapping(SQL["last_hops"])
    if not run.request.erase:
        if lost := sum(is_rebuilt(tracker.copy_of(url)) for url in hops):
            raise UserError(
                f"{run.project.page_store} lacks {counted(lost, 'stored page')}. Run without --no-crawl first."
            )
        if run.inputs.hops is not None:
            summary.summarise_what_needs_a_crawl(run, forgotten)
    redirects = {url: end for url, end in run.db.mapping(SQL["redirects"]).items() if url not in hops}
    state = CrawlState(tracker, dict(tracker.before), hops, redirects)
    update_origins(run, state, {}, {})
    return run, state
