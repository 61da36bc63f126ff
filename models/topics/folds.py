"""Validation folds that keep a site's pages together where there are sites enough."""

import numpy as np

from ..common.folds import N_FOLDS, grouped_folds
from ..common.groups import places_within

_MIN_SITES = 3
_LONE_TOPIC_FOLDS = 10  # they train no classifier, so they are cheap


def renumbered(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes that are in `y`, and each row's place among them, or -1."""
    classes = np.unique(y[y >= 0])
    return classes, np.where(y >= 0, np.searchsorted(classes, y), -1)


def even_sample(y: np.ndarray, most: int) -> np.ndarray:
    """Labelled rows in rising order, taken from the classes in turn."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(y >= 0))
    rows = rows[np.argsort(y[rows], kind="stable")]
    return np.sort(rows[np.argsort(places_within(y[rows]), kind="stable")[:most]])


def assign_folds(y: np.ndarray, sites: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """Each page's fold, or -1 if it is unlabelled or must always train because its class has no other example.

    A class whose labels come from three sites or more is split by site. Any other is split by page, since leaving
    its site out would leave nothing to learn from. Copies of a page, which share `originals`, stay together.
    """
    rows = np.flatnonzero(y >= 0)
    labels, classes = y[rows], y.max() + 1
    by_site = np.array([len(np.unique(sites[rows[labels == k]])) >= _MIN_SITES for k in range(classes)])
    keys = np.where(by_site[labels], sites[originals[rows]], -1 - originals[rows])
    folds = np.full(len(y), -1)
    folds[rows] = grouped_folds(labels, keys, _LONE_TOPIC_FOLDS if classes == 1 else N_FOLDS)
    return folds
