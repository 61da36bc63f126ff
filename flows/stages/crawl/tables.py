"""Writes what is remembered of each page to tonight's tables, and reads back what the later stages need."""

from collections.abc import Mapping

import pyarrow as pa

from ....crawler.history.state import CrawlState
from ....crawler.history.tracked_table import tracked_batches
from ....crawler.history.tracking import TrackedPage, Tracker
from ....crawler.opt_outs import OriginFiles
from ....features.page_entry import PageEntry
from ....store.columns import column_batches
from ....store.database import Database
from ....store.queries import SQL


def record_tracked(db: Database, tracker: Tracker, tracked: Mapping[str, TrackedPage]) -> None:
    schema = db.execute(SQL["tracked_columns"]).schema
    db.stream("tracked", schema, tracked_batches(tracked, schema))
    aliases = {url: page for url in tracker.aliases if (page := tracker.resolve_alias(url)) in tracked}
    db.write("aliases", {"url": list(aliases), "page": list(aliases.values())})


def read_state(db: Database, present: pa.Table) -> CrawlState:
    """`present` has the `url` and `hop` of tonight's pages."""
    tracked, hops = {}, {}
    rows = db.execute(SQL["page_entries"], present=present)
    for is_present, *columns in column_batches(rows, ["is_present", *PageEntry._fields]):
        for entry, is_here in zip(map(PageEntry._make, zip(*columns, strict=True)), is_present, strict=True):
            tracked[entry.url] = None if entry.record_id is None else entry
            if is_here:
                hops[entry.url] = entry.hop
    redirects = {url: end for url, end in db.mapping(SQL["redirects"]).items() if url not in hops}
    origins = {row.pop("origin"): OriginFiles(**row) for row in db.rows(SQL["origins_with_opt_outs"])}
    return CrawlState(tracked, hops, redirects, db.mapping(SQL["aliases"]), origins)
