"""Makes the tables of store/schema/links.sql match a list of pages. It reads only the pages whose links may differ."""

from collections.abc import Mapping
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..store.database import Database
from ..store.ids import ids_of
from ..store.keyed_table import KeyedTable
from ..store.queries import SQL
from .resolved_links import COLUMNS, ResolvedLinks

_DELETE_ROWS = 1 << 21


class LinkingPages(NamedTuple):
    urls: list[str]
    url_ids: np.ndarray
    """What stands for each page in the tables. A link leads to the page if the id of its address is the same."""
    page_ids: np.ndarray
    """Each page's key in `stored`."""
    row_of: Mapping[str, int]
    """The row of each address that links can lead to."""
    redirects: Mapping[str, str]
    stored: KeyedTable


def update_links(db: Database, pages: LinkingPages) -> None:
    """Commits a batch at a time, to bound memory. After a failure, another call does the rest.

    It may write checkpoints, so no other transaction on the database may have written anything yet.
    """
    known = _drop_stale(db, pages)
    ids, rows = np.unique(pages.page_ids, return_index=True)
    for stored in pages.stored.scan(ids[~np.isin(ids, known)], COLUMNS):
        _add(db, pages, rows[np.searchsorted(ids, stored["links_id"].to_numpy())], stored)


def _drop_stale(db: Database, pages: LinkingPages) -> np.ndarray:
    """Returns the ids of the pages whose links are still right."""
    known = db.execute(SQL["linking_page_ids"])[0].to_numpy()
    old_pages, text = known[~np.isin(known, pages.page_ids)], pa.large_string()
    redirects = {"url": pa.array(pages.redirects, text), "final_url": pa.array(pages.redirects.values(), text)}
    old_ends = db.column(SQL["changed_redirects"], redirects=redirects)
    if not (len(old_pages) or old_ends):
        return known
    with db.transaction():
        db.execute(SQL["mark_stale_links"], old_pages={"id": old_pages}, old_ends={"id": ids_of(old_ends)})
        if old_ends:
            db.write("link_redirects", redirects)
    if not len(known):
        return known
    db.execute(SQL["find_stale_links"], corpus_ids={"id": pages.url_ids})
    _delete_in_parts(db, "urls", "url_id")
    _delete_in_parts(db, "links", "source_id")
    db.execute(SQL["drop_stale_counts"])
    return db.execute(SQL["linking_page_ids"])[0].to_numpy()


def _delete_in_parts(db: Database, table: str, column: str) -> None:
    """Until the next checkpoint, DuckDB holds 256 kB for each row group that lost a row, and cannot spill them."""
    (end,) = db.column(SQL["last_rowid"].format(table=table))
    for last in range(end, -1, -_DELETE_ROWS):  # From the end, since a checkpoint may move rows towards the start.
        limits = {"first": last - _DELETE_ROWS + 1, "last": last}
        db.execute(SQL["drop_stale_rows"].format(table=table, column=column), limits)
        if end >= _DELETE_ROWS:
            db.execute("CHECKPOINT")


def _add(db: Database, pages: LinkingPages, rows: np.ndarray, stored: pa.Table) -> None:
    links = ResolvedLinks.of([pages.urls[row] for row in rows.tolist()], stored, pages.redirects)
    found = np.fromiter(map(pages.row_of.get, urls := links.urls.to_pylist(), repeat(-1)), np.int64, len(urls))
    # Any other page gets its row of `urls` in its own batch, and an address that redirects gets none.
    is_outside = (found < 0) & (np.bincount(links.target, minlength=len(urls)) > 0)
    source_ids, ids = pages.url_ids[rows], pages.url_ids[found]
    ids[is_outside] = ids_of(compress(urls, is_outside.tolist()))
    ends = {"source_id": source_ids[links.source], "target_id": ids[links.target]}
    named = {
        "url_id": np.append(source_ids, ids[is_outside]),
        "url": links.urls.take(np.append(links.pages, np.flatnonzero(is_outside))),
    }
    with db.transaction():
        db.execute(
            SQL["add_links"],
            new_links=ends | {"anchor": links.anchor, "nofollow": links.nofollow, "hidden": links.hidden},
            new_urls=named,
            new_counts={"source_id": source_ids, "page_id": pages.page_ids[rows], **links.counts()},
        )
