"""Finds where else on its host a block appears, for the blocks that pages have gained or lost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...store.page_store import PageStore
from ..site_templates import scan_records
from ..template import among, flat_bytes, pages_for_everywhere
from .comparison import Repetition

_FILTER_BITS = 20


@dataclass(frozen=True)
class HostCopies:
    """Arrays with one element for each page that has a copy from an earlier night."""

    page_store: PageStore
    hosts: np.ndarray
    """Numbered from 0."""
    old_ids: np.ndarray
    new_ids: np.ndarray

    def repetitions(self, pages: np.ndarray) -> Iterator[tuple[Repetition, Repetition]]:
        """Of the old and the new copy of each of these pages. A block that both have is not looked for."""
        differing = [_differing(*copies) for copies in self._keys_and_titles(pages)]
        keys = np.unique(np.concatenate([np.zeros(0, np.int64), *differing]))
        del differing
        then, now = self._count(keys, np.flatnonzero(np.isin(self.hosts, self.hosts[pages])))
        shared, everywhere = keys[then.pages >= 2], keys[now.is_everywhere]
        has_left = keys[then.is_everywhere & ~now.is_everywhere]
        for old, new, _ in self._keys_and_titles(pages):
            yield (
                Repetition(among(old, shared).tolist(), among(old, has_left).tolist()),
                Repetition(among(new, shared).tolist(), among(new, everywhere).tolist()),
            )

    def _keys_and_titles(self, pages: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """The keys of the old and the new blocks, and whether the title is another."""
        records = self.page_store.records
        sides = (records.each(ids[pages], ["block_hashes", "title"]) for ids in (self.old_ids, self.new_ids))
        for host, old, new in zip(self.hosts[pages], *sides, strict=True):
            old_keys, new_keys = (_keys(host, np.frombuffer(row["block_hashes"], "<u4")) for row in (old, new))
            yield old_keys, new_keys, old["title"] != new["title"]

    def _count(self, keys: np.ndarray, pages: np.ndarray) -> tuple["_KeyCounts", "_KeyCounts"]:
        """Among the old copies of these pages, and among the new ones."""
        then, now = (_KeyCounts(keys, int(self.hosts.max()) + 1) for _ in range(2))
        is_same = self.old_ids[pages] == self.new_ids[pages]
        for ids, some, sides in (
            (self.old_ids, pages[is_same], (then, now)),
            (self.old_ids, pages[~is_same], (then,)),
            (self.new_ids, pages[~is_same], (now,)),
        ):
            for found, table in scan_records(self.page_store, ids, some, ["block_hashes"]):
                hosts, hashes = self.hosts[found], table["block_hashes"].combine_chunks()
                contents = list(map(hash, zip(hosts.tolist(), hashes.to_pylist(), strict=True)))
                data, offsets = flat_bytes(hashes)
                rows, places = _find(keys, hosts, data.view("<u4"), offsets // 4)
                for side in sides:
                    side.add(hosts, contents, rows, places)
        return then, now


class _KeyCounts:
    """On how many pages each key is. Copies of one page count once, as they do for a host's template."""

    def __init__(self, keys: np.ndarray, hosts: int) -> None:
        self.pages = np.zeros(len(keys), np.int32)
        self._keys, self._pages_of_host = keys, np.zeros(hosts, np.int32)
        self._contents: set[int] = set()

    def add(self, hosts: np.ndarray, contents: list[int], rows: np.ndarray, places: np.ndarray) -> None:
        """Takes pages by their host and a hash of their content. Each of `rows` has the key at its place."""
        is_first = np.zeros(len(hosts), bool)
        for row, content in enumerate(contents):
            is_first[row] = content not in self._contents
            self._contents.add(content)
        np.add.at(self._pages_of_host, hosts[is_first], 1)
        np.add.at(self.pages, places[is_first[rows]], 1)

    @property
    def is_everywhere(self) -> np.ndarray:
        return self.pages >= pages_for_everywhere(self._pages_of_host[self._keys >> 32])


def _keys(hosts: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    return hosts.astype(np.int64) << 32 | hashes


def _differing(old: np.ndarray, new: np.ndarray, has_new_title: bool) -> np.ndarray:
    """A title is compared as a block too, so it may take the place of any other."""
    if has_new_title:
        return np.union1d(old, new)
    return np.array([key for key, _ in Counter(old.tolist()).items() ^ Counter(new.tolist()).items()], np.int64)


def _find(keys: np.ndarray, hosts: np.ndarray, hashes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each page and each of the sorted keys that it has, once. The pages' block hashes are given end to end."""
    low = (1 << _FILTER_BITS) - 1
    may_be_key = np.zeros(low + 1, bool)  # Most blocks fail this test, which is much quicker than a search.
    may_be_key[keys & low] = True
    blocks = np.flatnonzero(may_be_key[hashes & low])
    rows = np.searchsorted(starts, blocks, "right") - 1
    found = _keys(hosts[rows], hashes[blocks])
    is_key = among(found, keys)
    pairs = np.unique(rows[is_key] << 32 | np.searchsorted(keys, found[is_key]))
    return pairs >> 32, pairs & 0xFFFFFFFF
