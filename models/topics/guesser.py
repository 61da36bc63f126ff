"""Topics by descriptions: a vector for each class, and classifiers that learn from the pages nearest those vectors."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from .best_pages import BestPageCut
from .descriptions import ClassVectors, with_guesses
from .encoder import is_foreign
from .evidence import TERMS, deciding_terms
from .folds import renumbered
from .pages import Content, Labels, Scores, TermLayout
from .scorers import EncoderScorer, LinearScorer, Scorer
from .surroundings import TrainingSurroundings

MATCH, COVERAGE, LITERAL, IS_FOREIGN = "match", "coverage", "literal", "is foreign to the descriptions"
_GUESSED, _GUESSED_BY_ENCODER = "guessed", "guessed encoder"
_WEIGHTS = {MATCH: 0.8, _GUESSED: 0.8, _GUESSED_BY_ENCODER: 0.25}


@dataclass
class Guesser:
    class_vectors: ClassVectors
    cut: BestPageCut
    scorers: dict[str, Scorer]
    learnt: np.ndarray
    """The classes that the scorers had examples of."""
    weights: dict[str, float]
    """Of the match and of each scorer."""

    @classmethod
    def fit(
        cls,
        class_vectors: ClassVectors,
        scorer: Scorer | None,
        content: Content,
        vectors: np.ndarray,
        around: TrainingSurroundings,
        labels: Labels,
    ) -> tuple[Self, Scores]:
        """Also returns the pages' own scores. `vectors` are the centred ones."""
        scores, y = _matches(class_vectors, content, vectors), labels.y
        match, coverage = (around.smooth_over_text(scores[name]) for name in (MATCH, COVERAGE))
        cut = BestPageCut.fit(match[around.is_typical], class_vectors.support, coverage[around.is_typical])
        familiarity, guessed = cut.familiarity(match, coverage), y
        cut = cut.moved_by(familiarity[y >= 0, : labels.topics].max(axis=1), y[y >= 0] < labels.topics)
        if match.shape[1] > 1 and scorer:
            guessed = with_guesses(y, match, around.is_trainable & (familiarity.max(axis=1) >= cut.cut))
        learnt, numbers = renumbered(guessed)
        guesser = cls(class_vectors, cut, {}, learnt, {MATCH: _WEIGHTS[MATCH] / _spread(match)})
        if scorer and len(learnt) > 1:
            guesser.scorers[_GUESSED] = deepcopy(scorer)
            if content.embeddings is not None:
                guesser.scorers[_GUESSED_BY_ENCODER] = EncoderScorer()
        for name, own in guesser.scorers.items():
            scores[name] = guesser._in_all_classes(own.fit_score(content, numbers, labels.sites, around.neighbours))
            guesser.weights[name] = _WEIGHTS[name] / _spread(scores[name])
        return guesser, scores

    def score(self, content: Content, vectors: np.ndarray) -> Scores:
        scores = {name: self._in_all_classes(scorer.score(content)) for name, scorer in self.scorers.items()}
        return _matches(self.class_vectors, content, vectors) | scores

    def probabilities(self, scores: Scores, smooth_match: np.ndarray) -> np.ndarray:
        logits = self.weights[MATCH] * smooth_match
        return softmax(sum((self.weights[name] * scores[name] for name in self.scorers), logits), axis=1)

    def deciding_terms(self, layout: TermLayout, terms: Any, best: np.ndarray) -> np.ndarray:
        """One class at a time, since there may be too many to hold a weight for each class and term."""
        found = np.zeros((len(best), TERMS), np.int32)
        for number in np.unique(best):
            weights, rows = np.zeros(len(layout.shown_as), np.float32), np.flatnonzero(best == number)
            direction = self.weights[MATCH] * self.class_vectors.latent[number]
            weights[layout.latent_columns] = layout.projection @ direction
            if isinstance(linear := self.scorers.get(_GUESSED), LinearScorer) and number in self.learnt:
                weights += self.weights[_GUESSED] * linear.weights[:, np.searchsorted(self.learnt, number)]
            found[rows] = deciding_terms(weights[None], layout.shown_as, terms[rows], np.zeros_like(rows))
        return found

    def _in_all_classes(self, scores: np.ndarray) -> np.ndarray:
        """A class that had no example gets the row's mean score, so that only its description decides."""
        found = np.zeros((len(scores), len(self.class_vectors.latent)), np.float32)
        found[:, self.learnt] = scores - scores.mean(axis=1, keepdims=True)
        return found


def _matches(class_vectors: ClassVectors, content: Content, vectors: np.ndarray) -> Scores:
    return {
        MATCH: class_vectors.match(content, vectors),
        COVERAGE: class_vectors.words.coverage(content),
        LITERAL: class_vectors.words.literal(content),
        IS_FOREIGN: is_foreign(content, class_vectors.languages),
    }


def _spread(scores: np.ndarray) -> float:
    return max(float(np.sqrt(scores.var(axis=0).mean())), 1e-4)
