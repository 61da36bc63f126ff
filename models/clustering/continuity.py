"""Keeps a new clustering close to the previous one, so that chance causes no births, splits or merges."""

import numpy as np
from scipy import sparse

from .centres import compact, largest_columns, looked_up, membership, shares, voted

_CROSSING_WEIGHT = 0.25
_MAX_MIXING_AT_BIRTH = 0.6
_MIN_MIXING_TO_MERGE = 0.7
_MIN_SHARE = 0.1


def weaken_between_clusters(neighbours: sparse.csr_array, previous: np.ndarray) -> sparse.csr_array:
    """Lowers the weight of edges between earlier clusters."""
    source, target = np.repeat(previous, np.diff(neighbours.indptr)), previous[neighbours.indices]
    weights = neighbours.data * np.where((source != target) & (source >= 0) & (target >= 0), _CROSSING_WEIGHT, 1)
    return sparse.csr_array((weights, neighbours.indices, neighbours.indptr), neighbours.shape)


def kinship(groups: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Groups by groups: 1 if all their pages come from one earlier cluster, -1 if from two, and 0 if they are new."""
    origins = (shares(groups) @ membership(previous).T).toarray()
    known = origins.sum(axis=1)
    return 2 * origins @ origins.T - np.outer(known, known)


def successors_of(previous: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each earlier cluster, the new one that has most of its pages."""
    return largest_columns(membership(previous) @ membership(labels).T)


def keep_previous_splits(
    labels: np.ndarray, previous: np.ndarray, neighbours: sparse.csr_array, smallest: int
) -> np.ndarray:
    """Undoes merges, and separates new pages from a cluster, where the two sides are rarely neighbours."""
    is_new = previous < 0
    if is_new.all():
        return labels
    is_absorbed = (looked_up(successors_of(previous, labels), previous) == labels) & (
        looked_up(successors_of(labels, previous), labels) != previous
    )
    separated = _set_apart(labels, np.where(is_absorbed, previous, -1), neighbours, _MIN_MIXING_TO_MERGE, smallest)
    labels = np.where(is_new, voted(neighbours, separated), separated)
    newcomers = np.where(is_new, labels, -1)
    labels = _set_apart(labels, newcomers, neighbours, _MAX_MIXING_AT_BIRTH, smallest)
    return _without_fragments(labels, previous, 2 * smallest)


def _set_apart(
    labels: np.ndarray, parts: np.ndarray, neighbours: sparse.csr_array, max_mixing: float, smallest: int
) -> np.ndarray:
    """Each part of a cluster becomes one of its own, if it has fewer edges to the rest than chance would give."""
    parts = compact(parts)
    members, clusters = membership(parts), membership(labels)
    targets, own = successors_of(parts, labels), np.arange(parts.max() + 1)
    if not len(own):
        return labels
    inside = (members @ neighbours @ members.T).diagonal()
    volumes = (members @ neighbours @ clusters.T).toarray()[own, targets]
    totals = np.maximum((clusters @ neighbours @ clusters.T).diagonal()[targets], 1e-9)
    sizes = members.sum(axis=1)
    rest = np.bincount(labels)[targets] - sizes
    enough = (rest >= smallest) & (sizes >= np.maximum(2 * smallest, _MIN_SHARE * rest))
    apart = enough & (volumes - inside < max_mixing * volumes * (1 - volumes / totals))
    return np.where(np.append(apart, False)[parts], labels.max() + 1 + parts, labels)


def _without_fragments(labels: np.ndarray, previous: np.ndarray, smallest: int) -> np.ndarray:
    """Returns small groups that split off by chance to their earlier clusters."""
    sizes, known, successors = np.bincount(labels), np.bincount(labels, previous >= 0), successors_of(previous, labels)
    is_fragment = (sizes < smallest) & (2 * known > sizes) & ~np.isin(np.arange(len(sizes)), successors)
    return np.where(is_fragment[labels], looked_up(successors, previous), labels)
