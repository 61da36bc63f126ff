"""The links of a corpus. DuckDB holds them, and only integers for pages and the links between them are in memory."""

from collections import Counter
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from scipy import sparse

from ..store.database import SCHEMA_FOLDER, Database, Rows
from ..store.ids import ids_of, key_of
from ..store.queries import SQL
from ..store.reading import OFFLINE
from .link_updates import LinkingPages, update_links
from .resolved_links import COLUMNS, ResolvedLinks

_BATCH_LINKS = 1 << 20
_MAX_SCANS = 16  # Sorting all anchors by page costs about as much as this many searches for those of a few pages.
_WEIGHT_SCALE = 1 << 30


class LinkCounts(NamedTuple):
    """Each has an element for each page."""

    links: np.ndarray
    followed: np.ndarray
    """The links without nofollow. The next two count only such links."""
    to_other_hosts: np.ndarray
    hidden_sites: np.ndarray
    """The other sites that hidden links lead to."""
    targets_key: np.ndarray
    """Changes when the page's targets do."""
    links_key: np.ndarray
    """Changes with its targets, anchors and marks."""


class PageLinks(NamedTuple):
    """The links between pages. Page `i` links to `targets[starts[i]:starts[i + 1]]`, which are in rising order."""

    starts: np.ndarray
    targets: np.ndarray
    nofollow: np.ndarray


