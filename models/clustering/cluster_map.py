"""A map of the clusters, as discs in the unit square, and the broader themes that they form."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..common.neighbours import nearest_neighbours, thread_pools
from .slices import average_linkage

_THEME_COSINE = 0.12
_COVERED = 0.36
_GAP = 1.08
_PULLING_STEPS = 80
_SEPARATING_STEPS = 300


class Discs(NamedTuple):
    positions: np.ndarray
    radii: np.ndarray


def themes(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A coarser level: for each cluster, the largest cluster of its theme."""
    with thread_pools().limit(limits=1):
        joined = average_linkage(centres @ centres.T, np.maximum(sizes, 1), _THEME_COSINE)
    order = np.argsort(-sizes, kind="stable")
    return order[np.unique(joined[order], return_index=True)[1]][joined]


def arrange(centres: np.ndarray, sizes: np.ndarray, known: np.ndarray) -> Discs:
    """Areas follow the sizes, no two discs overlap, and similar clusters lie together.

    `known` holds earlier positions, NaN for a new cluster. Those move only to make room.
    """
    radii = np.sqrt(_COVERED * sizes / max(sizes.sum(), 1) / np.pi)
    is_new = np.isnan(known[:, 0])
    if len(sizes) < 2:
        return Discs(np.full((len(sizes), 2), 0.5), radii)
    positions = known.copy()
    if is_new.any():
        with thread_pools().limit(limits=1):
            positions[is_new] = _first_guess(centres, known, is_new)
        near = nearest_neighbours(centres, 3)
        pulls = np.maximum(1 - near.distances, 0.02)[:, :, None] ** 2
        for step in range(_PULLING_STEPS):
            goals = (positions[near.indices] * pulls).sum(axis=1) / pulls.sum(axis=1)
            shift = 0.9 * (goals - positions) + 0.1 * (0.5 - positions)
            positions += 0.2 * (1 - step / _PULLING_STEPS) * shift * is_new[:, None]
            _separate(positions, radii)
    for _ in range(_SEPARATING_STEPS):
        if _separate(positions, radii) >= 1:
            break
    return Discs(positions, radii * min(_overlaps(positions, radii)[2].min(initial=1), 1))


def scatter(discs: Discs, labels: np.ndarray, similarity: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Pages within their discs, the typical ones in the middle; NaN if unclassified. `turns` are angles from 0 to 1."""
    members = np.flatnonzero(labels >= 0)
    members = members[np.lexsort((-similarity[members], labels[members]))]
    own = labels[members]
    rank = np.arange(len(members)) - np.searchsorted(own, own)
    reach = discs.radii[own] * np.sqrt((rank + 0.5) / np.bincount(own)[own])
    angles = 2 * np.pi * turns[members]
    points = np.full((len(labels), 2), np.nan)
    points[members] = discs.positions[own] + reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return points


def _first_guess(centres: np.ndarray, known: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """Beside the most similar known cluster, or else along the two principal axes."""
    jitter = np.random.default_rng(0).normal(0, 0.01, (is_new.sum(), 2))
    if not is_new.all():
        return known[~is_new][(centres[is_new] @ centres[~is_new].T).argmax(axis=1)] + jitter
    axes = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[0]
    axes = np.pad(axes, ((0, 0), (0, 1)))[:, :2]
    return 0.2 + 0.6 * axes.argsort(axis=0).argsort(axis=0) / (len(centres) - 1) + jitter


def _overlaps(positions: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs that are too close, and their distance over the sum of their radii."""
    # The larger disc of such a pair holds the other's middle within twice its own radius.
    found = KDTree(positions).query_ball_point(positions, 2 * _GAP * radii, return_sorted=True)
    first, second = np.repeat(np.arange(len(radii)), [len(near) for near in found]), np.concatenate(found).astype(int)
    room = np.linalg.norm(positions[first] - positions[second], axis=1) / np.maximum(radii[first] + radii[second], 1e-9)
    close = (room < _GAP) & ((radii[first] > radii[second]) | ((radii[first] == radii[second]) & (first < second)))
    return first[close], second[close], room[close]


def _separate(positions: np.ndarray, radii: np.ndarray) -> float:
    """Pushes overlapping discs apart, in place. Returns the least distance over radii that it found."""
    np.clip(positions, radii[:, None], 1 - radii[:, None], out=positions)
    first, second, room = _overlaps(positions, radii)
    if room.min(initial=1) >= 1:
        return 1.0
    apart = positions[first] - positions[second] + 1e-6 * np.column_stack([np.cos(second), np.sin(second)])
    reach, areas = radii[first] + radii[second], radii**2
    push = apart * (0.7 * (_GAP - room) * reach / np.linalg.norm(apart, axis=1))[:, None]
    share_moved = (areas[second] / (areas[first] + areas[second]))[:, None]
    np.add.at(positions, first, push * share_moved)
    np.add.at(positions, second, -push * (1 - share_moved))
    np.clip(positions, radii[:, None], 1 - radii[:, None], out=positions)
    return float(room.min())
