"""Classifiers that score a page by its own content. In `y`, -1 marks an unlabelled page."""

from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ..clustering.centres import membership
from ..common.neighbours import Neighbours
from .pages import Content
from .svm import fit_svm
from .tag_weights import fit_tag_weights, weigh_by_tag

_ENOUGH_SITES = 8
_MAX_UNLABELLED_ROWS = 10_000


class Scorer(Protocol):
    def fit_score(self, content: Content, y: np.ndarray, sites: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        """Learns, and returns the scores of all these pages: (pages, classes). Every class has a label."""
        ...

    def score(self, content: Content) -> np.ndarray: ...


class LinearScorer:
    """An SVM on the terms, each scaled by how sharply it tells classes apart and by how many sites use it."""

    def fit_score(self, content: Content, y: np.ndarray, sites: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        rows = np.flatnonzero(y >= 0)
        X, y, classes = content.terms[rows], y[rows], y.max() + 1
        present = sparse.csr_array((np.ones_like(X.data), X.indices, X.indptr), X.shape)
        scale = _discrimination(present, y, classes) ** 0.4 * _site_weights(present, sites[rows]) ** 0.5
        scaled = X.data * scale[X.indices]
        length = np.sqrt((scaled @ scaled + 1e-9) / (X.data @ X.data + 1e-9))
        X.data = scaled / length
        weights, self.intercepts = fit_svm(X, y, classes)
        self.weights = weights * (scale / length)[:, None]
        return self.score(content)

    def score(self, content: Content) -> np.ndarray:
        return content.terms @ self.weights + self.intercepts


class LatentScorer:
    """Ridge regression on the latent vectors, which generalises from few labels to related words."""

    def fit_score(self, content: Content, y: np.ndarray, sites: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        X, y, classes = self._vectors(content)[y >= 0].astype(float), y[y >= 0], y.max() + 1
        weighted = X.T * (len(y) / classes / np.bincount(y))[y]
        targets = np.eye(classes)[y] - 1 / classes
        self.weights = np.linalg.solve(weighted @ X + np.eye(X.shape[1]), weighted @ targets).astype(np.float32)
        return self.score(content)

    def score(self, content: Content) -> np.ndarray:
        return self._vectors(content) @ self.weights

    def _vectors(self, content: Content) -> np.ndarray:
        return content.vectors


class EncoderScorer(LatentScorer):
    """The same on the encoder's vectors."""

    def _vectors(self, content: Content) -> np.ndarray:
        assert content.embeddings is not None
        return content.embeddings


class NetworkScorer:
    """Tag weights and SAE-LBP."""

    def __init__(self, tag_weights: bool = True, **parts: bool) -> None:
        from .sae_lbp import SAELBPClassifier

        self.weighs_tags, self.network = tag_weights, SAELBPClassifier(random_state=0).set_params(**parts)

    def fit_score(self, content: Content, y: np.ndarray, sites: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        labelled, body = np.flatnonzero(y >= 0), content.roles[0]
        self.tag_weights = np.eye(len(content.roles))[0]
        if self.weighs_tags:
            self.tag_weights = fit_tag_weights([role[labelled] for role in content.roles], y[labelled])
        self.idf = 1 + np.log((1 + len(y)) / (1 + np.bincount(body.indices, minlength=body.shape[1])), dtype=np.float32)
        X = weigh_by_tag(content.roles, self.tag_weights, self.idf)
        rows = np.union1d(labelled, np.random.default_rng(0).permutation(len(y))[:_MAX_UNLABELLED_ROWS])
        return _logarithm(self.network.fit(X[rows], y[rows]).predict_proba(X), 1e-4)

    def score(self, content: Content) -> np.ndarray:
        return _logarithm(self.network.predict_proba(weigh_by_tag(content.roles, self.tag_weights, self.idf)), 1e-4)


class PropagationScorer:
    """Noise-aware label propagation over the latent vectors. Noise gets the same score for every class."""

    def __init__(self) -> None:
        from .propagation import NoiseAwareLabelPropagation

        self.propagation = NoiseAwareLabelPropagation(metric="cosine", random_state=0)

    def fit_score(self, content: Content, y: np.ndarray, sites: np.ndarray, neighbours: Neighbours) -> np.ndarray:
        return _logarithm(self.propagation.fit(content.vectors, y, neighbours).label_distributions_, 0.03)

    def score(self, content: Content) -> np.ndarray:
        return _logarithm(self.propagation.label_distributions(content.vectors), 0.03)


def _logarithm(probabilities: np.ndarray, floor: float) -> np.ndarray:
    return np.log(probabilities + floor).astype(np.float32)


def _discrimination(present: Any, y: np.ndarray, classes: int) -> np.ndarray:
    """For each term, the largest log ratio between its frequency in a class and in the others."""
    sizes = np.bincount(y).astype(np.float32)
    inside = present.T @ np.eye(classes, dtype=np.float32)[y]
    pages = inside.sum(axis=1, keepdims=True)
    used = np.flatnonzero(pages)
    inside, pages = inside[used], pages[used]
    ratio = ((inside + 5 * pages / len(y) + 0.1) / (sizes + 5)) / ((pages - inside + 1) / (len(y) - sizes + 5))
    discrimination = np.zeros(present.shape[1], np.float32)
    discrimination[used] = np.abs(np.log(ratio)).max(axis=1)
    return discrimination


def _site_weights(present: Any, sites: np.ndarray) -> np.ndarray:
    """A weight for each term that grows with the sites using it. One site's own words say little of a topic."""
    using = np.bincount((membership(sites) @ present).indices, minlength=present.shape[1])
    return np.log1p(np.minimum(using, _ENOUGH_SITES), dtype=np.float32)
