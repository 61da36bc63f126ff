"""The topic model's inputs: the pages' content, their nearest neighbours and their links."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..common.neighbours import Neighbours

NEIGHBOURS = 15
_NEIGHBOURS_PULL, _TEXT_STEPS = 0.3, 4
_LINKS_PULL, _LINK_STEPS = 0.7, 3


class Content(NamedTuple):
    terms: Any
    """Sparse (pages, terms), float32: all fields side by side."""
    vectors: np.ndarray
    """(pages, dimensions): latent semantics, at most of length one."""
    roles: list[Any]
    """Sparse counts over one vocabulary for each group of tags, the body first. Only SAE-LBP needs them."""
    embeddings: np.ndarray | None = None
    """(pages, dimensions): the encoder's vectors, centred and of length one."""
    languages: Sequence[str | None] = ()
    """Given along with `embeddings`."""
    mentions: Any = None
    """Sparse (pages, words): how much each page uses the words of the descriptions, if there are any."""


@dataclass
class Surroundings:
    neighbours: Neighbours
    links: Any
    """Sparse (pages, pages): 1 where the row links to the column."""
    is_trainable: np.ndarray
    """False for login pages, duplicates and spam, which influence no other page."""
    crawl_verdicts: np.ndarray | None = None
    """Of a focused crawl: 1 for a page that it found on topic, -1 for one that it did not, and 0 for any other."""

    def with_pages(self, neighbours: Neighbours) -> "Surroundings":
        """Adds pages with these neighbours. They have no links, and influence no other page."""
        more = (0, len(neighbours.indices))
        joined = Neighbours(*map(np.vstack, zip(self.neighbours, neighbours, strict=True)))
        verdicts = None if self.crawl_verdicts is None else np.pad(self.crawl_verdicts, more)
        return Surroundings(joined, padded(self.links, len(joined.indices)), np.pad(self.is_trainable, more), verdicts)

    def smooth_over_text(self, scores: np.ndarray) -> np.ndarray:
        """Each page's scores, averaged with those of its neighbours, weighted by similarity."""
        graph, own_share = self._text_graph
        own, smooth = own_share * scores, scores
        for _ in range(_TEXT_STEPS):
            smooth = own + graph @ smooth
        return smooth

    def of_linked_pages(self, scores: np.ndarray) -> np.ndarray:
        """The mean over pages a few links away, in either direction, nearer ones first."""
        smooth = self._link_graph @ scores
        for _ in range(_LINK_STEPS - 1):
            smooth = self._link_graph @ ((1 - _LINKS_PULL) * scores + _LINKS_PULL * smooth)
        return smooth

    def of_pages_listed_with(self, scores: np.ndarray) -> np.ndarray:
        """The mean over the other pages that the same pages link to. A staff list holds only staff."""
        lists, shares, own_share, listings = self._lists
        return (lists.T @ (shares * (lists @ scores)) - own_share * scores) / listings

    def agreement(self, best: np.ndarray, classes: int) -> dict[str, float]:
        """Cohen's kappa between the pages' likeliest classes and those of the pages around them."""
        own = np.eye(classes, dtype=np.float32)[best]
        kappas = {}
        for name, votes in (("links", self._link_graph @ own), ("lists", self.of_pages_listed_with(own))):
            total = max(float(votes.sum()), 1e-9)
            chance = float(votes.sum(axis=1) @ own @ votes.sum(axis=0)) / total**2
            kappas[name] = (float((votes * own).sum()) / total - chance) / max(1 - chance, 1e-3)
        return kappas

    @cached_property
    def _text_graph(self) -> tuple[Any, np.ndarray]:
        directed = self.neighbours.graph()
        directed.data = _NEIGHBOURS_PULL * directed.data**2
        graph = sparse.csr_array(directed + directed.T)
        graph.data *= self.is_trainable[graph.indices]
        own_share = 1 / (1 + graph.sum(axis=1))
        return _scale_rows(graph, own_share), own_share[:, None]

    @cached_property
    def _link_graph(self) -> Any:
        graph = sparse.csr_array(self.links + self.links.T)
        # A page that links to everything, or that everything links to, says little about any one page.
        graph.data = (self.is_trainable / np.sqrt(np.maximum(np.diff(graph.indptr), 1))).astype(np.float32)[
            graph.indices
        ]
        return _scale_rows(graph, 1 / np.maximum(graph.sum(axis=1), np.float32(1e-9)))

    @cached_property
    def _lists(self) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        others = np.diff(self.links.indptr) - 1
        shares = np.where((others > 0) & self.is_trainable, 1 / np.maximum(others, 1), 0).astype(np.float32)[:, None]
        listings = np.maximum(self.links.T @ (shares > 0).astype(np.float32), 1)
        return self.links, shares, self.links.T @ shares, listings


def padded(links: sparse.csr_array, pages: int) -> sparse.csr_array:
    """With empty rows and columns up to this many pages."""
    starts = np.pad(links.indptr, (0, pages + 1 - len(links.indptr)), mode="edge")
    return sparse.csr_array((links.data, links.indices, starts), (pages, pages))


def _scale_rows(graph: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    graph.data *= np.repeat(factors, np.diff(graph.indptr))
    return graph
