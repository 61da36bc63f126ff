"""Active learning: chooses the pages whose labels would help most."""

import numpy as np

from ..common.neighbours import nearest_among, unit_rows
from .verdicts import Verdicts

_MAX_CANDIDATES = 2_500
_FAR_FROM_CUT_WEIGHT = 0.2  # the cut itself may be in the wrong place


def uncertainty(verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """From 0 to 1: uncertainty about which topic a page has, and about whether it has any."""
    ranked = np.sort(np.column_stack([np.zeros(len(verdicts.novelty)), verdicts.probabilities]), axis=1)
    on_topic = np.minimum(2 * (1 - verdicts.novelty), 1) ** 2
    near_cut, in_doubt = (1 - 2 * np.abs(chance - 0.5) for chance in (verdicts.novelty, verdicts.on_topic))
    return (1 - ranked[:, -1] + ranked[:, -2]) * on_topic, np.maximum(near_cut**4, _FAR_FROM_CUT_WEIGHT * in_doubt)


def most_informative(
    vectors: np.ndarray, weights: np.ndarray, candidates: np.ndarray, labelled: np.ndarray, count: int
) -> np.ndarray:
    """Up to `count` of the candidate rows, best first.

    Each pick is the page that covers the most uncertain pages, by `weights` (greedy facility location).
    Picking by uncertainty alone would fill the list with outliers, and with pages that are all alike.
    """
    rng = np.random.default_rng(0)
    if len(candidates) > _MAX_CANDIDATES:
        # Sampling in proportion to uncertainty; the sample's weights make up for it.
        keys = rng.exponential(size=len(candidates)) / (weights[candidates] + 1e-9)
        order = np.argsort(keys, kind="stable")
        candidates, weights = candidates[order[:_MAX_CANDIDATES]], np.maximum(weights, 1 / keys[order[_MAX_CANDIDATES]])
    points, weights = unit_rows(vectors[candidates]), weights[candidates].astype(np.float32) + np.float32(1e-6)
    similarity = points @ points.T
    # Every labelled page may have left the crawl, and then none is near.
    covered = (1 - nearest_among(points, vectors[labelled], 1).distances).max(axis=1, initial=0, keepdims=True)
    gains, picked = weights @ np.maximum(similarity - covered, 0), []
    for _ in range(min(count, len(candidates))):
        picked.append(pick := int(np.argmax(gains)))
        closer = np.flatnonzero(similarity[pick] > covered[:, 0])
        before, covered[closer, 0] = covered[closer], similarity[pick, closer]
        gains -= weights[closer] @ (np.clip(similarity[closer], before, covered[closer]) - before)
        gains[pick] = -np.inf
    return candidates[picked]
