"""How similar a page is to the labelled pages, and to the pages that are least like them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from ..common.folds import fold_numbers
from .folds import even_sample
from .pages import Labels

MAX_EXAMPLES = 1_000
_SHARPNESS, _RIDGE = 2.0, 0.3
_BLOCK_ROWS = 512
_UNKNOWN_SHARE, _UNKNOWN_RIDGE, _MAX_POOL = 0.1, 3.0, 5_000


@dataclass(frozen=True)
class TopicSimilarity:
    """Kernel ridge regression with no intercept: about 1 among a topic's labelled pages, and 0 far from them all."""

    examples: np.ndarray
    weights: np.ndarray
    """(examples, topics)."""

    @classmethod
    def fit(cls, vectors: np.ndarray, y: np.ndarray, topics: int, folds: np.ndarray) -> tuple[Self, list[np.ndarray]]:
        """The model, and all pages' scores by it and then by each fold's. A class past `topics` is off-topic."""
        rows, targets = _examples(y), np.eye(topics + 1, dtype=np.float32)[:, :topics]
        trained = [rows, *(rows[folds[rows] != fold] for fold in fold_numbers(folds))]
        return cls._solve(vectors, [(own, targets[y[own]]) for own in trained], _RIDGE)

    @classmethod
    def fit_unknown(
        cls, vectors: np.ndarray, labels: Labels, similarities: list[np.ndarray], usable: np.ndarray
    ) -> tuple[Self, list[np.ndarray]]:
        """As `fit`, for one class: the unlabelled pages that are least similar to any topic, and the off-topic ones.

        Such pages support each other where they form a subject of their own. A held-out page may be one of them.
        `similarities` has each page's highest, with all labels and then without each fold's.
        """
        y, folds = labels.y, labels.folds
        labelled, pool = _examples(y), np.random.default_rng(0).permutation(np.flatnonzero(usable))[:_MAX_POOL]
        problems = []
        for fold, similarity in zip([None, *fold_numbers(folds)], similarities, strict=True):
            known, unlabelled = labelled[folds[labelled] != fold], pool[(y[pool] < 0) | (folds[pool] == fold)]
            order = np.argsort(similarity[unlabelled], kind="stable")
            least = unlabelled[order[: int(_UNKNOWN_SHARE * len(order))]]
            targets = np.append(y[known] == labels.topics, np.ones(len(least)))
            problems.append((np.append(known, least), targets[:, None]))
        return cls._solve(vectors, problems, _UNKNOWN_RIDGE)

    @classmethod
    def _solve(
        cls, vectors: np.ndarray, problems: list[tuple[np.ndarray, np.ndarray]], ridge: float
    ) -> tuple[Self, list[np.ndarray]]:
        """A problem is some rows and their targets. Returns the first one's model, and all pages' scores by each."""
        rows = np.unique(np.concatenate([own for own, _ in problems]))
        examples = vectors[rows]
        gram = _kernel(examples, examples) + np.float32(ridge) * np.eye(len(rows), dtype=np.float32)
        weights = np.zeros((len(rows), len(problems), problems[0][1].shape[1]), np.float32)
        for number, (own, targets) in enumerate(problems):
            places = np.searchsorted(rows, own)
            factor = linalg.cho_factor(gram[places][:, places].T, overwrite_a=True, check_finite=False)
            weights[places, number] = linalg.cho_solve(factor, targets.astype(np.float32), check_finite=False)
        scores = cls(examples, weights.reshape(len(rows), -1)).score(vectors)
        return cls(examples, weights[:, 0].copy()), np.split(scores, len(problems), axis=1)

    def score(self, vectors: np.ndarray) -> np.ndarray:
        return np.vstack([_kernel(block, self.examples) @ self.weights for block in _blocks(vectors)])


def nearest_cosine(vectors: np.ndarray, references: np.ndarray) -> np.ndarray:
    """From 0 to 1: each row's product with the reference nearest to it."""
    return np.concatenate([(block @ references.T).max(axis=1) for block in _blocks(vectors)]).clip(0, 1)


def shortfall(labels: np.ndarray) -> np.ndarray:
    """By what share to lower each topic's cut, if it has fewer than five labels and another topic has more."""
    return np.maximum(1 - labels / min(labels.max(), 5), 0)


def _blocks(vectors: np.ndarray) -> list[np.ndarray]:
    return np.split(vectors, range(_BLOCK_ROWS, len(vectors), _BLOCK_ROWS))


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 for equal directions and 0 for unrelated ones."""
    values = first @ (_SHARPNESS * second).T
    np.exp(values, out=values)
    values -= 1
    values /= float(np.expm1(_SHARPNESS))
    return values


def _examples(y: np.ndarray) -> np.ndarray:
    return even_sample(y, max(MAX_EXAMPLES, 5 * (y.max() + 1)))
