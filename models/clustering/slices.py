"""Joins clusters that are arbitrary slices of one subject."""

import numpy as np
from scipy import sparse

from ..common.neighbours import unit_rows
from .centres import membership, shares
from .continuity import kinship
from .prototypes import cohesion
from .space import Views

_FEW_PAGES = 30
_MIN_NEAREST = 0.3
_MIN_USUAL = 0.72
_MIN_LEAST_USUAL = 0.55
_SAME_DIRECTION = 0.8
_UNCERTAIN_PAGES = 6
_INDISTINGUISHABLE = 0.8
_CHANCE_PER_PAGE = 0.3
_MAX_ALLOWANCE = 0.1
_MAX_GAP = 0.1
_MAX_SMOOTHED_GAP = 0.4
_INERTIA = 0.4
_RELATED = 0.45
_MAX_LEAK = 0.33


def is_one_subject(vectors: np.ndarray) -> bool:
    """For a few pages, whose groups would be too small to compare: each is almost as like all as like its nearest."""
    pages = len(vectors)
    if not 3 <= pages <= _FEW_PAGES:
        return False
    cosines = (vectors @ vectors.T)[~np.eye(pages, dtype=bool)].reshape(pages, -1)
    usual = cosines.mean(axis=1) / max(cosines.max(axis=1).mean(), _MIN_NEAREST)
    return bool(usual.mean() >= _MIN_USUAL and usual.min() >= _MIN_LEAST_USUAL)


def joined_if_alike(text: np.ndarray, views: Views, labels: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Joins clusters that lie in almost one direction, or that only chance has separated."""
    means, sizes = shares(labels), np.bincount(labels)
    plain, directions = means @ text, unit_rows(means @ views.sharp)
    # Where one subject fills the crawl, the sharp view holds only noise. Clusters cut from noise are about as similar
    # to each other as they are inside; a little less so if they are small, as chance then separates them more.
    allowance = np.minimum(_CHANCE_PER_PAGE / sizes, _MAX_ALLOWANCE)
    allowance = allowance + allowance[:, None]
    excess = _relative_similarity(plain, sizes) + allowance - _INDISTINGUISHABLE
    # Long pages share so many words that real subjects are as similar. But there is a gap between those.
    overlapping = (_gaps(plain, sizes) < _MAX_GAP + allowance) & (
        _gaps(means @ views.plain, sizes) < _MAX_SMOOTHED_GAP + allowance
    )
    # The direction of a few pages is uncertain, which lowers its cosine with any other.
    certainty = np.sqrt(sizes / (sizes + _UNCERTAIN_PAGES))
    affinity = directions @ directions.T / (_SAME_DIRECTION * np.outer(certainty, certainty))
    affinity = np.where(overlapping, np.maximum(affinity, 1 + 10 * excess), affinity)
    return average_linkage(affinity + _INERTIA * kinship(labels, previous), sizes, 1)[labels]


def _gaps(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Groups by groups: how much further apart the pages of two are than the pages within each, as a share."""
    within = cohesion(means, sizes)
    within = (within + within[:, None]) / 2
    return (within - means @ means.T) / np.maximum(1 - within, 1e-6)


def _relative_similarity(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Groups by groups: how alike the pages of two are, relative to the pages within each."""
    scale = np.sqrt(np.maximum(cohesion(means, sizes), 0.05)).astype(np.float32)
    return means @ means.T / np.outer(scale, scale)


def joined_if_mixed(neighbours: sparse.csr_array, plain: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Merges each cluster whose pages' neighbours lie largely in similar clusters into one of those."""
    members = membership(labels)
    edges, sizes = (members @ neighbours @ members.T).toarray(), np.bincount(labels)
    edges_to_similar = edges * (_relative_similarity(shares(labels) @ plain, sizes) >= _RELATED)
    np.fill_diagonal(edges_to_similar, 0)
    volumes, targets = edges.sum(axis=1) + 1e-9, np.arange(len(sizes))
    while True:
        chance = volumes / volumes.sum()
        leak = edges_to_similar.sum(axis=1) / (volumes * np.maximum(1 - chance, 1e-9))
        weak = int(leak.argmax())
        if leak[weak] <= _MAX_LEAK:
            return targets[labels]
        target = int((edges_to_similar[weak] / np.sqrt(volumes)).argmax())
        targets[targets == weak] = target
        volumes[target], volumes[weak] = volumes[target] + volumes[weak], 1e-9
        edges_to_similar[target] += edges_to_similar[weak]
        edges_to_similar[:, target] += edges_to_similar[:, weak]
        edges_to_similar[weak] = edges_to_similar[:, weak] = edges_to_similar[target, target] = 0


def average_linkage(affinity: np.ndarray, sizes: np.ndarray, threshold: float) -> np.ndarray:
    """Joins groups, the most alike first, while the mean affinity of their pages reaches the threshold."""
    labels = np.arange(len(sizes))
    while len(sizes) > 1:
        affinity = np.maximum(affinity, affinity.T)
        np.fill_diagonal(affinity, -1e9)
        own, best = np.arange(len(sizes)), affinity.argmax(axis=1)
        # Pairs that choose each other can all be joined at once: no later join would separate them.
        joins = (best[best] == own) & (affinity[own, best] >= threshold)
        if not joins.any():
            break
        joined = np.unique(np.where(joins, np.minimum(own, best), own), return_inverse=True)[1]
        totals = np.bincount(joined, sizes)
        means = membership(joined, sizes / totals[joined])
        affinity, sizes, labels = means @ (means @ affinity).T, totals, joined[labels]
    return labels
