"""Shim's method: dense bipartite graphs of links give communities, and DBSCAN on terms makes centres of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..common.compiled import kernel
from ..common.lsa import fit_projection
from .centres import UNCLASSIFIED, Placement, by_size, cosine_blocks, dense, directions, membership, spread

MAX_VISITS = 64
MAX_SCANNED_PAGES = 3_000


@dataclass(frozen=True)
class Centres:
    """A fitted clustering, which can place later pages."""

    terms: Any
    """Clusters by terms, in rows of length one."""
    max_distance: float

    def centres(self) -> np.ndarray:
        terms = sparse.csr_array(self.terms)
        return directions(terms @ fit_projection(terms, 32))

    def place(self, terms: Any, fixed: np.ndarray | None = None) -> Placement:
        """Each page joins its nearest centre if that is near enough, unless `fixed` gives it one."""
        pages = terms.shape[0]
        labels, similarity = np.full(pages, UNCLASSIFIED), np.zeros(pages, np.float32)
        fixed = labels.copy() if fixed is None else fixed
        for block, cosines in cosine_blocks(terms, self.terms) if self.terms.shape[0] else ():
            labels[block] = np.where(fixed[block] >= 0, fixed[block], cosines.argmax(axis=1))
            similarity[block] = cosines[np.arange(len(cosines)), labels[block]]
        joins = (fixed >= 0) | (1 - similarity <= self.max_distance)
        return Placement(np.where(joins, labels, UNCLASSIFIED), similarity * joins)


def find_centres(terms: Any, cores: np.ndarray, max_distance: float) -> tuple[Centres, Placement]:
    """`cores` is what `refine` left."""
    cores = by_size(cores)
    centres = Centres(directions(membership(cores) @ terms), max_distance)
    return centres, centres.place(terms, cores)


def dense_bipartite_graphs(links: sparse.csr_array, p: int, q: int, threshold: int) -> np.ndarray:
    """Each page's community, or -1. `links` has no entry twice.

    From each page that is still free, gathers the free pages (fans) that share `threshold` link targets with it.
    Then prunes until each fan has `p` links to centres and each centre `q` links from fans. The fans that remain are
    a community. No page's links are read for more than `MAX_VISITS` starting pages, so the cost is linear in the links.
    """
    incoming = sparse.csr_array(links.T)
    out_starts, targets, in_starts, sources = (
        array.astype(np.int64) for array in (links.indptr, links.indices, incoming.indptr, incoming.indices)
    )
    return _extract(out_starts, targets, in_starts, sources, p, q, threshold)


def refine(terms: Any, communities: np.ndarray, radius: float, min_pages: int) -> np.ndarray:
    """Each page's centre, or -1: the groups that DBSCAN finds within each community, by the cosine distance."""
    from sklearn.cluster import DBSCAN

    centres, count = np.full(len(communities), UNCLASSIFIED), 0
    by_community = np.split(np.argsort(communities, kind="stable"), np.cumsum(np.bincount(communities + 1))[:-1])
    for members in by_community[1:]:
        if len(members) < min_pages:
            continue
        members = spread(members, MAX_SCANNED_PAGES)
        distances = np.maximum(1 - dense(terms[members] @ terms[members].T), 0)
        groups = DBSCAN(radius, min_samples=min_pages, metric="precomputed").fit_predict(distances)
        centres[members] = np.where(groups >= 0, groups + count, UNCLASSIFIED)
        count += groups.max() + 1
    return centres


@kernel
def _extract(
    out_starts: np.ndarray, targets: np.ndarray, in_starts: np.ndarray, sources: np.ndarray, p: int, q: int, shared: int
) -> np.ndarray:
    pages = len(out_starts) - 1
    communities, count = np.full(pages, -1), 0
    scans, gatherings = np.zeros(pages, np.int64), np.zeros(pages, np.int64)
    common, common_with = np.zeros(pages, np.int64), np.full(pages, -1)
    fans = np.empty(pages, np.int64)
    for start in range(pages):
        if communities[start] >= 0 or out_starts[start + 1] - out_starts[start] < max(p, shared):
            continue
        gathered = 0
        for target in targets[out_starts[start] : out_starts[start + 1]]:
            scans[target] += 1
            if scans[target] > MAX_VISITS:
                continue
            for page in sources[in_starts[target] : in_starts[target + 1]]:
                if common_with[page] != start:
                    common[page], common_with[page] = 0, start
                common[page] += 1
                if common[page] == shared and communities[page] < 0 and gatherings[page] < MAX_VISITS:
                    gatherings[page] += 1
                    fans[gathered] = page
                    gathered += 1
        if gathered >= q:
            members = _prune(fans[:gathered], out_starts, targets, p, q)
            for page in members:
                communities[page] = count
            count += len(members) > 0
    return communities


@kernel
def _prune(fans: np.ndarray, out_starts: np.ndarray, targets: np.ndarray, p: int, q: int) -> np.ndarray:
    """Removes fans and targets with too few links, visiting each link twice."""
    size = len(fans)
    nodes = {-1: -1}
    # Fans and centres are nodes of one graph. Entries 2i and 2i + 1 are link i seen from its two ends.
    entries = 0
    for fan in fans:
        entries += 2 * (out_starts[fan + 1] - out_starts[fan])
    first, degree = np.full(size + entries // 2, -1), np.zeros(size + entries // 2, np.int64)
    following, other_end = np.empty(entries, np.int64), np.empty(entries, np.int64)
    entry, n_nodes = 0, size
    for fan in range(size):
        for target in targets[out_starts[fans[fan]] : out_starts[fans[fan] + 1]]:
            if target not in nodes:
                nodes[target] = n_nodes
                n_nodes += 1
            centre = nodes[target]
            for node, other in ((fan, centre), (centre, fan)):
                following[entry], other_end[entry], first[node] = first[node], other, entry
                degree[node] += 1
                entry += 1
    doomed = [node for node in range(n_nodes) if degree[node] < (p if node < size else q)]
    while doomed:
        entry = first[doomed.pop()]
        while entry >= 0:
            other = other_end[entry]
            degree[other] -= 1
            if degree[other] == (p if other < size else q) - 1:
                doomed.append(int(other))
            entry = following[entry]
    return fans[degree[:size] >= p]
