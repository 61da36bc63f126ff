"""What the first forest's probabilities say about each block's surroundings. The second forest reads that too."""

from typing import Any, NamedTuple

import numpy as np

from ..common.compiled import Matrix, Vector, kernel, kernel_part

LEVELS = 3
LIKE, HOLDER = LEVELS, LEVELS + 1
_NEIGHBOURS = (-3, -2, -1, 1, 2, 3)
_FEATURES = 14 + len(_NEIGHBOURS) + 2 * LEVELS


class PageBlocks(NamedTuple):
    features: np.ndarray
    """(blocks, features) float32, none negative. The first is the block's size."""
    places: np.ndarray
    """For each block: LEVELS ancestors that hold ever more blocks, its set of like blocks, and its element."""
    parents: np.ndarray
    """Of each element, which has a higher number than its parent."""


@kernel_part
def common_ancestors(parents: Vector[np.int32], element: int, common: Vector[np.int32]) -> None:
    """Fills `common`, all zeros, with the innermost element that holds both each element and the given one."""
    while element:
        common[element], element = element, parents[element]
    for own in range(1, len(parents)):
        if not common[own]:
            common[own] = common[parents[own]]


@kernel
def context_features(
    features: Matrix[np.float32], places: Matrix[np.int32], parents: Vector[np.int32], p: Vector[np.float32]
) -> np.ndarray:
    """(blocks, features). Content is size times probability. A probability is given as odds, to suit a log scale."""
    lines = len(p)
    content, sizes = np.zeros(len(parents), np.float32), np.zeros(len(parents), np.float32)
    like, so_far = np.zeros((8 * lines + 1, 2), np.float32), np.zeros((lines + 1, 2), np.float32)
    for line in range(lines):
        size, holder = features[line, 0], places[line, HOLDER]
        content[holder] += size * p[line]
        sizes[holder] += size
        like[places[line, LIKE], 0] += size * p[line]
        like[places[line, LIKE], 1] += size
        so_far[line + 1, 0], so_far[line + 1, 1] = so_far[line, 0] + size * p[line], so_far[line, 1] + size
    best = 0
    for own in range(len(parents) - 1, 0, -1):
        content[parents[own]] += content[own]
        sizes[parents[own]] += sizes[own]
    for own in range(len(parents)):  # The element that, taken whole, would give the best F1.
        if content[own] * (sizes[best] + content[0]) >= content[best] * (sizes[own] + content[0]):
            best = own
    with_best, total = np.zeros(len(parents), np.int32), content[0] + 1
    common_ancestors(parents, best, with_best)
    X = np.zeros((lines, _FEATURES), np.float32)
    since = until = 1e5
    for line in range(lines):
        out, back, shared = X[line], lines - 1 - line, with_best[places[line, HOLDER]]
        own, size, group = p[line], features[line, 0], like[places[line, LIKE]]
        low, high = max(line - 8, 0), min(line + 9, lines)
        out[0], out[1], out[2] = _odds(own, 1.0), _odds(group[0], group[1]), group[0] / total
        out[3], out[4] = so_far[line, 0] / total, (so_far[lines, 0] - so_far[line + 1, 0]) / total
        out[5] = _odds(so_far[line, 0] - so_far[low, 0], so_far[line, 1] - so_far[low, 1])
        out[6] = _odds(so_far[high, 0] - so_far[line + 1, 0], so_far[high, 1] - so_far[line + 1, 1])
        out[7], out[8] = (sizes[shared] - sizes[best]) / sizes[best], _odds(content[best], sizes[best])
        out[9], out[10], out[11] = _odds(content[best], total), total, own * size / total
        out[12], X[back, 13] = since, until
        since = 0 if own > 0.7 and size > 40 else since + size
        until = 0 if p[back] > 0.7 and features[back, 0] > 40 else until + features[back, 0]
        column = 14
        for step in _NEIGHBOURS:
            out[column] = _odds(p[line + step], 1.0) if 0 <= line + step < lines else 0
            column += 1
        for level in range(LEVELS):
            around = places[line, level]
            out[column] = _odds(content[around] - own * size, sizes[around] - size)
            out[column + 1] = content[around] / total
            column += 2
    return X


@kernel_part
def _odds(part: Any, whole: Any) -> float:
    return (max(part, 0) + 0.002 * whole + 1e-6) / (max(whole - part, 0) + 0.002 * whole + 1e-3)
