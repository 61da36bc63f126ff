"""What the training pages say about any page of a crawl, through the links between them.

Only training pages have scores, but a path to one may lead through any page. A training page that was drawn from a
large crawl counts for all the pages that it stands for, so each mean is an estimate of that over the whole crawl.
Where links are few, such a mean rests on one page or on none, so random walks look further.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from .walks import walk_to_training_pages

_PULL = 0.7  # of the pages that are one link further away
_ENOUGH_LINKS = 4  # to training pages; a page of a large crawl that has fewer also uses walks
_OUTGOING, _INCOMING = 1, 2
_BLOCK_COLUMNS = 32
_ROUNDING_ERROR = 1e-4


class SharedByLinks(NamedTuple):
    """(training pages, columns) each."""

    own: np.ndarray
    with_linked: np.ndarray


@dataclass(frozen=True)
class _TwoSteps:
    """Weighted paths from some pages, over any page, to the training pages other than themselves."""

    first: Any
    second: Any
    to_itself: Any
    """Sparse (pages, training pages): the weight of the paths that lead back to their start."""

    def sums(self, values: np.ndarray) -> np.ndarray:
        # A few columns at a time, since the pages in the middle may be the whole crawl.
        blocks = np.split(values, range(_BLOCK_COLUMNS, values.shape[1], _BLOCK_COLUMNS), axis=1)
        return np.hstack([self.first @ (self.second @ block) for block in blocks]) - self.to_itself @ values

    @cached_property
    def totals(self) -> np.ndarray:
        ones = np.ones((self.second.shape[1], 1), np.float32)
        totals = self.sums(ones)
        return np.where(totals > _ROUNDING_ERROR * (self.to_itself @ ones), totals, 0)


@dataclass(frozen=True)
class LinkPaths:
    """From some pages to the training pages. Links count in either direction."""

    direct: Any
    """Sparse (pages, training pages)."""
    indirect: _TwoSteps
    returning: np.ndarray
    """(pages, 1): the weight of the two steps that end where they began."""
    lists: _TwoSteps
    walks: Any
    """Sparse (pages, training pages). A row adds up to the share that walks have in the page's means."""

    @classmethod
    def none(cls, pages: int, training_pages: int) -> Self:
        nothing = sparse.csr_array((pages, training_pages), dtype=np.float32)
        steps = _TwoSteps(nothing, sparse.csr_array((training_pages, training_pages), dtype=np.float32), nothing)
        return cls(nothing, steps, np.zeros((pages, 1), np.float32), steps, nothing)

    @property
    def exist(self) -> bool:
        return bool(self.indirect.first.nnz)

    def share(self, scores: np.ndarray) -> SharedByLinks:
        """For `of_linked_pages`. These pages must be the training pages."""
        return SharedByLinks(scores, self._with_linked(scores, scores))

    def of_linked_pages(self, scores: np.ndarray, shared: SharedByLinks) -> np.ndarray:
        """The mean over pages up to three links away, nearer ones first. `scores` are these pages' own."""
        further = self.indirect.sums(shared.with_linked) + self.returning * self._with_linked(scores, shared.own)
        totals = (1 - _PULL) * self._direct_totals + _PULL * (self.indirect.totals + self.returning)
        near = _mean((1 - _PULL) * (self.direct @ shared.own) + _PULL * further, totals)
        return self._with_walks(near, shared.with_linked)

    def of_pages_listed_with(self, shared: np.ndarray) -> np.ndarray:
        """The mean over the other pages that the same pages link to. A staff list holds only staff."""
        return _mean(self.lists.sums(shared), self.lists.totals)

    def agreement(self, best: np.ndarray, classes: int) -> dict[str, float]:
        """Cohen's kappa between the training pages' likeliest classes and those of the pages around them."""
        own, kappas = np.eye(classes, dtype=np.float32)[best], {}
        linked = _mean(self.direct @ own, self._direct_totals)
        for name, votes in (("links", linked), ("lists", self.of_pages_listed_with(own))):
            total = max(float(votes.sum()), 1e-9)
            chance = float(votes.sum(axis=1) @ own @ votes.sum(axis=0)) / total**2
            kappas[name] = (float((votes * own).sum()) / total - chance) / max(1 - chance, 1e-3)
        return kappas

    @cached_property
    def _direct_totals(self) -> np.ndarray:
        return self.direct.sum(axis=1)[:, None]

    def _with_linked(self, scores: np.ndarray, shared: np.ndarray) -> np.ndarray:
        linked = np.where(self._direct_totals > 0, _mean(self.direct @ shared, self._direct_totals), scores)
        return (1 - _PULL) * scores + _PULL * self._with_walks(linked, shared)

    def _with_walks(self, means: np.ndarray, shared: np.ndarray) -> np.ndarray:
        return (1 - self.walks.sum(axis=1))[:, None] * means + self.walks @ shared if self.walks.nnz else means


