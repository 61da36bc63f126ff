"""Finds a site's template: what the pages of one host repeat.

`Template` finds whole blocks, and removes them from the text. `TemplateColumns` is for what is no block of its own:
the site's name in every title, a class name, the target of a link.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..store.ids import id_of
from .documents.block_kinds import FRAME, HEADING, LINKS_ONLY, SIDEBAR
from .documents.block_scores import HEADLINE, MAIN, SURE
from .documents.block_shapes import CODE_LINE, JOINS, STYLE

# A block on half of a host's pages is template wherever it appears. One that fewer pages share, as in one section of
# a large site, is template only before or after everything that is the page's own.
_EVERYWHERE_SHARE, _EVERYWHERE_PAGES = 0.5, 3
_SECTION_SHARE, _SECTION_PAGES = 0.02, 12
_COLUMN_SHARE, _COLUMN_PAGES = 0.7, 6
_STRIPPED_ROWS = 20_000


@dataclass(frozen=True)
class Blocks:
    """The blocks of many pages, end to end. A key is a hash of the host and the block's text."""

    keys: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, block_hashes: pa.Array, hosts: Sequence[str]) -> "Blocks":
        data, offsets = flat_bytes(block_hashes)
        return cls(np.repeat(host_salts(hosts), np.diff(offsets) // 4) ^ data.view("<u4"), offsets // 4)


def host_salts(hosts: Sequence[str]) -> np.ndarray:
    """The upper half of each one's bits starts the keys of the host's blocks."""
    salts = {host: id_of(host.encode()) for host in set(hosts)}
    return np.array([salts[host] for host in hosts], np.int64)


def pages_for_everywhere(pages: int | np.ndarray) -> np.ndarray:
    """On how many of a host's different pages a block must be, to be template wherever it appears."""
    return np.maximum(_EVERYWHERE_PAGES, _EVERYWHERE_SHARE * pages)


@dataclass(frozen=True)
class Template:
    """The blocks that a host repeats, as sorted keys."""

    in_section: np.ndarray
    everywhere: np.ndarray

    @classmethod
    def learn(cls, blocks: Blocks, hosts: Sequence[str]) -> "Template":
        pages_of: dict[str, dict[int, slice]] = {}
        for host, start, end in zip(hosts, blocks.starts.tolist(), blocks.starts[1:].tolist(), strict=False):
            # Copies of one page count once, or a mirrored article would pass for a template.
            pages_of.setdefault(host, {})[id_of(blocks.keys[start:end].tobytes())] = slice(start, end)
        found: list[list[np.ndarray]] = [[np.zeros(0, np.int64)] for _ in range(2)]
        for pages in pages_of.values():
            if len(pages) > 1:
                each_once = np.concatenate([_distinct(blocks.keys[span]) for span in pages.values()])
                keys, counts = np.unique(each_once, return_counts=True)
                everywhere = float(pages_for_everywhere(len(pages)))
                in_section = min(everywhere, max(_SECTION_PAGES, _SECTION_SHARE * len(pages)))
                for parts, least in zip(found, (in_section, everywhere), strict=True):
                    parts.append(keys[counts >= least])
        return cls(*(np.sort(np.concatenate(parts)) for parts in found))

    @classmethod
    def joined(cls, parts: Sequence["Template"]) -> "Template":
        """Of different hosts."""
        kinds = zip([np.zeros(0, np.int64)] * 2, *(part._kinds for part in parts), strict=True)
        return cls(*(np.sort(np.concatenate(keys)) for keys in kinds))

    def of_hosts(self, salts: np.ndarray) -> "Template":
        lowest = np.unique(salts >> 32 << 32)

        def within(keys: np.ndarray) -> np.ndarray:
            spans = zip(np.searchsorted(keys, lowest), np.searchsorted(keys, lowest | 0xFFFFFFFF, "right"), strict=True)
            return np.concatenate([keys[:0], *(keys[start:end] for start, end in spans)])

        return Template(*map(within, self._kinds))

    def differences(self, other: "Template") -> np.ndarray:
        """The keys that only one of the two would take away, sorted."""
        return np.union1d(
            np.setxor1d(self.in_section, other.in_section), np.setxor1d(self.everywhere, other.everywhere)
        )

    def marks(self, blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
        """Whether each block is in `in_section`, and whether it is in `everywhere`."""
        in_section = among(blocks.keys, self.in_section)
        everywhere = in_section.copy()
        everywhere[in_section] = among(blocks.keys[in_section], self.everywhere)
        return in_section, everywhere

    @property
    def _kinds(self) -> tuple[np.ndarray, ...]:
        return self.in_section, self.everywhere


def main_blocks(
    starts: np.ndarray, marks: tuple[np.ndarray, np.ndarray], scores: np.ndarray, kinds: np.ndarray, shapes: np.ndarray
) -> np.ndarray:
    """Marks the blocks of the main text that are left without the template. A page that had any keeps some."""
    in_section, everywhere = marks
    page = np.repeat(np.arange(len(starts) - 1), np.diff(starts))

    def any_in(groups: np.ndarray, marked: np.ndarray) -> np.ndarray:
        return (np.bincount(groups[marked], minlength=len(groups) + len(starts)) > 0)[groups]

    is_main, is_own = scores >= MAIN, ~in_section
    # Code and tables stay whole, although other pages have the same closing brace or header row.
    units = np.cumsum((shapes[:, STYLE] < CODE_LINE) | (shapes[:, JOINS] == 0))
    is_own, is_heading = any_in(units, is_own), kinds & HEADING > 0
    own = is_own & (scores >= HEADLINE)
    so_far = np.concatenate([[0], np.cumsum(own)])
    is_inside = (so_far[1:] > so_far[starts[page]]) & (so_far[:-1] < so_far[starts[page + 1]])
    is_needed = is_own | is_heading | (scores >= SURE) | ~everywhere
    kept = is_main & is_inside & is_needed
    # If the template passed for the main text, that is the page's other prose. Without any, it is the template.
    other = is_own & (kinds & (FRAME | SIDEBAR | LINKS_ONLY) == 0)
    otherwise = np.where(any_in(page, other & ~is_heading) & any_in(page, is_main & ~is_own), other, is_main)
    return np.where(any_in(page, kept & is_own & ~is_heading), kept, otherwise)


@dataclass(frozen=True)
class TemplateColumns:
    """The columns of a matrix (words of titles, targets of links) that most pages of a host have."""

    hosts: list[Hashable]
    cells: np.ndarray
    """Each is the host's number times the matrix's width, plus the column. Sorted."""

    @classmethod
    def learn(cls, matrix: Any, hosts: Iterable[Hashable]) -> Self:
        numbers: dict[Hashable, int] = {}
        own = np.array([numbers.setdefault(host, len(numbers)) for host in hosts], np.int32)
        ends = own, np.arange(len(own), dtype=np.int32)  # With int64, SciPy would widen the indices of `matrix` too.
        by_host = sparse.csr_array((np.ones(len(own), np.int32), ends), (len(numbers), len(own)))
        having = sparse.coo_array(by_host @ (matrix if matrix.dtype == bool else matrix != 0))
        shared = having.data >= np.maximum(_COLUMN_SHARE * np.bincount(own), _COLUMN_PAGES)[having.row]
        return cls(list(numbers), np.sort(having.row[shared].astype(np.int64) * matrix.shape[1] + having.col[shared]))

    def strip(self, matrix: Any, hosts: Iterable[Hashable]) -> sparse.csr_array:
        numbers = {host: number for number, host in enumerate(self.hosts)}
        own = np.array([numbers.get(host, -1) for host in hosts], np.int64)
        stripped = sparse.csr_array(matrix, copy=True)
        for first in range(0, len(own), _STRIPPED_ROWS):
            starts = stripped.indptr[first : first + _STRIPPED_ROWS + 1]
            entries, hosts_start = slice(starts[0], starts[-1]), own[first : first + _STRIPPED_ROWS] * matrix.shape[1]
            cells = np.repeat(hosts_start, np.diff(starts)) + stripped.indices[entries]
            stripped.data[entries][among(cells, self.cells)] = 0
        stripped.eliminate_zeros()
        return stripped


def without_template(matrix: Any, hosts: Iterable[Hashable]) -> sparse.csr_array:
    return TemplateColumns.learn(matrix, hosts).strip(matrix, hosts)


def among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    if not len(sorted_keys):
        return np.zeros(len(keys), bool)
    return sorted_keys[np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)] == keys


def _distinct(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys)
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def flat_bytes(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The values end to end, and where each starts."""
    offsets = np.concatenate([[0], np.cumsum(pc.binary_length(column).to_numpy())]).astype(np.int64)
    return np.frombuffer(b"".join(column.to_pylist()), np.uint8), offsets
