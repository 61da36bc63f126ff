"""The stored links of a batch of pages as arrays, with known redirects followed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..store.urls import host_of, site_name

COLUMNS = ("targets", "anchors", "nofollow", "hidden")
"""Of store.page_store.LINKS."""


@dataclass(frozen=True)
class ResolvedLinks:
    """An element for each page and each other address that it links to, in the order of the pages and their links."""

    n_pages: int
    urls: list[str]
    """The pages, then the other addresses that they link to."""
    source: np.ndarray
    target: np.ndarray
    """Positions in `urls`."""
    anchor: pa.Array
    nofollow: np.ndarray
    hidden: np.ndarray

    @classmethod
    def of(cls, urls: Sequence[str], stored: pa.Table, redirects: Mapping[str, str]) -> "ResolvedLinks":
        """`stored` has the `COLUMNS` of the pages at `urls`."""
        targets, anchors, *marks = (stored[name].combine_chunks().flatten() for name in COLUMNS)
        source = np.repeat(np.arange(len(urls), dtype=np.int32), pc.list_value_length(stored["targets"]).to_numpy())
        encoded = targets.dictionary_encode()
        written = encoded.dictionary.to_pylist()
        ends = list(map(redirects.get, written, written))
        numbers = {url: number for number, url in enumerate(urls)}
        others = [url for url in dict.fromkeys(ends) if url not in numbers]
        numbers.update(zip(others, range(len(urls), len(urls) + len(others)), strict=True))
        target = np.fromiter(map(numbers.__getitem__, ends), np.int32, len(ends))[encoded.indices.to_numpy()]
        nofollow, hidden = (column.to_numpy(zero_copy_only=False) for column in marks)
        if ends != written:  # Stored targets differ from each other and from their page, until they are redirected.
            kept = np.sort(np.unique(source.astype(np.int64) << 32 | target, return_index=True)[1])
            kept = kept[source[kept] != target[kept]]
            source, target, nofollow, hidden = (column[kept] for column in (source, target, nofollow, hidden))
            anchors = anchors.take(kept)
        return cls(len(urls), [*urls, *others], source, target, anchors, nofollow, hidden)

    def counts(self) -> dict[str, np.ndarray]:
        """Those columns of `LinkCounts` that are no keys."""
        hosts = self._hosts.indices.to_numpy()
        leaving = ~self.nofollow & (hosts[self.source] != hosts[self.target])
        hiding, own_sites, sites = self._sites(np.flatnonzero(leaving & self.hidden))
        counted = {
            "links": self.source,
            "followed": self.source[~self.nofollow],
            "to_other_hosts": self.source[leaving],
            "hidden_sites": np.unique((hiding.astype(np.int64) << 32 | sites)[sites != own_sites]) >> 32,
        }
        return {name: np.bincount(sources, minlength=self.n_pages) for name, sources in counted.items()}

    def own_site_anchors(self) -> pa.Array:
        """For each page, the anchors of its links within its site, as one text."""
        sources, own_sites, sites = self._sites(np.arange(len(self.source)))
        starts = np.searchsorted(sources[sites == own_sites], np.arange(self.n_pages + 1))
        return pc.binary_join(pa.ListArray.from_arrays(starts, self.anchor.filter(sites == own_sites)), " ")

    @cached_property
    def _hosts(self) -> pa.DictionaryArray:
        return pa.array(list(map(host_of, self.urls)), pa.string()).dictionary_encode()

    def _sites(self, links: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sources of these links, and a number for the `site_name` of each source and each target."""
        hosts = self._hosts.indices.to_numpy()
        ends = hosts[self.source[links]], hosts[self.target[links]]
        used = np.flatnonzero(np.bincount(np.concatenate(ends)))
        names = pa.array(list(map(site_name, self._hosts.dictionary.take(used).to_pylist())), pa.string())
        numbers = np.zeros(len(self._hosts.dictionary), np.int32)
        numbers[used] = names.dictionary_encode().indices
        return self.source[links], numbers[ends[0]], numbers[ends[1]]