class LinkGraph:
    def __init__(
        self,
        links: Any,
        is_trainable: np.ndarray,
        training_rows: np.ndarray,
        weights: np.ndarray,
        may_walk: bool = False,
    ) -> None:
        """`links` is sparse (pages, pages), and not zero where the row links to the column.

        `training_rows` has each training page's row there, or -1, and `weights` how many pages it stands for.
        Even with `may_walk`, walks are taken only if a page stands for others.
        """
        pages, present = len(is_trainable), np.flatnonzero(training_rows >= 0)
        outgoing = sparse.csr_array((np.full(links.nnz, _OUTGOING, np.int8), links.indices, links.indptr), links.shape)
        self._directions = sparse.csr_array(outgoing + _INCOMING * outgoing.T)
        self._directions.resize(pages + 1, pages + 1)  # Row -1 is a page with no link.
        is_trainable = np.append(is_trainable, False)
        # A page that links to everything, or that everything links to, says little about any one page.
        self._influence = (is_trainable / np.sqrt(np.diff(self._directions.indptr).clip(1))).astype(np.float32)
        others = np.append(np.diff(links.indptr), 0) - 1
        self._list_shares = (is_trainable * (others > 0) / others.clip(1)).astype(np.float32)
        parts = np.array_split(np.arange(pages + 1), _BLOCK_COLUMNS)  # SciPy would copy all entries as floats.
        totals = np.concatenate([self._directions[part].sign() @ self._influence for part in parts])
        self._scales = 1 / np.maximum(totals, np.float32(1e-9))

        self._training_rows, self._walks_are_used = training_rows, may_walk and bool((weights > 1).any())
        entries = weights[present].astype(np.float32), (training_rows[present], present)
        self._as_training = sparse.csr_array(entries, (pages + 1, len(training_rows)))
        around = self._directions[training_rows]
        own_weights = sparse.diags_array(weights, dtype=np.float32)
        influence = sparse.diags_array(self._influence[training_rows])
        self._to_training = sparse.csr_array((own_weights @ influence @ _weighted(around, self._scales)).T)
        self._listed = sparse.csr_array((own_weights @ _weighted(_incoming(around), self._list_shares)).T)

    def paths(self, rows: np.ndarray) -> LinkPaths:
        """From these pages. A row may be -1."""
        around, itself = self._directions[rows], self._as_training[rows]
        first = sparse.diags_array(self._scales[rows]) @ _weighted(around, self._influence)
        returning = self._influence[rows] * (first @ self._scales)
        listing = _weighted(_incoming(around), (self._list_shares > 0).astype(np.float32))
        direct = first @ self._as_training
        return LinkPaths(
            direct,
            _two_steps(first, self._to_training, sparse.diags_array(returning) @ itself),
            returning[:, None],
            _two_steps(listing, self._listed, sparse.diags_array(listing @ self._list_shares) @ itself),
            self._walks(rows, direct),
        )

    def _walks(self, rows: np.ndarray, direct: Any) -> Any:
        """Their share in a page's means falls from 1 to 0 as it has more links to training pages."""
        if not self._walks_are_used:
            return sparse.csr_array(direct.shape, dtype=np.float32)
        shares = (1 - np.diff(direct.indptr).astype(np.float32) / _ENOUGH_LINKS).clip(0)
        starts = np.where((shares > 0) & (rows >= 0), rows, len(self._scales) - 1)  # The last page has no link.
        met = walk_to_training_pages(self._directions, self._influence, self._scales, self._training_rows, starts)
        return sparse.diags_array(_mean(shares, met.sum(axis=1))) @ met


def _two_steps(first: Any, second: Any, to_itself: Any) -> _TwoSteps:
    """Keeps only the pages in the middle that these paths use."""
    middle = np.flatnonzero((np.bincount(first.indices, minlength=first.shape[1]) > 0) & (np.diff(second.indptr) > 0))
    return _TwoSteps(first[:, middle], second[middle], to_itself)


def _incoming(directions: Any) -> sparse.csr_array:
    return sparse.csr_array(directions >= _INCOMING)


def _weighted(links: Any, of_columns: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((of_columns[links.indices], links.indices, links.indptr), links.shape)


def _mean(sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return sums * np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
