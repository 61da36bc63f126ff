"""The stage `changes`: compares tonight's copies with the last ones."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...features.changes.change_file import ChangeFile, Copies, read_copies
from ...features.changes.comparison import PageChange, compare
from ...features.changes.exits import Exit
from ...features.changes.limits import MAX_READ_CHARACTERS
from ...features.changes.repetition import HostCopies
from ...store.columns import column_batches
from ...store.page_store import PageStore
from ...store.queries import SQL
from ...store.urls import host_of
from ..context import RunContext
from ..stage import stage
from .crawl import CrawlResult
from .known_spam import known_spam_hosts

_PAGES_A_ROUND = 20_000  # Each round reads the block hashes of all the pages of its hosts.
_PAGES_A_MESSAGE = 200
_SEPARATOR = "\x1f"
_TEXTS = ("url", "change", "inserted_text", "removed_text", "new_hidden_links", "new_scripts", "new_destinations")
_ROWS = pa.schema({"run_id": pa.int32()} | dict.fromkeys(_TEXTS, pa.large_string()))


@dataclass(frozen=True)
class ChangesResult:
    changes: ChangeFile


@stage()
def changes(run: RunContext, crawled: CrawlResult) -> ChangesResult:
    """Also gives each changed page its new version number."""
    log, found = crawled.log, ChangeFile(run.page_store)
    if pc.any(log.copies["differs"]).as_py():
        found.extend(_changed_contents(run, log.copies, known_spam_hosts(run.db, crawled.spam_labels)))
    is_changed = pc.is_in(log.copies["url"], pa.array((row["url"] for row in found.rows(["url"])), pa.large_string()))
    if found:
        run.db.execute(SQL["count_new_versions"], {"now": run.started_at}, changed=log.copies.filter(is_changed))
    found.extend(_changed_redirects(log.copies, is_changed, run.page_store))
    run.db.carry_over("changes")
    run.db.stream("changes", _ROWS, ([_row(run.run_id, row) for row in rows] for rows in found.row_batches()))
    counts = run.db.mapping(SQL["add_events"], {"run_id": run.run_id}, events=log.events)
    if log.had_pages and not run.request.no_crawl:
        kinds = filter(counts.get, ("new", "changed", "gone", "out_of_reach"))
        parts = [f"{counts[kind]:,} {kind.replace('_', ' ')}" for kind in kinds]
        run.note(", ".join(parts) or "none since the last run")
    return ChangesResult(found)


def _changed_contents(run: RunContext, copies: pa.Table, spam_hosts: Set[str]) -> Iterator[tuple[Copies, PageChange]]:
    """`copies` is the crawl log's."""
    page_store = run.page_store
    each_host = (host_of(url) for (urls,) in column_batches(copies, ["url"]) for url in urls)
    hosts = pa.array(each_host, pa.string()).dictionary_encode().indices.to_numpy()
    neighbours = HostCopies(page_store, hosts, copies["old_record_id"].to_numpy(), copies["new_record_id"].to_numpy())
    differing = np.flatnonzero(copies["differs"].to_numpy())
    differing = differing[pc.sort_indices(copies["url"].take(differing)).to_numpy()]
    for first in range(0, len(differing), _PAGES_A_ROUND):
        rows = differing[first : first + _PAGES_A_ROUND]
        pages = [Copies(**row) for row in copies.select(Copies._fields).take(rows).to_pylist()]
        compared = zip(pages, read_copies(page_store, pages), neighbours.repetitions(rows), strict=True)
        for done, (page, versions, repetitions) in enumerate(compared, first):
            if done % _PAGES_A_MESSAGE == 0 or len(versions[1].text) > MAX_READ_CHARACTERS:
                run.runner.progress(f"comparing page {done + 1:,} of {len(differing):,}")
            if change := compare(*versions, *repetitions, spam_hosts):
                yield page, change


def _changed_redirects(
    copies: pa.Table, is_changed: pa.ChunkedArray, page_store: PageStore
) -> Iterator[tuple[Copies, PageChange]]:
    """A page has begun to redirect to another site, or has stopped. Its stored text is the same."""
    is_wanted = pc.or_(pc.is_valid(copies["diverted_to"]), pc.and_not(copies["is_restored"], is_changed))
    rows = copies.filter(is_wanted).sort_by("url").to_pylist()
    pages = [Copies(row["url"], row["old_record_id"], row["old_record_id"], False) for row in rows]
    for row, page, versions in zip(rows, pages, read_copies(page_store, pages), strict=True):
        exits = [] if row["is_restored"] else [Exit("redirect", row["diverted_to"])]
        yield page, PageChange(page.url, *versions, new_exits=exits)


def _row(run_id: int, change: dict[str, Any]) -> dict[str, object]:
    return {
        "run_id": run_id,
        "url": change["url"],
        "change": "changed",
        "inserted_text": change["inserted_text"],
        "removed_text": change["removed_text"],
        "new_hidden_links": _SEPARATOR.join(change["new_hidden_links"]),
        "new_scripts": _SEPARATOR.join(change["new_scripts"] + change["new_inline_scripts"]),
        "new_destinations": _SEPARATOR.join(dict.fromkeys(url for _, url in change["new_exits"])),
    }
