"""Tonight's pages with no request: from archives, or from the store."""

from ....crawler.history.crawl_log import CrawlLog
from ....crawler.history.update import update_pages
from ....store.errors import UserError
from ....store.files import expand_home
from ....store.queries import SQL
from ....store.user_files.forgotten import Forgotten
from ....store.wording import counted
from ...context import RunContext
from . import summary
from .fetch_table import record_fetches
from .last_night import finders, is_rebuilt, last_night, parser_for, stale_copies
from .origins import update_origins
from .seeds import reread_seeds, with_trial_decided
from .start_up import start_up
from .tables import record_tracked


def read_archives(run: RunContext, forgotten: Forgotten, has_spam_labels: bool) -> tuple[RunContext, CrawlLog]:
    """Also gives the context, which now says whether this is a trial."""
    from ....crawler.sources.archives import Archives  # Other runs need not load warcio.

    reread_seeds(run)
    run = with_trial_decided(run, [])
    for step in start_up(run, has_spam_labels):
        step()
    tracker, settings = last_night(run), run.settings.crawl
    archives = Archives(parser_for(run), settings.max_body_bytes, settings.max_redirects, forgotten, tracker.copy_of)
    url_results = archives.read([expand_home(path) for path in run.request.warc])
    for path in archives.cut_short:
        run.note(f"{path} is damaged or cut short; its records up to there were read")
    moves, outages = finders(run, tracker)
    moves.examine(url_results)
    outages.examine(url_results, lambda _: None)
    record_fetches(run, tracker, url_results, archives.given)
    update = update_pages(tracker, url_results, run.trial)
    record_tracked(run.db, tracker, update.tracked)
    update_origins(run, *archives.origin_files())
    return run, CrawlLog.of(update)


def reuse_stored_pages(run: RunContext, forgotten: Forgotten) -> tuple[RunContext, CrawlLog]:
    if not run.db.column(SQL["last_run_id"])[0]:
        raise UserError(f"{run.project.folder} has no stored pages yet. Run without --no-crawl first.")
    reread_seeds(run)
    run = with_trial_decided(run, [])
    run.db.carry_over("fetches", "link_choices")
    hops, has_new_parser = run.db.execute(SQL["last_hops"]), False
    if stale_copies(run, run.db.execute(SQL["last_copies"])):
        tracker = last_night(run)
        lost = sum(is_rebuilt(tracker.copy_of(url)) for url in hops["url"].to_pylist())
        if lost and not run.request.erase:
            raise UserError(
                f"{run.project.page_store} lacks {counted(lost, 'stored page')}. Run without --no-crawl first."
            )
        record_tracked(run.db, tracker, tracker.before)
        has_new_parser = tracker.has_new_parser
    else:
        run.db.carry_over("tracked", "aliases")
    if not run.request.erase and run.inputs.hops is not None:
        summary.summarise_what_needs_a_crawl(run, forgotten)
    update_origins(run, {}, {})
    return run, CrawlLog(hops, has_new_parser)
