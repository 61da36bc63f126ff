"""Matches tonight's clusters with last night's, and finds births, splits, merges and deaths."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from .centres import UNCLASSIFIED, directions, shares

_MOST = 0.5
_MUCH = 0.3
_REMNANT = 0.25
_SIGNATURE_TERMS = 20
_SAME_SUBJECT = 0.75


class Event(NamedTuple):
    event: Literal["born", "split", "merged", "died"]
    cluster_id: int
    other_cluster_id: int | None
    """What it split off from, or was merged into."""


class Lineage(NamedTuple):
    ids: np.ndarray
    """The lasting id of each of tonight's clusters."""
    events: list[Event]


class Signature(NamedTuple):
    """A cluster's heaviest terms, and their weight in its mean page."""

    columns: np.ndarray
    weight: float

    def matches(self, rows: Any) -> bool:
        """Whether these pages, taken together, are about what the cluster was about."""
        return directions(rows)[:, self.columns].sum() >= _SAME_SUBJECT * self.weight * rows.shape[0]


def signatures(rows: Any, labels: np.ndarray, clusters: int) -> list[Signature]:
    """That of a cluster with none of these pages matches any."""
    means, found = sparse.csr_array(shares(labels) @ directions(rows)), []
    means.resize(clusters, rows.shape[1])
    for start, end in zip(means.indptr, means.indptr[1:], strict=False):
        heaviest = start + np.argsort(means.data[start:end], kind="stable")[-_SIGNATURE_TERMS:]
        found.append(Signature(means.indices[heaviest], float(means.data[heaviest].sum())))
    return found


def trace(
    labels: np.ndarray,
    settled: np.ndarray,
    joined: np.ndarray,
    sizes: dict[int, int],
    next_id: int,
    lost: Collection[int] = (),
) -> Lineage:
    """Passes ids on by overlap, and gives the other clusters new ones from `next_id`.

    Three arrays have a value a page, or -1. `labels` is tonight's cluster, from 0. `settled` is the id from the last
    full clustering. `joined` is the id that a later page joined and fits well: it counts only for clusters that the
    settled pages leave unmatched, so that a new subject never takes the id of the cluster that held it for a while.
    `sizes` has each earlier cluster's size, counting pages that have left since. The `lost` ones pass on no id.
    """
    old_ids = np.array(sorted(sizes), np.int64)
    old_sizes = np.array([sizes[old] for old in old_ids], np.int64)
    new_sizes = np.bincount(labels[labels >= 0])
    overlap = _overlap(old_ids, settled, labels, len(new_sizes))
    ids = np.full(len(new_sizes), UNCLASSIFIED)
    with_joined = overlap + _overlap(old_ids, joined, labels, len(new_sizes))
    # A cluster that lost nearly all its pages, while the others did not, has ended even if the rest stay together.
    survival = np.minimum(with_joined.sum(axis=1), old_sizes)
    lives = survival >= _REMNANT * old_sizes * survival.sum() / max(old_sizes.sum(), 1)
    lives &= ~np.isin(old_ids, list(lost))
    for shared in (overlap, with_joined):
        olds, news = np.nonzero(shared * lives[:, None])
        counts = shared[olds, news]
        of_old, of_new = counts / np.maximum(old_sizes[olds], 1), counts / new_sizes[news]
        inherits = (np.maximum(of_old, of_new) >= _MOST) | (np.minimum(of_old, of_new) >= _MUCH)
        passed = set(ids.tolist())
        for pair in np.argsort(-counts, kind="stable"):
            if inherits[pair] and ids[news[pair]] < 0 and old_ids[olds[pair]] not in passed:
                ids[news[pair]] = old_ids[olds[pair]]
                passed.add(old_ids[olds[pair]])

    events, fresh, ended = [], np.flatnonzero(ids < 0), np.flatnonzero(~np.isin(old_ids, ids))
    ids[fresh] = next_id + np.arange(len(fresh))
    for new in fresh:
        parent = int(old_ids[overlap[:, new].argmax()]) if overlap[:, new].sum() > _MOST * new_sizes[new] else None
        events.append(Event("born" if parent is None else "split", int(ids[new]), parent))
    for old in ended:
        successor = int(ids[overlap[old].argmax()]) if overlap[old].sum() > _MOST * old_sizes[old] else None
        events.append(Event("died" if successor is None else "merged", int(old_ids[old]), successor))
    return Lineage(ids, events)


def _overlap(old_ids: np.ndarray, before: np.ndarray, labels: np.ndarray, clusters: int) -> np.ndarray:
    """Earlier clusters by tonight's: the pages that two share."""
    both = np.isin(before, old_ids) & (labels >= 0)
    overlap = np.zeros((len(old_ids), clusters), np.int64)
    np.add.at(overlap, (np.searchsorted(old_ids, before[both]), labels[both]), 1)
    return overlap
