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

    urls: pa.Array
    """The different addresses of the pages and their targets."""
    pages: np.ndarray
    """Each page's position in `urls`."""
    source: np.ndarray
    """A position in `pages`."""
    target: np.ndarray
    """A position in `urls`."""
    anchor: pa.Array
    nofollow: np.ndarray
    hidden: np.ndarray

    @classmethod
    def of(cls, urls: Sequence[str], stored: pa.Table, redirects: Mapping[str, str]) -> "ResolvedLinks":
        """`stored` has the `COLUMNS` of the pages at `urls`."""
        targets, anchors, *marks = (stored[name].combine_chunks().flatten() for name in COLUMNS)
        source = np.repeat(np.arange(len(urls), dtype=np.int32), pc.list_value_length(stored["targets"]).to_numpy())
        nofollow, hidden = (column.to_numpy(zero_copy_only=False) for column in marks)
        own = pa.array(urls, pa.string())
        encoded = pa.concat_arrays([own, targets]).dictionary_encode()
        pages, target = np.split(encoded.indices.to_numpy(), [len(own)])
        written = encoded.dictionary.to_pylist() if redirects else []
        if not (moved := np.flatnonzero(np.fromiter(map(redirects.__contains__, written), bool))).size:
            return cls(encoded.dictionary, pages, source, target, anchors, nofollow, hidden)

        ends = pa.array([redirects[written[place]] for place in moved.tolist()], pa.string())
        encoded = pa.concat_arrays([encoded.dictionary, ends]).dictionary_encode()
        places = np.arange(len(written))
        places[moved] = encoded.indices[len(written) :]
        target = places[target]
        # Stored targets differ from each other and from their page, but their ends may not.
        kept = np.sort(np.unique(source.astype(np.int64) << 32 | target, return_index=True)[1])
        kept = kept[pages[source[kept]] != target[kept]]
        columns = source[kept], target[kept], anchors.take(kept), nofollow[kept], hidden[kept]
        return cls(encoded.dictionary, pages, *columns)

    def counts(self) -> dict[str, np.ndarray]:
        """Those columns of `LinkCounts` that are no keys."""
        hosts = self._hosts.indices.to_numpy()
        leaving = ~self.nofollow & (hosts[self.pages][self.source] != hosts[self.target])
        hiding, own_sites, sites = self._sites(np.flatnonzero(leaving & self.hidden))
        counted = {
            "links": self.source,
            "followed": self.source[~self.nofollow],
            "to_other_hosts": self.source[leaving],
            "hidden_sites": np.unique((hiding.astype(np.int64) << 32 | sites)[sites != own_sites]) >> 32,
        }
        return {name: np.bincount(sources, minlength=len(self.pages)) for name, sources in counted.items()}

    def own_site_anchors(self) -> pa.Array:
        """For each page, the anchors of its links within its site, as one text."""
        sources, own_sites, sites = self._sites(np.arange(len(self.source)))
        starts = np.searchsorted(sources[sites == own_sites], np.arange(len(self.pages) + 1))
        return pc.binary_join(pa.ListArray.from_arrays(starts, self.anchor.filter(sites == own_sites)), " ")

    @cached_property
    def _hosts(self) -> pa.DictionaryArray:
        """Of each of `urls`."""
        servers = pc.list_element(pc.split_pattern(self.urls, "/", max_splits=3), 2).dictionary_encode()
        hosts = [host_of(f"//{server}/") for server in servers.dictionary.to_pylist()]
        return pa.array(hosts, pa.string()).dictionary_encode().take(servers.indices)

    def _sites(self, links: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sources of these links, and a number for the `site_name` of each source and each target."""
        hosts = self._hosts.indices.to_numpy()
        ends = hosts[self.pages][self.source[links]], hosts[self.target[links]]
        used = np.flatnonzero(np.bincount(np.concatenate(ends)))
        names = pa.array(list(map(site_name, self._hosts.dictionary.take(used).to_pylist())), pa.string())
        numbers = np.zeros(len(self._hosts.dictionary), np.int32)
        numbers[used] = names.dictionary_encode().indices
        return self.source[links], numbers[ends[0]], numbers[ends[1]]
