"""Learns the templates of a crawl's hosts from the page store, a few hosts at a time."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..models.common.groups import places_within
from ..store.page_store import PageStore
from ..store.scratch import ScratchTable
from .page_batch import slices
from .template import Blocks, Template, among

_PAGES_A_HOST = 20_000
"""The template of a larger host is learnt from a sample."""
_HASH_BYTES = 4 << 20


class SiteTemplates:
    def __init__(self, page_store: PageStore, record_ids: np.ndarray, hosts: Sequence[str], ranks: np.ndarray) -> None:
        """`ranks` has a lasting random number for each page, by which samples are drawn."""
        self._page_store, self._record_ids, self._hosts, self._ranks = page_store, record_ids, hosts, ranks
        self._sizes = np.zeros(len(hosts), np.int32)

    def learn(self, pages: np.ndarray) -> Template:
        """Of the hosts of these pages, which must be all that they have."""
        if not len(pages):
            return Template.joined([])
        hashes = self._hashes
        numbers = pa.array([self._hosts[page] for page in pages]).dictionary_encode().indices.to_numpy()
        order = np.lexsort((self._ranks[pages], numbers))
        order = order[places_within(numbers[order]) < _PAGES_A_HOST]
        pages, firsts = pages[order], np.flatnonzero(np.diff(numbers[order], prepend=-1, append=-1))
        parts = []
        for hosts in slices(np.add.reduceat(self._sizes[pages], firsts[:-1], dtype=np.int64), _HASH_BYTES):
            own = pages[firsts[hosts.start] : firsts[hosts.stop]]
            parts.append(Template.learn(*self._blocks(own, hashes.take(own, ["block_hashes"]))))
        return Template.joined(parts)

    def pages_with(self, keys: np.ndarray, pages: np.ndarray) -> np.ndarray:
        """Those of the pages that have a block with one of the sorted keys."""
        found = [pages[:0]]
        for _, positions, table in self._hashes.scan(pages, ["block_hashes"]) if len(pages) else ():
            blocks, _ = self._blocks(pages[positions], table)
            places = np.searchsorted(blocks.starts, np.flatnonzero(among(blocks.keys, keys)), "right") - 1
            found.append(pages[positions[np.unique(places)]])
        return np.concatenate(found)

    def _blocks(self, pages: np.ndarray, table: pa.Table) -> tuple[Blocks, list[str]]:
        hosts: list[str] = [self._hosts[int(page)] for page in pages]
        return Blocks.of(table["block_hashes"].combine_chunks(), hosts), hosts

    @cached_property
    def _hashes(self) -> ScratchTable:
        """The page store is in the order of fetching, in which hosts are mixed."""
        hashes = ScratchTable(self._page_store.folder, len(self._hosts))
        everyone = np.arange(len(self._hosts))
        for pages, table in scan_records(self._page_store, self._record_ids, everyone, ["block_hashes"]):
            hashes.add(pages, table)
            self._sizes[pages] = pc.binary_length(table["block_hashes"])
        return hashes


def scan_records(
    page_store: PageStore, record_ids: np.ndarray, pages: np.ndarray, columns: Sequence[str]
) -> Iterator[tuple[np.ndarray, pa.Table]]:
    """Some of the pages and their records at a time, in the order of the store. Pages may share a record."""
    pages = pages[np.argsort(record_ids[pages], kind="stable")]
    keys = record_ids[pages]
    for table in page_store.records.scan(keys, columns):
        firsts, ends = (np.searchsorted(keys, table[0].to_numpy(), side) for side in ("left", "right"))
        rows = np.repeat(np.arange(len(table)), ends - firsts)
        places = firsts[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)
        if len(rows) == len(table):
            yield pages[places], table
            continue
        for part in slices(np.full(len(rows), table.nbytes // len(table))):
            yield pages[places[part]], table.take(rows[part])
