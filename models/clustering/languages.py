"""Separates a crawl's languages, which share so few terms that they would hide each other's subjects."""

from typing import Any, NamedTuple

import numpy as np

from .centres import dense, shares, spread
from .prototypes import cohesion

_SHARED = 0.65
_MAX_SHARED_PAGES = 0.25
_MIN_COHESION = 0.03
_ALIKE = 0.25
_COMPARED_PAGES = 5_000


class Languages(NamedTuple):
    """The languages that are clustered apart, the commonest first."""

    names: list[str]
    means: np.ndarray
    """The mean page of each."""
    cohesions: np.ndarray
    """The mean cosine of two pages of each."""
    known: np.ndarray
    """Their names, and those of the languages that are read together with them."""

    @classmethod
    def learn(cls, rows: Any, detected: np.ndarray, eligible: np.ndarray, smallest: int) -> "Languages":
        """`rows` have length one. A language needs `smallest` pages, and terms that no commoner one has.

        A detector also finds languages in code and in lists of names, so its word alone does not count.
        """
        names, numbers, sizes = np.unique(detected[eligible], return_inverse=True, return_counts=True)
        labels = np.full(len(detected), -1)
        labels[eligible] = numbers
        means = dense(shares(labels) @ rows)
        joins = _read_together(dense(rows @ means.T)[eligible], numbers, cohesion(means, sizes), smallest)
        totals = np.bincount(joins, sizes, len(names))
        kept = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= smallest)]
        if not len(kept):
            return cls([""], np.zeros((1, rows.shape[1]), np.float32), np.zeros(1), names)
        means = (((joins == kept[:, None]) * sizes / totals[kept, None]) @ means).astype(np.float32)
        return cls(names[kept].tolist(), means, cohesion(means, totals[kept]), names[np.isin(joins, kept)])

    def of(self, rows: Any, detected: np.ndarray) -> np.ndarray:
        """The number of each page's language, by its terms: the detector is often wrong about a short page."""
        fits = rows @ self.means.T
        numbers = (fits / np.maximum(np.linalg.norm(self.means, axis=1), 1e-9)).argmax(axis=1)
        # A page in yet another language goes with the commonest, and must not join a small one for being foreign too.
        is_typical = fits[np.arange(len(fits)), numbers] >= _SHARED * self.cohesions[numbers]
        return np.where(is_typical | np.isin(detected, [*self.known, ""]), numbers, 0)

    def strangers(self, rows: Any, detected: np.ndarray, eligible: np.ndarray) -> np.ndarray:
        """True for a page that is in none of these languages and like no page in them."""
        is_known = np.isin(detected, self.known)
        is_stranger, others = eligible & ~is_known, spread(np.flatnonzero(eligible & is_known), _COMPARED_PAGES)
        if is_stranger.any():
            is_stranger[is_stranger] = dense(rows[others] @ rows[is_stranger].T).max(axis=0) < _ALIKE
        return is_stranger


def _read_together(fits: np.ndarray, numbers: np.ndarray, cohesions: np.ndarray, smallest: int) -> np.ndarray:
    """For each language, a commoner one whose terms it shares, or else itself.

    `fits` is pages by languages: the page's mean cosine with that language's pages.
    """
    sizes = np.bincount(numbers)
    distinct, joins = [], np.arange(len(sizes))
    for number in np.argsort(-sizes, kind="stable"):
        own = fits[numbers == number]
        is_shared = own[:, distinct].mean(axis=0) >= _SHARED * np.maximum(cohesions[distinct], _MIN_COHESION)
        if sizes[number] >= smallest:
            # Some pages fit both, so a subject would be cut in two.
            with_others = (own[:, number] * sizes[number] - 1) / (sizes[number] - 1)
            is_shared |= (own[:, distinct] >= _SHARED * with_others[:, None]).mean(axis=0) > _MAX_SHARED_PAGES
        if is_shared.any():
            joins[number] = distinct[is_shared.argmax()]
        else:
            distinct.append(number)
    return joins
