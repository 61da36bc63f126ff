"""The training pages that are near a page, by text and by links. No other page's text affects its verdict."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..common.neighbours import NeighbourIndex, Neighbours
from .links import LinkPaths

NEIGHBOURS = 15
_NEIGHBOURS_PULL, _TEXT_STEPS = 0.3, 4


@dataclass(frozen=True)
class Surroundings:
    """Of any pages."""

    neighbours: Neighbours
    """The nearest training pages."""
    text_weights: Any
    """Sparse (pages, training pages). A page's own weight is 1."""
    links: LinkPaths
    crawl_verdicts: np.ndarray | None
    """Of a focused crawl: 1 for a page that it found on topic, -1 for one that it did not, and 0 for any other."""

    def with_similar(self, scores: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """Each page's scores, averaged with what its neighbours have `shared`, weighted by similarity."""
        return (scores + self.text_weights @ shared) / (1 + self.text_weights.sum(axis=1))[:, None]


@dataclass(frozen=True)
class TrainingSurroundings(Surroundings):
    """Of the training pages themselves."""

    is_trainable: np.ndarray
    """False for login pages, duplicates and spam, which influence no other page."""
    is_typical: np.ndarray
    """The trainable pages that are a fair sample of the crawl, so not those that are here only as labels or seeds."""

    @classmethod
    def of(
        cls,
        neighbours: Neighbours,
        links: LinkPaths,
        is_trainable: np.ndarray,
        is_typical: np.ndarray,
        crawl_verdicts: np.ndarray | None = None,
    ) -> Self:
        directed = neighbours.graph(_edge_weights(neighbours))
        weights = sparse.csr_array(directed + directed.T)
        weights.data *= is_trainable[weights.indices]
        return cls(neighbours, weights, links, crawl_verdicts, is_trainable, is_typical)

    def share(self, scores: np.ndarray) -> np.ndarray:
        """For `with_similar`, which takes the last step."""
        shared = scores
        for _ in range(_TEXT_STEPS - 1):
            shared = self.with_similar(scores, shared)
        return shared

    def smooth_over_text(self, scores: np.ndarray) -> np.ndarray:
        return self.with_similar(scores, self.share(scores))

    def of_linked_pages(self, scores: np.ndarray) -> np.ndarray:
        return self.links.of_linked_pages(scores, self.links.share(scores))


@dataclass(frozen=True)
class TrainingNeighbours:
    """Finds the surroundings of pages that the model was not trained on."""

    index: NeighbourIndex
    is_trainable: np.ndarray

    def around(self, vectors: np.ndarray, links: LinkPaths | None, crawl_verdicts: np.ndarray | None) -> Surroundings:
        found, pages = self.index.search(vectors, NEIGHBOURS), len(self.is_trainable)
        # A page whose words are mostly new has a short vector, and its neighbours say little about it.
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        weights = found.graph(_edge_weights(found) * lengths**2 * self.is_trainable[found.indices], pages)
        return Surroundings(found, weights, links or LinkPaths.none(len(vectors), pages), crawl_verdicts)


def _edge_weights(neighbours: Neighbours) -> np.ndarray:
    return _NEIGHBOURS_PULL * np.maximum(1 - neighbours.distances, 0) ** 2
