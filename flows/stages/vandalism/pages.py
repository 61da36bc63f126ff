"""Gathers what tonight's crawl knows of each changed page, and scores the change."""

from collections import defaultdict
from collections.abc import Callable, Set

from ....crawler.history.state import CrawlState
from ....features.changes.change_file import ChangeFile
from ....features.changes.comparison import PageChange
from ....features.changes.measures import LinkTarget, measure_change
from ....features.changes.versions import read_versions
from ....features.documents.quality import OK
from ....models.vandalism.detector import shipped
from ....store.queries import SQL
from ....store.urls import host_of, site_of
from ...context import RunContext
from ...edits.detectors import word_lists
from ...edits.page_changes import score_changes
from ..crawl import CrawlResult
from ..known_spam import known_spam_hosts
from ..spam import SpamResult

_LEADING_ELSEWHERE = ("new_hidden_links", "new_scripts", "new_inline_scripts", "new_exits")


def score_changed_pages(run: RunContext, changes: ChangeFile, crawled: CrawlResult, spam: SpamResult) -> None:
    """Adds a row for each to `change_scores`."""
    detector, lists = shipped("pages"), word_lists(run.project, run.settings.vandalism)
    run.record_metrics("vandalism", "pages-shipped", detector.about["metrics"], True)
    linked, spam_hosts = _openly_linked_sites(run, changes), known_spam_hosts(run.db, crawled.spam_labels)
    for batch in changes.batches():
        main_texts = run.db.mapping(SQL["last_main_texts"], changed={"url": [change.url for change in batch]})
        target_at = _targets(run, batch, crawled.state, spam, spam_hosts)
        facts = [measure_change(one, main_texts.get(one.url), linked[host_of(one.url)], target_at) for one in batch]
        rows = [
            {"run_id": run.run_id, "url": change.url, "score": score, "model_score": score, "reasons": reasons}
            for change, (score, reasons) in zip(batch, score_changes(facts, detector, lists), strict=True)
        ]
        run.db.append("change_scores", rows)


def _targets(
    run: RunContext, changes: list[PageChange], state: CrawlState, spam: SpamResult, spam_hosts: Set[str]
) -> Callable[[str], LinkTarget]:
    """What tonight's crawl knows of the addresses that changed pages lead to, redirects followed."""
    ends = {state.redirects.get(url, url) for change in changes for _, url in change.new_exits}
    records = [(entry.url, entry.record_id) for entry in state.entries(ends & state.hops.keys())]
    pages = {page.url: page for page in read_versions(run.page_store, records) if page.quality == OK}

    def target_at(url: str) -> LinkTarget:
        end = state.redirects.get(url, url)
        is_spam = end in spam.spam_urls or any(host_of(one).removeprefix("www.") in spam_hosts for one in (url, end))
        return LinkTarget(is_spam, pages.get(end))

    return target_at


def _openly_linked_sites(run: RunContext, changes: ChangeFile) -> dict[str, set[str]]:
    """The sites that each host linked to visibly last night, for the hosts where that matters."""
    sites = defaultdict(set)
    rows = changes.rows(["url", *_LEADING_ELSEWHERE])
    if hosts := sorted({host_of(row["url"]) for row in rows if any(map(row.get, _LEADING_ELSEWHERE))}):
        for row in run.db.rows(SQL["last_openly_linked"], hosts={"host": hosts}):
            sites[row["host"]].add(site_of(host_of(row["origin"])))
    return sites
