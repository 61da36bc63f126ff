"""Measures of pages in the link graph, of which a crawl sees only a part."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

DAMPING = 0.85
MAX_DISTANCE = 4
_BATCH_LINKS = 1 << 21


class PageGraph:
    """The stored pages and their links.

    Page `i` links to the other pages `targets[starts[i]:starts[i + 1]]`. `outdegree` also counts unfetched addresses.
    `read` marks the pages whose links are known: those of a login or consent page are not.
    An unknown number of links is NaN, never 0, and takes no part in an average.
    """

    def __init__(self, starts: np.ndarray, targets: np.ndarray, outdegree: np.ndarray, read: np.ndarray) -> None:
        self.n_pages, self.read = len(read), read
        self._links = sp.csr_matrix((np.repeat(read, np.diff(starts)), targets, starts), (len(read), len(read)))
        self.incoming = sp.csr_matrix(self._links.T)
        self.incoming.eliminate_zeros()
        self.outdegree = outdegree.astype(np.int64) * read
        self.indegree = np.diff(self.incoming.indptr).astype(np.int64)

    @cached_property
    def pagerank(self) -> np.ndarray:
        """Sums to 1 over the stored pages. A surfer who leaves them, or finds no link, starts again at any of them."""
        visits = self.visits(np.ones(self.n_pages))
        return visits / visits.sum()

    def visits(self, starts: np.ndarray) -> np.ndarray:
        """How often each page is seen by surfers who set out from `starts`, a vector or a matrix of columns.

        Divided by its sum this is PageRank restarted at `starts`. Left as it is, it is linear in `starts`.
        """
        step, total = starts.astype(float), starts.astype(float)
        tolerance = 1e-12 * (1 + self.incoming.nnz) * np.abs(step).sum()  # digits cost time on a large graph
        while np.abs(step).sum() > tolerance:
            step = DAMPING * self._follow(step)
            total += step
        return total

    def truncated_pageranks(self) -> list[np.ndarray]:
        """PageRank without what paths of up to 1, 2, 3 and 4 links add, scaled to sum to 1.

        Leaving out paths of up to T links is the same as sending PageRank T + 1 steps further.
        """
        ranks = [self.pagerank]
        for _ in range(MAX_DISTANCE + 1):
            followed = self._follow(ranks[-1])
            ranks.append(followed + max(0, 1 - followed.sum()) / self.n_pages)
        return ranks[2:]

    def local_measures(self, pages: np.ndarray, outside_indegrees: np.ndarray) -> dict[str, np.ndarray]:
        """Measures of `pages` and their neighbours. Empty cases have the values of the published tables.

        `outside_indegrees` has, for each of `pages`, the summed in-degrees of the unfetched addresses that it links to.
        """
        batches = link_batches(self.indegree[pages] + self.outdegree[pages])
        parts = [self._local_measures(pages[batch], outside_indegrees[batch]) for batch in batches]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _local_measures(self, pages: np.ndarray, outside_indegrees: np.ndarray) -> dict[str, np.ndarray]:
        n = self.n_pages
        outgoing, incoming = self._links[pages].astype(float), self.incoming[pages].astype(float)
        indegree = self.indegree[pages]
        outdegree = np.where(self.read[pages], self.outdegree[pages], np.nan)
        to_read = sp.csr_matrix(outgoing.multiply(self.read))
        n_to_read = to_read @ np.ones(n)
        degree = self.indegree + self.outdegree
        neighbour_degree = _mean((to_read + incoming) @ degree, n_to_read + indegree, np.nan)
        log_rank = np.log(self.pagerank * n)
        variance = _mean(incoming @ log_rank**2, indegree, 0) - _mean(incoming @ log_rank, indegree, 0) ** 2
        reciprocity = _mean(to_read.multiply(incoming) @ np.ones(n), n_to_read, np.nan)
        return {
            "assortativity": np.where(indegree + outdegree == 0, 1, (indegree + outdegree) / neighbour_degree),
            "avgin_of_out": _mean(outgoing @ self.indegree + outside_indegrees * self.read[pages], outdegree, 0),
            "avgout_of_in": _mean(incoming @ self.outdegree, indegree, 0),
            "indegree": indegree,
            "outdegree": outdegree,
            "prsigma": np.sqrt(np.where(variance > 1e-12, variance, 0)),
            "reciprocity": np.where(outdegree == 0, 1, reciprocity),
        }

    def _follow(self, amounts: np.ndarray) -> np.ndarray:
        """What each page gets when every page shares its amounts out among its links."""
        shares = (amounts.T * self._share_of_a_link).T
        return np.concatenate([block @ shares for block in self._incoming_blocks])

    @cached_property
    def _share_of_a_link(self) -> np.ndarray:
        return 1 / np.maximum(self.outdegree, 1)

    @cached_property
    def _incoming_blocks(self) -> list[sp.csr_matrix]:
        """The rows of `incoming`, with floats. All blocks share one array of ones, which saves 8 bytes a link."""
        batches, blocks = link_batches(self.indegree), []
        ones = np.ones(max(self.indegree[rows].sum() for rows in batches))
        for rows in batches:
            starts = self.incoming.indptr[rows.start : rows.stop + 1]
            block = sp.csr_matrix((len(starts) - 1, self.n_pages))  # Given the arrays, SciPy would copy them.
            block.indptr, block.indices = starts - starts[0], self.incoming.indices[starts[0] : starts[-1]]
            block.data = ones[: len(block.indices)]
            blocks.append(block)
        return blocks


def link_batches(degrees: np.ndarray) -> list[slice]:
    """Cuts pages with these numbers of links into batches of a bounded number."""
    cuts = np.flatnonzero(np.diff(np.cumsum(degrees) // _BATCH_LINKS)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(degrees)])]


def _mean(totals: np.ndarray, counts: np.ndarray, of_none: float) -> np.ndarray:
    return np.divide(totals, counts, out=np.full(len(totals), float(of_none)), where=counts != 0)


def membership(groups: np.ndarray, n_groups: int) -> sp.csr_matrix:
    """Items by groups, with a 1 where the item is in the group."""
    return sp.csr_matrix(
        (np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)), (len(groups), n_groups)
    )
