"""Groups pages by host, and chooses each host's home page and sample."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...models.common.groups import places_within
from ...store.urls import site_of

SAMPLE_PAGES = 400
"""A host's content is measured on at most this many pages, as in the WEBSPAM-UK collections."""


@dataclass(frozen=True)
class Hosts:
    """The hosts of the stored pages, in alphabetical order."""

    names: list[str]
    sites: np.ndarray
    """A number for each host's site."""
    of_page: np.ndarray
    homes: np.ndarray
    """Each host's home page; failing that, its shallowest stored page."""

    @classmethod
    def of(cls, urls: Sequence[str], host_of_page: Sequence[str]) -> "Hosts":
        names = sorted(set(host_of_page))
        numbers = {name: number for number, name in enumerate(names)}
        of_page = np.array([numbers[host] for host in host_of_page], np.int32)
        sites = np.unique([site_of(name) for name in names], return_inverse=True)[1]
        depths, lengths = np.array([_depth(url) for url in urls]), np.array([len(url) for url in urls])
        return cls(names, sites, of_page, first_of_each(of_page, depths, lengths))

    def __len__(self) -> int:
        return len(self.names)

    def sample(self, urls: Sequence[str], preferred: np.ndarray) -> np.ndarray:
        """A mask of each host's preferred pages, or of its others if it has none.

        Past the limit they are drawn by a hash of their address, so that the sample stays the same from night to night.
        """
        has_preferred = np.bincount(self.of_page, preferred, len(self)) > 0
        eligible = preferred | ~has_preferred[self.of_page]
        hashes = np.array([zlib.crc32(url.encode()) for url in urls])
        return eligible & (places_within(self.of_page, ~eligible, hashes) < SAMPLE_PAGES)


def first_of_each(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """For each group in order, the member that sorts first by `keys`."""
    order = np.lexsort((*keys[::-1], groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def _depth(url: str) -> float:
    """The segments of the path. A folder's index file, or a query, is a little deeper than the folder."""
    path, mark, _ = url.partition("?")
    name = path.rpartition("/")[2].lower()
    file_depth = 0.25 if name.startswith(("index.", "default.", "home.")) else bool(name)
    return path.count("/") + file_depth + 0.5 * len(mark)
