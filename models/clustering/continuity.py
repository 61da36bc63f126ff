"""What an earlier clustering does to the next, so that births, splits and merges mean something."""

import numpy as np
from scipy import sparse

from .centres import compact, largest_columns, looked_up, membership, voted

_CROSSING_WEIGHT = 0.25
_MAX_MIXING_AT_BIRTH = 0.6
_MIN_MIXING_TO_MERGE = 0.7
_MIN_SHARE = 0.1


def damped(neighbours: sparse.csr_array, previous: np.ndarray) -> sparse.csr_array:
    """Ties between earlier clusters count for less."""
    source, target = np.repeat(previous, np.diff(neighbours.indptr)), previous[neighbours.indices]
    weights = neighbours.data * np.where((source != target) & (source >= 0) & (target >= 0), _CROSSING_WEIGHT, 1)
    return sparse.csr_array((weights, neighbours.indices, neighbours.indptr), neighbours.shape)


def heirs(previous: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each earlier cluster, the new one that has most of its pages."""
    return largest_columns(membership(previous) @ membership(labels).T)


def amended(labels: np.ndarray, previous: np.ndarray, neighbours: sparse.csr_array, smallest: int) -> np.ndarray:
    """Earlier clusters merge, and new pages count as the growth of one, only where their pages mingle."""
    is_new = previous < 0
    if is_new.all():
        return labels
    is_absorbed = (looked_up(heirs(previous, labels), previous) == labels) & (
        looked_up(heirs(labels, previous), labels) != previous
    )
    parted = _set_apart(labels, np.where(is_absorbed, previous, -1), neighbours, _MIN_MIXING_TO_MERGE, smallest)
    labels = np.where(is_new, voted(neighbours, parted), parted)
    newcomers = np.where(is_new, labels, -1)
    labels = _set_apart(labels, newcomers, neighbours, _MAX_MIXING_AT_BIRTH, smallest)
    return _without_splinters(labels, previous, 2 * smallest)


def _set_apart(
    labels: np.ndarray, parts: np.ndarray, neighbours: sparse.csr_array, max_mixing: float, smallest: int
) -> np.ndarray:
    """Each part of a cluster becomes one of its own, if it has fewer ties to the rest than chance would give."""
    parts = compact(parts)
    members, clusters = membership(parts), membership(labels)
    homes, own = heirs(parts, labels), np.arange(parts.max() + 1)
    if not len(own):
        return labels
    inside = (members @ neighbours @ members.T).diagonal()
    volumes = (members @ neighbours @ clusters.T).toarray()[own, homes]
    totals = np.maximum((clusters @ neighbours @ clusters.T).diagonal()[homes], 1e-9)
    sizes = members.sum(axis=1)
    rest = np.bincount(labels)[homes] - sizes
    enough = (rest >= smallest) & (sizes >= np.maximum(2 * smallest, _MIN_SHARE * rest))
    apart = enough & (volumes - inside < max_mixing * volumes * (1 - volumes / totals))
    return np.where(np.append(apart, False)[parts], labels.max() + 1 + parts, labels)


def _without_splinters(labels: np.ndarray, previous: np.ndarray, smallest: int) -> np.ndarray:
    """A few pages that chance broke off from earlier clusters go back to them."""
    sizes, known, successors = np.bincount(labels), np.bincount(labels, previous >= 0), heirs(previous, labels)
    is_splinter = (sizes < smallest) & (2 * known > sizes) & ~np.isin(np.arange(len(sizes)), successors)
    return np.where(is_splinter[labels], looked_up(successors, previous), labels)
