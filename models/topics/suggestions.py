"""Dense groups among the pages that have none of the known topics."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..common.neighbours import Neighbours, nearest_among, unit_rows

MAX_SUGGESTIONS = 20
_MAX_GROUPED_PAGES, _CONTRASTING_PAGES = 2_500, 300
_MIN_PAGES = 3
_MIN_COHESION, _SAME_SUBJECT = 0.15, 0.45
_MAX_KNOWN_SHARE = 0.65
_REFUSING_LABELS = 5


def dense_groups(
    vectors: np.ndarray, neighbours: Neighbours, candidates: np.ndarray, has_topic: np.ndarray, is_labelled: np.ndarray
) -> list[np.ndarray]:
    """The rows of each group, most typical first, and the largest group first.

    A group whose pages have mostly neighbours with a topic is the edge of that topic, and is left out. So is a group
    that a person has refused: several of its pages are labelled, which for a candidate means off-topic.
    """
    if len(candidates) < _MIN_PAGES:
        return []
    from ..clustering.estimator import CommunityClustering

    rng = np.random.default_rng(0)
    sample = np.sort(rng.permutation(candidates)[:_MAX_GROUPED_PAGES])
    # With nothing to contrast it with, one subject would be cut into arbitrary parts.
    contrast = rng.permutation(np.flatnonzero(has_topic))[:_CONTRASTING_PAGES]
    labels = CommunityClustering(random_state=0).fit_predict(vectors[np.append(sample, contrast)])[: len(sample)]
    closeness = np.maximum(1 - neighbours.distances, 0) ** 2
    known, total = (closeness * has_topic[neighbours.indices]).sum(axis=1), closeness.sum(axis=1)
    groups = [
        rows
        for rows in (sample[labels == label] for label in np.unique(labels[labels >= 0]))
        if len(rows) >= _MIN_PAGES
        and _cohesion(vectors[rows]) >= _MIN_COHESION
        and known[rows].sum() <= _MAX_KNOWN_SHARE * total[rows].sum()
    ]
    if not groups:
        return []
    centres = _centres(vectors, groups)
    count, subject = connected_components(centres @ centres.T >= _SAME_SUBJECT)
    groups = [np.concatenate([groups[part] for part in np.flatnonzero(subject == number)]) for number in range(count)]
    centres = _centres(vectors, groups)
    others = np.setdiff1d(candidates, sample)
    nearest = nearest_among(vectors[others], centres, 1)
    for number, (rows, centre) in enumerate(zip(groups, centres, strict=True)):
        near_enough = 1 - nearest.distances[:, 0] >= np.quantile(vectors[rows] @ centre, 0.1)
        rows = np.concatenate([rows, others[(nearest.indices[:, 0] == number) & near_enough]])
        groups[number] = rows[np.argsort(-vectors[rows] @ centre, kind="stable")]
    unlabelled = [rows[~is_labelled[rows]] for rows in groups if is_labelled[rows].sum() < _REFUSING_LABELS]
    return sorted((rows for rows in unlabelled if len(rows) >= _MIN_PAGES), key=len, reverse=True)[:MAX_SUGGESTIONS]


def _centres(vectors: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    return unit_rows(np.array([vectors[rows].mean(axis=0) for rows in groups]))


def _cohesion(vectors: np.ndarray) -> float:
    """The mean cosine of two different rows."""
    total = vectors.sum(axis=0)
    return float(total @ total - np.vdot(vectors, vectors)) / (len(vectors) * (len(vectors) - 1))
