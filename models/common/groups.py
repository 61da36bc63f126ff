"""Ranks within groups."""

import numpy as np


def places_within(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Each member's place in its group, from 0, when sorted by `keys`. Ties keep their order."""
    order = np.lexsort((*keys[::-1], groups))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places
