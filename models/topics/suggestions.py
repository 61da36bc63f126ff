"""Dense groups among the pages that have none of the known topics."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..common.neighbours import Neighbours, nearest_among, unit_rows
from .pages import ByteVectors

MAX_SUGGESTIONS, MIN_PAGES = 20, 3
_MAX_GROUPED_PAGES, _CONTRASTING_PAGES = 2_500, 300
_MIN_COHESION, _SAME_SUBJECT = 0.15, 0.45
_MAX_KNOWN_SHARE = 0.65
_REFUSING_LABELS = 5
_BLOCK_ROWS = 8_192


class Closeness(NamedTuple):
    """How close each page is to its neighbours."""

    to_all: np.ndarray
    to_known: np.ndarray
    """To those that have a topic."""

    @classmethod
    def of(cls, neighbours: Neighbours, has_topic: np.ndarray) -> "Closeness":
        closeness = np.maximum(1 - neighbours.distances, 0) ** 2
        return cls(closeness.sum(axis=1), (closeness * has_topic[neighbours.indices]).sum(axis=1))


def dense_groups(
    vectors: ByteVectors, closeness: Closeness, candidates: np.ndarray, has_topic: np.ndarray, is_labelled: np.ndarray
) -> list[np.ndarray]:
    """The rows of each group, most typical first, and the largest group first.

    A group whose pages have mostly neighbours with a topic is the edge of that topic, and is left out. So is a group
    that a person has refused: several of its pages are labelled, which for a candidate means off-topic.
    """
    if len(candidates) < MIN_PAGES:
        return []
    from scipy.sparse.csgraph import connected_components

    rng = np.random.default_rng(0)
    sample = np.sort(rng.permutation(candidates)[:_MAX_GROUPED_PAGES])
    # With nothing to contrast it with, one subject would be cut into arbitrary parts.
    contrast = rng.permutation(np.flatnonzero(has_topic))[:_CONTRASTING_PAGES]
    labels = _communities(vectors[np.append(sample, contrast)])[: len(sample)]
    groups = [
        rows
        for rows in (sample[labels == label] for label in np.unique(labels[labels >= 0]))
        if len(rows) >= MIN_PAGES
        and _cohesion(vectors[rows]) >= _MIN_COHESION
        and closeness.to_known[rows].sum() <= _MAX_KNOWN_SHARE * closeness.to_all[rows].sum()
    ]
    if not groups:
        return []
    centres = _centres(vectors, groups)
    count, subject = connected_components(centres @ centres.T >= _SAME_SUBJECT)
    groups = [np.concatenate([groups[part] for part in np.flatnonzero(subject == number)]) for number in range(count)]
    centres, others = _centres(vectors, groups), np.setdiff1d(candidates, sample)
    found = [nearest_among(vectors[block], centres, 1) for block in _blocks(others)]
    nearest, distances = (np.concatenate(parts)[:, 0] for parts in zip(*found, strict=True))
    for number, (rows, centre) in enumerate(zip(groups, centres, strict=True)):
        near_enough = 1 - distances >= np.quantile(vectors[rows] @ centre, 0.1)
        rows = np.concatenate([rows, others[(nearest == number) & near_enough]])
        similarities = np.concatenate([vectors[block] @ centre for block in _blocks(rows)])
        groups[number] = rows[np.argsort(-similarities, kind="stable")]
    unlabelled = [rows[~is_labelled[rows]] for rows in groups if is_labelled[rows].sum() < _REFUSING_LABELS]
    return sorted((rows for rows in unlabelled if len(rows) >= MIN_PAGES), key=len, reverse=True)[:MAX_SUGGESTIONS]


def _communities(vectors: np.ndarray) -> np.ndarray:
    from ..clustering.fitting import fit_clusters
    from ..clustering.subjects import Pages

    count = len(vectors)
    pages, no_links = Pages(vectors, np.full(count, ""), None), sparse.csr_array((count, count))
    found = fit_clusters(
        pages, no_links, np.ones(count, bool), np.full(count, -1), None, None, np.random.RandomState(0)
    )
    return found.placement.labels


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS))


def _centres(vectors: ByteVectors, groups: list[np.ndarray]) -> np.ndarray:
    return unit_rows(np.array([vectors[rows].mean(axis=0) for rows in groups]))


def _cohesion(vectors: np.ndarray) -> float:
    """The mean cosine of two different rows."""
    total = vectors.sum(axis=0)
    return float(total @ total - np.vdot(vectors, vectors)) / (len(vectors) * (len(vectors) - 1))