class LinkTable:
    """A link for each page and each other address that it links to, after known redirects. A row is a page's number."""

    def __init__(self, pages: LinkingPages, results: Database | None = None) -> None:
        """Brings the tables of `results` up to date. Without it they are in memory, which suits a few pages.

        It has a connection of its own, and commits. The transaction that `results` is in must still be empty.
        """
        self._pages, self._db = pages, _connect(results)
        self._ids, self._everyone = pages.url_ids, np.arange(len(pages.urls), dtype=np.int32)
        self._lock, self._scans = Lock(), Counter[int]()
        update_links(self._db, pages)

    @cached_property
    def counts(self) -> LinkCounts:
        table = self._query(SQL["stored_link_counts"], self._everyone)
        return LinkCounts(*(table[name].to_numpy() for name in LinkCounts._fields))

    @cached_property
    def key(self) -> int:
        """Changes when a page comes or goes, or anything about a link changes."""
        return key_of(self._ids, self.counts.links_key)

    @cached_property
    def graph_key(self) -> int:
        """Like `key`, but anchors and marks do not count."""
        return key_of(self._ids, self.counts.targets_key)

    @property
    def out_degrees(self) -> np.ndarray:
        """For each page, the other addresses that it links to, fetched or not."""
        return self.counts.links

    @cached_property
    def in_degrees(self) -> np.ndarray:
        """For each page, the other pages that link to it."""
        return self._by_page(self._query(SQL["in_degrees"], self._everyone))

    @cached_property
    def between_pages(self) -> PageLinks:
        packed, filled = np.empty(self.in_degrees.sum(), np.int64), 0
        with self._lock:
            for batch in self._db.batches(SQL["links_between_pages"], _BATCH_LINKS, wanted=self._rows(self._everyone)):
                packed[filled : filled + len(batch)] = batch[0]
                filled += len(batch)
        packed.sort()
        starts = np.searchsorted(packed, np.arange(len(self._ids) + 1) << 32).astype(np.int32)
        nofollow = packed.astype(np.uint8)
        nofollow &= 1
        packed >>= 1
        packed &= (1 << 31) - 1
        return PageLinks(starts, packed.astype(np.int32), nofollow.view(bool))

    def outgoing_anchors(self, rows: np.ndarray) -> pa.Array:
        """For each of these pages, a sorted list of the different anchors of its visible links."""
        return self._anchors(SQL["outgoing_anchors"], rows, None)

    def incoming_anchors(self, rows: np.ndarray, followed_from: np.ndarray | None = None) -> pa.Array:
        """For each of these pages, a sorted list of the different anchors of the visible links to it.

        With `followed_from`, a mask of all pages, only the links of those pages count, and none with nofollow.
        """
        return self._anchors(SQL["incoming_anchors"], rows, followed_from)

    def incoming_anchor_keys(self, followed_from: np.ndarray | None = None) -> np.ndarray:
        """For each page, an int64 that changes when its `incoming_anchors` do."""
        left_out = self._all_but(followed_from)
        parameters = {"followed_only": followed_from is not None, "basis": key_of(self.key, left_out["id"])}
        if len(stored := self._execute(SQL["stored_anchor_keys"], parameters)):
            return stored[0].to_numpy()
        keys = self._by_page(self._query(SQL["incoming_anchor_keys"], self._everyone, parameters, left_out=left_out))
        found = {"keys": pa.ListArray.from_arrays([0, len(keys)], keys)}
        self._execute(SQL["store_anchor_keys"], parameters, found=found)
        return keys

    def own_site_anchors(self, rows: np.ndarray) -> pa.Array:
        """For each of these pages, the anchors of its links within its site, as one text. It reads the page store."""
        pages = self._pages
        stored = pages.stored.take(pages.page_ids[rows], COLUMNS)
        return ResolvedLinks.of([pages.urls[row] for row in rows.tolist()], stored, pages.redirects).own_site_anchors()

    def outside_in_degrees(self, rows: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """For each of these pages, the sum of the in-degrees of the addresses that it links to and that are no page.

        Only links from the pages in the mask `counted` add to an in-degree.
        """
        tables = {"corpus_ids": {"id": self._ids}, "left_out": self._all_but(counted)}
        return self._by_page(self._query(SQL["outside_in_degrees"], np.unique(rows), None, **tables))[rows]

    def best_outside_addresses(self, weights: np.ndarray, most: int) -> tuple[list[str], np.ndarray]:
        """Addresses that are no page and their worth, best first. `weights` has a number from 0 to 1 for each page.

        The worth is (w / (n + 1))², for n visible links from pages whose weights sum to w. It favours sure addresses.
        """
        urls, worth = self._execute(
            SQL["best_outside_addresses"],
            {"scale": _WEIGHT_SCALE, "most": most},
            weights={"id": self._ids, "weight": (weights.astype(float) * _WEIGHT_SCALE).astype(np.int64)},
            corpus_ids={"id": self._ids},
        ).columns
        return urls.to_pylist(), worth.to_numpy()

    def visible_links_to(self, urls: list[str]) -> sparse.csr_array:
        """(pages, urls): 1 where the row links to the column."""
        targets = {"id": ids_of(urls), "place": np.arange(len(urls), dtype=np.int32)}
        ends = tuple(end.to_numpy() for end in self._query(SQL["visible_links_to"], self._everyone, targets=targets))
        return sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), (len(self._ids), len(urls)))

    def _anchors(self, sql: str, rows: np.ndarray, followed_from: np.ndarray | None) -> pa.Array:
        """Each search reads the whole table. So after some, all anchors are sorted into a temporary one."""
        wanted, places = np.unique(rows, return_inverse=True)
        left_out, parameters = self._all_but(followed_from), {"followed_only": followed_from is not None}
        kind = abs(key_of(sql, parameters, left_out["id"]))
        table = f"anchors_{kind}"
        with self._lock:
            if self._scans[kind] == _MAX_SCANS:
                everyone = self._rows(self._everyone)
                self._db.execute(f"CREATE TEMP TABLE {table} AS {sql}", parameters, wanted=everyone, left_out=left_out)
            self._scans[kind] += 1
            if self._scans[kind] > _MAX_SCANS:
                sql = SQL["sorted_anchors"].format(table=table)
        limits = {"first": int(wanted.min(initial=len(self._ids))), "last": int(wanted.max(initial=0))}
        pages, anchors = self._execute(sql, parameters | limits, wanted=self._rows(wanted), left_out=left_out).columns
        starts = np.append(np.searchsorted(pages.to_numpy(), wanted), len(pages))
        lists = pa.ListArray.from_arrays(starts, anchors.combine_chunks())
        return lists if np.array_equal(wanted, rows) else lists.take(places)

    def _query(self, sql: str, rows: np.ndarray, parameters: dict[str, Any] | None = None, **tables: Rows) -> pa.Table:
        """The query finds the pages at `rows` in the table `wanted`."""
        return self._execute(sql, parameters, wanted=self._rows(rows), **tables)

    def _execute(self, sql: str, parameters: dict[str, Any] | None, **tables: Rows) -> pa.Table:
        with self._lock:
            return self._db.execute(sql, parameters, **tables)

    def _rows(self, rows: np.ndarray) -> Rows:
        return {"page": rows.astype(np.int32), "id": self._ids[rows]}

    def _all_but(self, mask: np.ndarray | None) -> dict[str, np.ndarray]:
        return {"id": self._ids[:0] if mask is None else self._ids[~mask]}

    def _by_page(self, pages_and_values: pa.Table) -> np.ndarray:
        values = np.zeros(len(self._ids), np.int64)
        values[pages_and_values[0].to_numpy()] = pages_and_values[1].to_numpy().view(np.int64)
        return values


def _connect(results: Database | None) -> Database:
    if results:
        return Database(results.connection.cursor().execute("USE tonight"))
    connection = duckdb.connect(config={**OFFLINE, "threads": 1, "temp_directory": ""})
    return Database(connection.execute(f"CREATE SCHEMA internal; {(SCHEMA_FOLDER / 'links.sql').read_text()}"))
