"""What the last results remember of each page, ready to be compared with tonight's answers."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from html import escape
from itertools import compress

import pyarrow as pa
import pyarrow.compute as pc

from ....crawler.contract import PageSnapshot, Response, parser_id
from ....crawler.history.crawl_log import REBUILT
from ....crawler.history.moves import MoveFinder
from ....crawler.history.outages import OutageFinder
from ....crawler.history.rendered import SourceFinder
from ....crawler.history.tracked_table import tracked_from
from ....crawler.history.tracking import Tracker
from ....crawler.history.update import Update
from ....crawler.sources.bulk_parser import BulkParser
from ....crawler.staging import are_stored
from ....features.edits.word_lists import WordLists
from ....store.queries import SQL
from ....store.wording import counted, listed
from ...context import RunContext


def parser_for(run: RunContext) -> BulkParser:
    submit, selectors = run.runner.shards(run.workers.submit), run.settings.crawl.ignore_selectors
    return BulkParser(
        submit, run.workers.count, selectors, run.page_store, run.runner.progress, run.settings.crawl.documents
    )


def finders(run: RunContext, tracker: Tracker, is_rendering: bool = False) -> tuple[MoveFinder, OutageFinder]:
    def lists() -> WordLists:
        from ...edits.detectors import word_lists

        return word_lists(run.project, run.settings.vandalism)

    parse_stored = parser_for(run).parse_stored
    sources = SourceFinder(tracker, run.page_store, parse_stored, is_rendering)
    return MoveFinder(tracker, run.page_store, parse_stored), OutageFinder(tracker, run.page_store, lists, sources)


def stale_copies(run: RunContext, tracked: pa.Table) -> dict[str, bool]:
    """The pages whose copy must be parsed again, each with whether the store has all of that copy."""
    copies = tracked.select(["url", "record_id", "body_id", "parser_id"]).filter(pc.is_valid(tracked["record_id"]))
    is_stored = are_stored(copies, run.page_store)
    is_stale = ~is_stored | (copies["parser_id"].to_numpy() != parser_id(run.settings.crawl.ignore_selectors))
    return dict(zip(copies["url"].filter(is_stale).to_pylist(), is_stored[is_stale].tolist(), strict=True))


def last_night(run: RunContext) -> Tracker:
    """With every copy as today's parser and ignored selectors read it, so that neither makes a change."""
    rows, parser = run.db.execute(SQL["last_tracked"]), parser_for(run)
    tracked, is_stored = tracked_from(rows), stale_copies(run, rows)
    del rows
    stale = {url: copy for url in is_stored if (copy := tracked[url].copy)}
    has_body = run.page_store.bodies.has(copy.body_id for copy in stale.values())
    missing = dict(compress(stale.items(), ~has_body))
    copies = parser.parse_stored(pair for pair in stale.items() if pair[0] not in missing)
    if failed := sorted(stale.keys() - missing.keys() - copies.keys()):
        run.note(f"{counted(len(failed), 'stored page')} could not be parsed again: {listed(failed)}")
        # Without validators the next crawl gets the whole body, and so an outcome that says what is wrong.
        kept = (url for url in failed if is_stored[url])
        copies |= {url: replace(stale[url], etag=None, last_modified=None) for url in kept}
    if missing:
        copies |= _rebuilt(run, parser, missing)
    tracked |= {url: replace(tracked[url], copy=copies.get(url)) for url in stale}
    has_new_parser = any(copies[url].parser_id != stale[url].parser_id for url in copies.keys() - missing.keys())
    return Tracker(tracked, run.started_at, run.db.mapping(SQL["last_aliases"]), has_new_parser=has_new_parser)


def is_rebuilt(copy: PageSnapshot | None) -> bool:
    """Whether the page's body is missing from the store, so that only its text and links are known."""
    return copy is None or copy.parser_id == REBUILT


def lost_pages(run: RunContext, update: Update, forgotten: Container[str]) -> list[str]:
    """The last night's pages that tonight lacks, but for those that moved or that only a forgotten page led to."""
    tracker = update.tracker
    lost = [url for url in update.events if tracker.is_live(url) and tracker.resolve_alias(url) not in update.hops]
    if not (lost and run.project.forgotten.exists()):
        return lost
    linked_from = run.db.mapping(SQL["last_linked_from"])

    def path_to(url: str) -> Iterator[str]:
        for _ in linked_from:
            if (url := linked_from.get(url, "")) == "":
                return
            yield url

    return [url for url in lost if not any(step in forgotten for step in path_to(url))]


def _rebuilt(run: RunContext, parser: BulkParser, missing: Mapping[str, PageSnapshot]) -> dict[str, PageSnapshot]:
    """Copies made from the text and links in the results, which is enough to notice an outage or a defacement."""
    rows = run.db.execute(SQL["last_texts_and_links"], missing={"url": list(missing)})
    responses = (
        Response(row.pop("url"), _as_html(**row).encode(), run.started_at, "text/html; charset=utf-8")
        for batch in rows.to_batches(256)
        for row in batch.to_pylist()
    )
    copies = {
        fetch.url: replace(
            missing[fetch.url], record_id=copy.record_id, parser_id=REBUILT, etag=None, last_modified=None
        )
        for fetch in parser.parse(responses)
        if (copy := fetch.copy)
    }
    if (newly := sum(not is_rebuilt(missing[url]) for url in copies)) and not run.request.no_crawl:
        run.attention(
            f"{run.project.page_store} lacks {counted(newly, 'stored page')}. Tonight's copies are compared with the "
            "text and links in the results, so a new script or frame cannot be noticed"
        )
    return copies


def _as_html(title: str, text: str, main_text: str, links: list[dict] | None) -> str:
    main = set(main_text.split("\n"))
    blocks = (
        f"<pre>{escape(line)}</pre>" if line in main else f"<aside><pre>{escape(line)}</pre></aside>"
        for line in text.split("\n")
    )
    anchors = (
        f'<a href="{escape(link["url"])}" title="{escape(link["anchor"] or "")}"{" hidden" * link["hidden"]}></a>'
        for link in links or ()
    )
    return f"<title>{escape(title)}</title>{''.join(blocks)}{''.join(anchors)}"
