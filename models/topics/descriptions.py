"""How well pages match the topics' descriptions, and which pages are sure enough to learn from."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ..clustering.centres import membership
from ..common.lsa import unit_sparse_rows
from ..common.neighbours import unit_rows
from .encoder import is_foreign
from .pages import Content, Surroundings

_DOUBTED_PAGES = 3  # a word that so many pages use counts half
_LITERAL_WEIGHT = 1.0
_WORTH_IN_LABELS = 3
_ENCODER_SHARE = 0.62
_BEST_PAGES = 5
_CLEAR_WORDS, _CLEAR_EMBEDDING = (0.03, 0.075), (0.2, 0.35)  # the best pages' scores, from no match to a clear one
_USUAL_COVERAGE = 0.45
_CLEAR_MATCH, _CUT_SLOPE, _CUTS = 0.3, 0.25, (0.05, 0.65)
_GUESSED_SHARE, _MIN_GUESSES, _MAX_GUESSES = 0.5, 3, 400


class Descriptions(NamedTuple):
    """Rows are classes. One with no description has zeros."""

    words: Any
    """Sparse counts, in the columns of `Content.mentions`."""
    embeddings: np.ndarray | None
    language: str | None
    is_given: np.ndarray


@dataclass(frozen=True)
class WidenedWords:
    """Each description's words, and the direction in the latent space of the pages that use them."""

    weights: Any
    """Sparse (classes, words), with rows of length one."""
    directions: np.ndarray

    @classmethod
    def fit(cls, descriptions: Descriptions, content: Content, vectors: np.ndarray, usable: np.ndarray) -> Self:
        """A word stands for the mean of the pages that use it. Where they have little in common, it counts less."""
        mentions, vectors = content.mentions[np.flatnonzero(usable)], vectors[usable]
        weights = sparse.csr_array(descriptions.words.sqrt())
        weights.data /= np.bincount(weights.indices)[weights.indices]
        strengths = mentions.power(2)
        totals = strengths.sum(axis=0) + 1e-12
        means = strengths.T @ (vectors - vectors.mean(axis=0)) / totals[:, None]
        pages = totals**2 / (strengths.power(2).sum(axis=0) + 1e-12)
        trust = pages / (pages + _DOUBTED_PAGES) / np.sqrt(np.linalg.norm(means, axis=1) + 1e-9)
        directions = unit_rows(weights @ (trust[:, None] * means))
        using = np.bincount(mentions.indices, minlength=mentions.shape[1])
        weights.data *= (np.log((len(vectors) + 2) / (using + 1)) * (using > 0))[weights.indices]
        return cls(unit_sparse_rows(weights), directions)

    def literal(self, content: Content) -> np.ndarray:
        return (content.mentions @ self.weights.T).toarray()

    def coverage(self, content: Content) -> np.ndarray:
        """How many of each description's words a page has, however common they are."""
        return (content.mentions.sign() @ self.weights.sign().T).toarray()


