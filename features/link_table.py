"""The links of many pages as arrays, with known redirects followed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..store.ids import links_id
from ..store.page_store import KeyedTable
from .page_entry import PageEntry


@dataclass(frozen=True)
class LinkTable:
    """One element for each page and each other address that it links to, ordered by source and target."""

    urls: list[str]
    """The pages, then the addresses that are no page, each part in alphabetical order."""
    source: np.ndarray
    target: np.ndarray
    """Positions in `urls`: a target is a page if it is less than the number of pages."""
    anchor: pa.DictionaryArray
    nofollow: np.ndarray
    hidden: np.ndarray
    n_pages: int

    @classmethod
    def read(cls, stored_links: KeyedTable, pages: Sequence[PageEntry], redirects: Mapping[str, str]) -> "LinkTable":
        page_of = {links_id(page.url, page.record_id): number for number, page in enumerate(pages)}
        numbers = {page.url: number for number, page in enumerate(pages)}
        sources, targets = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        anchors, nofollow, hidden = [pa.array([], pa.string()).dictionary_encode()], [], []
        for rows in stored_links.scan(page_of):
            lists = {name: rows[name].combine_chunks() for name in rows.column_names[1:]}
            encoded = lists["targets"].flatten().dictionary_encode()
            ends = [numbers.setdefault(redirects.get(url, url), len(numbers)) for url in encoded.dictionary.to_pylist()]
            targets.append(np.array(ends, np.int32)[encoded.indices.to_numpy()])
            here = np.array([page_of[key] for key in rows["links_id"].to_pylist()], np.int32)
            sources.append(np.repeat(here, pc.list_value_length(lists["targets"]).to_numpy()))
            anchors.append(lists["anchors"].flatten().dictionary_encode())
            nofollow.append(lists["nofollow"].flatten())
            hidden.append(lists["hidden"].flatten())
        found = list(numbers)
        urls = found[: len(pages)] + sorted(found[len(pages) :])
        places = np.empty(len(urls), np.int32)
        places[[numbers[url] for url in urls]] = np.arange(len(urls))
        source, target = np.concatenate(sources), places[np.concatenate(targets)]
        _, kept = np.unique(source.astype(np.int64) << 32 | target, return_index=True)
        kept = kept[source[kept] != target[kept]]
        return cls(
            urls,
            source[kept],
            target[kept],
            pa.chunked_array(anchors).unify_dictionaries().combine_chunks().take(kept),
            *(pa.chunked_array(marks, pa.bool_()).to_numpy().astype(bool)[kept] for marks in (nofollow, hidden)),
            len(pages),
        )

    @cached_property
    def out_degrees(self) -> np.ndarray:
        """For each page, the other addresses that it links to, fetched or not."""
        return np.bincount(self.source, minlength=self.n_pages)

    @cached_property
    def in_degrees(self) -> np.ndarray:
        """For each page, the other pages that link to it."""
        return np.bincount(self.target, minlength=self.n_pages)[: self.n_pages]

    def outgoing_anchors(self, rows: np.ndarray) -> pa.Array:
        """For each of these pages, a sorted list of the different anchors of its visible links."""
        return self._anchors(self.source, rows, ~self.hidden)

    def incoming_anchors(self, rows: np.ndarray, followed_from: np.ndarray | None = None) -> pa.Array:
        """For each of these pages, a sorted list of the different anchors of the visible links to it.

        With `followed_from`, a mask of all pages, only the links of those pages count, and none with nofollow.
        """
        counted = ~self.hidden if followed_from is None else ~self.hidden & ~self.nofollow & followed_from[self.source]
        return self._anchors(self.target, rows, counted)

    def incoming_anchor_keys(self, followed_from: np.ndarray | None = None) -> np.ndarray:
        """For each page, an int64 that changes when its `incoming_anchors` do."""
        lists = self.incoming_anchors(np.arange(self.n_pages), followed_from).to_pylist()
        return np.array([crc32("\n".join(anchors).encode()) for anchors in lists], np.int64)

    def _anchors(self, ends: np.ndarray, rows: np.ndarray, counted: np.ndarray) -> pa.Array:
        kept = counted & np.isin(ends, rows)
        order = pc.sort_indices(self.anchor.dictionary).to_numpy()
        ranks = np.argsort(order)[self.anchor.indices.to_numpy()[kept]]
        pairs = sparse.csr_array((np.ones(len(ranks), bool), (ends[kept], ranks)), (self.n_pages, len(order)))[rows]
        return pa.ListArray.from_arrays(pairs.indptr, self.anchor.dictionary.take(order[pairs.indices]))
