"""Scores links by logistic regression. It starts from general weights, and learns again from each round."""

import numpy as np
from scipy.special import expit

# For each column of evidence: its starting weight, and what an explanation calls it.
WEIGHTS = {
    "votes": (0.25, "the pages that link to it"),
    "relevant_share": (0.5, "the pages that link to it"),
    "co_citation": (0.6, "the links beside it"),
    "neighbours": (0.7, "the links beside it"),
    "anchor_topic": (0.15, "its anchor"),
    "anchor_paid": (0.25, "its anchor"),
    "anchor_form_paid": (0.45, "its anchor"),
    "context_topic": (0.1, "the words around it"),
    "context_paid": (0.35, "the words around it"),
    "adjacent_paid": (0.5, "the words around it"),
    "address_topic": (0.35, "its address"),
    "address_paid": (0.25, "its address"),
    "address_form_paid": (0.25, "its address"),
    "place_paid": (0.2, "its host and folder"),
}
KINDS = list(dict.fromkeys(kind for _, kind in WEIGHTS.values()))
_INTERCEPT = 0.5
_LEAST_WORTH = 0.02
_MAX_FITTED_ROWS = 4_000
_PENALTY = 20


class LinkScorer:
    def __init__(self) -> None:
        self._start = np.array([*(weight for weight, _ in WEIGHTS.values()), _INTERCEPT])
        self._weights = self._start

    def fit(self, evidence: np.ndarray, payoff: np.ndarray) -> None:
        """From the evidence that links had when they were taken, and what each turned out to be worth, from 0 to 1."""
        rows, payoff = (
            np.column_stack([evidence, np.ones(len(evidence))])[-_MAX_FITTED_ROWS:],
            payoff[-_MAX_FITTED_ROWS:],
        )
        weights, penalty = self._start, np.append(np.full(len(WEIGHTS), _PENALTY), 0.5)
        for _ in range(6):  # Newton's method. Unlike BLAS, einsum gives the same sums on any number of cores.
            chance = expit(np.einsum("ij,j", rows, weights))
            slope = np.einsum("ij,i", rows, payoff - chance) - penalty * (weights - self._start)
            curvature = np.einsum("ij,ik", rows * (chance * (1 - chance) + 0.05)[:, None], rows) + np.diag(penalty)
            weights = weights + np.linalg.solve(curvature, slope)
        self._weights = np.append(np.maximum(weights[:-1], 0), weights[-1])

    def predict(self, evidence: np.ndarray) -> np.ndarray:
        """Never quite 0: any page may have a good link."""
        chance = expit(np.einsum("ij,j", evidence, self._weights[:-1]) + self._weights[-1])
        return _LEAST_WORTH + (1 - _LEAST_WORTH) * chance

    def contributions(self, evidence: np.ndarray) -> np.ndarray:
        """(links, `KINDS`): how far each kind of evidence puts a link above the average of these links."""
        parts = (evidence - evidence.sum(axis=0) / max(len(evidence), 1)) * self._weights[:-1]
        kinds = np.array([kind for _, kind in WEIGHTS.values()])
        return np.column_stack([parts[:, kinds == kind].sum(axis=1) for kind in KINDS])
