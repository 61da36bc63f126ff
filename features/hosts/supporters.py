"""How many pages and hosts reach a page within one to four links."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ...models.common.compiled import kernel
from .graph import MAX_DISTANCE, membership

EXACT_LINKS = 40_000_000  # links followed at each distance, for all targets together, before estimates take over
_BATCH_LINKS = 4_000_000
_BATCH_COUNTERS = 4_096
_REGISTERS = 128  # a HyperLogLog counter of this size is off by 9%, typically


def count_supporters(
    incoming: sp.csr_matrix, host_of_page: np.ndarray, targets: np.ndarray, exact_links: int = EXACT_LINKS
) -> np.ndarray:
    """Of shape (2, targets, 4): the other pages that reach each target within 1 to 4 links, and their distinct hosts.

    Counts are exact but for the targets with the most supporters in a large graph with many hosts.
    """
    counts = np.full((2, len(targets), MAX_DISTANCE), np.nan)
    allowance = max(1, exact_links // max(1, len(targets)))
    batch_size = max(1, _BATCH_LINKS // min(allowance, max(1, incoming.nnz)))
    hosts = membership(host_of_page, host_of_page.max() + 1).astype(bool)
    for start in range(0, len(targets), batch_size):
        batch = slice(start, start + batch_size)
        _search(incoming, hosts, targets[batch], allowance, counts[:, batch])
    if np.isnan(counts).any():
        estimates = [_estimate(incoming, items, targets) for items in (np.arange(len(host_of_page)), host_of_page)]
        counts = np.maximum.accumulate(np.where(np.isnan(counts), np.round(estimates), counts), axis=2)
    return counts


def _search(incoming: sp.csr_matrix, hosts: Any, targets: np.ndarray, allowance: int, counts: np.ndarray) -> None:
    """Breadth-first from all targets at once, each for as long as a step follows at most `allowance` links."""
    indegree = np.diff(incoming.indptr)
    rows = np.arange(len(targets))
    own: Any = membership(targets, len(indegree)).astype(bool)
    seen = frontier = own
    for distance in range(MAX_DISTANCE):
        if distance and not (affordable := frontier @ indegree <= allowance).all():
            rows, own, seen, frontier = rows[affordable], own[affordable], seen[affordable], frontier[affordable]
        frontier = frontier @ incoming > seen
        seen = seen + frontier
        supporters = seen > own
        counts[0, rows, distance] = np.diff(supporters.indptr)
        counts[1, rows, distance] = np.diff((supporters @ hosts).indptr)


def _estimate(incoming: sp.csr_matrix, item_of_page: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The distinct items within each distance, by HyperLogLog counters that flow along the links."""
    rng = np.random.default_rng(0)
    n_items = item_of_page.max() + 1
    register, rank = rng.permutation(n_items) % _REGISTERS, rng.geometric(0.5, n_items)
    counters = np.zeros((len(item_of_page), _REGISTERS), np.uint8)
    counters[np.arange(len(counters)), register[item_of_page]] = rank[item_of_page]
    before, estimates = np.empty_like(counters), np.empty((len(targets), MAX_DISTANCE))
    batches = np.split(targets, range(_BATCH_COUNTERS, len(targets), _BATCH_COUNTERS))
    for distance in range(MAX_DISTANCE):
        before[:] = counters
        _merge(incoming.indptr, incoming.indices, before, counters)
        estimates[:, distance] = np.concatenate([_distinct_items(counters[batch]) for batch in batches])
    return np.minimum(estimates, n_items)


def _distinct_items(counters: np.ndarray) -> np.ndarray:
    """Each counter's estimate. A small count comes from its empty registers, which is more exact."""
    raw = 0.715 * _REGISTERS**2 / (0.5 ** np.arange(256))[counters].sum(axis=1)
    empty = (counters == 0).sum(axis=1)
    from_empty = _REGISTERS * np.log(_REGISTERS / np.maximum(empty, 1))
    return np.where((raw < 2.5 * _REGISTERS) & (empty > 0), from_empty, raw)


@kernel
def _merge(starts: np.ndarray, sources: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    for page in range(len(after)):
        for link in range(starts[page], starts[page + 1]):
            source = sources[link]
            for register in range(_REGISTERS):
                after[page, register] = max(after[page, register], before[source, register])