@dataclass
class ClassVectors:
    """Each class as a vector: its description's direction, which moves towards its labelled pages."""

    descriptions: Descriptions
    words: WidenedWords
    latent: np.ndarray
    embeddings: np.ndarray | None
    languages: set[str]
    encoder_scale: float = 1.0
    support: Any = 1.0
    """For each class, from 0 to 1: how clearly any page matches it."""

    @classmethod
    def fit(
        cls,
        descriptions: Descriptions,
        words: WidenedWords,
        content: Content,
        vectors: np.ndarray,
        around: Surroundings,
        y: np.ndarray,
    ) -> Self:
        members = sparse.csr_array(membership(y))
        members.resize((len(descriptions.is_given), len(y)))
        latent = unit_rows(_WORTH_IN_LABELS * words.directions + members @ vectors)
        found = cls(descriptions, words, latent, None, set(filter(None, [descriptions.language])))
        support = np.interp(best_of(around.smooth_over_text(words.literal(content)), around), _CLEAR_WORDS, (0, 1))
        if descriptions.embeddings is not None and content.embeddings is not None:
            found.embeddings = unit_rows(_WORTH_IN_LABELS * descriptions.embeddings + members @ content.embeddings)
            by_words, by_encoder = found._by_words(content, vectors), content.embeddings @ found.embeddings.T
            native = ~is_foreign(content, found.languages)
            rows = native if native.any() else ~native
            if (spread := by_words[rows].std()) > 0:
                found.encoder_scale = float(spread / (by_encoder[rows].std() + 1e-9))
            support = np.maximum(support, np.interp(best_of(by_encoder, around), _CLEAR_EMBEDDING, (0, 1)))
        found.support = np.where(members.sum(axis=1) > 0, 1, support).astype(np.float32)
        return found

    def match(self, content: Content, vectors: np.ndarray) -> np.ndarray:
        """(pages, classes): about 0 for an unrelated page."""
        match = self._by_words(content, vectors)
        if self.embeddings is not None and content.embeddings is not None:
            # A page in another language shares only a few words and names, so the encoder must make up for the rest.
            share = np.where(is_foreign(content, self.languages), 1, _ENCODER_SHARE)[:, None]
            by_encoder = self.encoder_scale * (content.embeddings @ self.embeddings.T)
            match = (1 - _ENCODER_SHARE) * match + share * by_encoder
        return (match * (1 + self.support) / 2).astype(np.float32)

    def _by_words(self, content: Content, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.latent.T + _LITERAL_WEIGHT * self.words.literal(content)


@dataclass(frozen=True)
class Refusal:
    """Compares a page with each class's best pages. They are no fair sample, so they cannot calibrate a cut."""

    match_scale: np.ndarray
    coverage_scale: np.ndarray
    cut: float

    @classmethod
    def fit(cls, match: np.ndarray, coverage: np.ndarray, support: np.ndarray, around: Surroundings) -> Self:
        """The more pages match clearly, the likelier it is that any page has a topic, and the lower is the cut."""
        scales = [support / np.maximum(best_of(scores, around), 1e-6) for scores in (match, coverage)]
        scales[1] *= np.median(coverage[around.is_trainable], axis=0) * scales[1] >= _USUAL_COVERAGE
        familiarity = cls(scales[0], scales[1], 0).familiarity(match, coverage).max(axis=1)
        clear = np.mean(familiarity[around.is_trainable] >= _CLEAR_MATCH)
        return cls(scales[0], scales[1], float(np.clip(-_CUT_SLOPE * np.log(clear + 1e-9), *_CUTS)))

    def familiarity(self, match: np.ndarray, coverage: np.ndarray) -> np.ndarray:
        """(pages, classes): about 1 for a class's best pages.

        A subject that fills the whole crawl has no direction within it, but its pages still use the words.
        """
        return np.maximum(match * self.match_scale, (coverage * self.coverage_scale) ** 1.5)


def best_of(scores: np.ndarray, around: Surroundings) -> np.ndarray:
    """Each column's mean over its best pages."""
    usable = scores[around.is_trainable]
    count = min(_BEST_PAGES, 1 + len(usable) // 10)
    return np.partition(usable, -count, axis=0)[-count:].mean(axis=0)


def with_guesses(y: np.ndarray, match: np.ndarray, may_guess: np.ndarray) -> np.ndarray:
    """The labels, and a guess for the half of each class's pages that lead their next class by most.

    A smaller share would hold only one corner of a broad topic. Guessing again from the result makes topics drift.
    """
    ranked = np.sort(match, axis=1)
    lead, best, guessed = ranked[:, -1] - ranked[:, -2], match.argmax(axis=1), y.copy()
    for number in np.unique(best):
        rows = np.flatnonzero(may_guess & (y < 0) & (best == number))
        rows = rows[np.argsort(-lead[rows], kind="stable")][: max(int(_GUESSED_SHARE * len(rows)), _MIN_GUESSES)]
        guessed[rows[:: 1 + len(rows) // _MAX_GUESSES]] = number
    return guessed
