"""Validation folds that keep a site's pages together where there are sites enough."""

import numpy as np

FOLDS = 5
_MIN_SITES = 3


def assign_folds(y: np.ndarray, sites: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """Each page's fold, or -1 if it is unlabelled or must always train because its class has no other example.

    A class whose labels come from three sites or more is split by site. Any other is split by page, since leaving
    its site out would leave nothing to learn from. Copies of a page, which share `originals`, stay together.
    """
    rows = np.flatnonzero(y >= 0)
    labels, classes = y[rows], y.max() + 1
    by_site = np.array([len(np.unique(sites[rows[labels == k]])) >= _MIN_SITES for k in range(classes)])
    keys = np.where(by_site[labels], sites[originals[rows]], -1 - originals[rows])
    group = np.unique(keys, return_inverse=True)[1]
    shares = np.zeros((group.max() + 1, classes))
    np.add.at(shares, (group, labels), 1 / np.bincount(labels)[labels])

    # Largest groups first, each to the fold that has least of its classes.
    order = np.random.default_rng(0).permutation(len(shares))
    filled, fold_of_group = np.zeros((FOLDS, classes)), np.zeros(len(shares), int)
    for chosen in order[np.argsort(-shares[order].max(axis=1), kind="stable")]:
        fold = fold_of_group[chosen] = np.argmin(filled @ (shares[chosen] + 1e-9))
        filled[fold] += shares[chosen]
    is_confined = (filled > 0).sum(axis=0) < 2
    folds = np.full(len(y), -1)
    folds[rows] = np.where(is_confined[labels], -1, fold_of_group[group])
    return folds
