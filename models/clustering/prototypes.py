"""How the default method places a page. A cluster is several prototypes, so that it can have any shape."""

from typing import NamedTuple

import numpy as np

from ..common.neighbours import unit_rows
from .centres import PREFERENCE, UNCLASSIFIED, Placement, compact, cosine_blocks, shares, without_small
from .space import Views

_MIN_PROTOTYPE_PAGES = 3
_MIN_COHESION = 0.06
_FAR = 0.4
_TYPICAL = 0.8


class Prototypes(NamedTuple):
    """A row for each small group of pages within a cluster."""

    clusters: np.ndarray
    sizes: np.ndarray
    means: Views

    @classmethod
    def of(cls, views: Views, labels: np.ndarray, groups: np.ndarray) -> tuple["Prototypes", np.ndarray]:
        """Also gives the prototype that each page is part of, or -1."""
        width = groups.max(initial=0) + 2
        own = without_small(np.where(labels >= 0, labels * width + groups, UNCLASSIFIED), _MIN_PROTOTYPE_PAGES)
        has_none = (labels >= 0) & ~np.isin(labels, labels[own >= 0])
        own = compact(np.where(has_none, labels * width + width - 1, own))
        clusters = np.zeros(own.max(initial=-1) + 1, np.int64)
        clusters[own[own >= 0]] = labels[own >= 0]
        means = shares(own)
        return cls(clusters, np.bincount(own[own >= 0]), Views(means @ views.plain, means @ views.sharp)), own

    def centres(self) -> Views:
        """The mean page of each cluster."""
        totals = np.bincount(self.clusters, self.sizes)
        weights = (self.sizes / totals[self.clusters]).astype(np.float32)
        means = (self.clusters == np.arange(len(totals))[:, None]) * weights
        return Views(means @ self.means.plain, means @ self.means.sharp)

    def place(self, views: Views, preferred: np.ndarray) -> np.ndarray:
        """The cluster of each page's nearest prototype, if that is near enough. `preferred` wins a near tie."""
        if not len(self.clusters):
            return np.full(len(preferred), UNCLASSIFIED)
        nearest = np.empty(len(preferred), np.int64)
        for block, cosines in cosine_blocks(views.sharp, unit_rows(self.means.sharp)):
            if (preferred[block] >= 0).any():
                cosines += np.float32(PREFERENCE) * (preferred[block, None] == self.clusters)
            nearest[block] = cosines.argmax(axis=1)
        return np.where(self.accepts(views, nearest, members=False), self.clusters[nearest], UNCLASSIFIED)

    def accepts(self, views: Views, prototypes: np.ndarray, members: bool) -> np.ndarray:
        """False for a page that is far less similar to its prototype's pages than those are to each other."""
        plain, sharp = (
            _relative_fit(rows, means, self.sizes, prototypes, members)
            for rows, means in zip(views, self.means, strict=True)
        )
        # Where one subject fills the crawl, prototypes and the sharp view hold only noise: the whole cluster decides.
        sizes = np.bincount(self.clusters, self.sizes)
        overall = _relative_fit(views.plain, self.centres().plain, sizes, self.clusters[prototypes], members)
        return (plain >= _FAR) & ((sharp >= _FAR) | (overall >= _TYPICAL))

    def placement(self, views: Views, labels: np.ndarray) -> Placement:
        centres = np.vstack([unit_rows(self.centres().plain), np.zeros((1, views.plain.shape[1]), np.float32)])
        return Placement(labels, np.einsum("ij,ij->i", views.plain, centres[labels]))


def cohesion(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean cosine of two different pages of each group, from the mean of its rows of length one."""
    return np.where(sizes > 1, (np.einsum("ij,ij->i", means, means) * sizes - 1) / np.maximum(sizes - 1, 1), 1)


def _relative_fit(rows: np.ndarray, means: np.ndarray, sizes: np.ndarray, own: np.ndarray, members: bool) -> np.ndarray:
    """Each page's mean cosine with the pages of its group, over the group's cohesion."""
    fit = np.einsum("ij,ij->i", rows, means[own])
    if members:  # Compared with the others alone, or any page would fit a small group.
        fit = (fit * sizes[own] - 1) / np.maximum(sizes[own] - 1, 1)
    return fit / np.maximum(cohesion(means, sizes), _MIN_COHESION)[own]
