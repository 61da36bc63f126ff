"""The stage `crawl`: tonight's pages, from the web, from archives or from the store, and the labels that name them."""

import gc
from dataclasses import dataclass

from ....crawler.history.crawl_log import CrawlLog
from ....crawler.history.state import CrawlState
from ....store.memory import release_memory
from ....store.page_store import PageStore
from ....store.urls import site_of
from ....store.user_files.descriptions import read_descriptions
from ....store.user_files.forgotten import read_forgotten
from ....store.user_files.spam_labels import SpamLabel, read_spam_labels
from ....store.user_files.tables import LabelFile
from ....store.user_files.topic_labels import read_labels
from ...context import RunContext
from ...forgetting import erase_from_previous
from ...inputs import Inputs
from ...labels import TopicLabels, match_labels
from ...stage import stage
from .focus import LabelRows
from .offline import read_archives, reuse_stored_pages
from .seeds import seed_labels
from .summary import summarise_crawl, summarise_labels
from .tables import read_state
from .web import crawl_web

_MANY_PAGES = 30_000


@dataclass(frozen=True)
class CrawlResult:
    inputs: Inputs
    state: CrawlState
    log: CrawlLog
    topic_labels: TopicLabels
    spam_labels: list[SpamLabel]
    has_erased: bool
    """Forgotten pages were taken out of the last results, so their stored copies must go too."""


@stage()
def crawl(run: RunContext) -> CrawlResult:
    # Files are read first, so that a mistake in one costs no crawl.
    folder, inputs = run.project.folder, run.inputs
    topic_file = read_labels(folder / inputs.labels) if inputs.labels else LabelFile([], [])
    descriptions = read_descriptions(run.project.descriptions)
    spam_file = read_spam_labels(folder / inputs.spam_labels) if inputs.spam_labels else LabelFile([], [])
    forgotten = read_forgotten(run.project.forgotten)
    read_forgotten(run.project.refused_seeds)  # Only checked here. The stage `topics` uses it.
    has_erased = erase_from_previous(run, forgotten)
    run.db.carry_over("host_limits", "render_checks")
    if run.request.no_crawl:
        run, log = reuse_stored_pages(run, forgotten)
    elif run.request.warc:
        run, log = read_archives(run, forgotten, bool(spam_file.rows))
    else:
        run, log = crawl_web(run, forgotten, LabelRows(topic_file.rows, descriptions.rows, spam_file.rows))
    run.workers.stop_idle()
    if len(log.hops) > _MANY_PAGES:
        _release_crawl_objects(run.page_store)
    state = read_state(run.db, log.hops)
    summarise_crawl(run, state, log)
    topic_labels = match_labels(seed_labels(run), topic_file.rows, state.page_of, descriptions.rows)
    summarise_labels(run, topic_labels, [*spam_file.remarks, *topic_file.remarks, *descriptions.remarks])
    return CrawlResult(run.inputs, state, log, topic_labels, spam_file.rows, has_erased and not run.trial)


def _release_crawl_objects(page_store: PageStore) -> None:
    """Python returns memory a megabyte at a time, so a few objects among the crawl's would keep most of it."""
    site_of.cache_clear()
    for table in (page_store.bodies, page_store.records, page_store.links):
        table.drop_index()
    gc.collect()
    release_memory()
