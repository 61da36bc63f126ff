"""How well pages match the topics' descriptions, and which pages are sure enough to learn from."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ..clustering.centres import membership
from ..common.lsa import unit_sparse_rows
from ..common.neighbours import unit_rows
from .best_pages import best_of, embedding_support
from .encoder import is_foreign
from .pages import Content
from .surroundings import TrainingSurroundings

_DOUBTED_PAGES = 3  # a word that so many pages use counts half
_LITERAL_WEIGHT = 1.0
_WORTH_IN_LABELS = 8
_ENCODER_SHARE = 0.62
_CLEAR_WORDS = (0.03, 0.075)  # the best pages' own use of the words, from no match to a clear one
_GUESSED_SHARE, _MIN_GUESSES, _MAX_GUESSES = 0.5, 3, 400


class Descriptions(NamedTuple):
    """Rows are classes. One with no description has zeros."""

    words: Any
    """Sparse counts, in the columns of `Content.mentions`."""
    embeddings: np.ndarray | None
    language: str | None
    is_given: np.ndarray
    is_multilingual: bool = True
    """Whether the encoder can compare them with pages in another language."""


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
        around: TrainingSurroundings,
        y: np.ndarray,
    ) -> Self:
        members = sparse.csr_array(membership(y))
        members.resize((len(descriptions.is_given), len(y)))
        latent = unit_rows(_WORTH_IN_LABELS * words.directions + members @ vectors)
        found = cls(descriptions, words, latent, None, set(filter(None, [descriptions.language])))
        literal = around.smooth_over_text(words.literal(content))[around.is_trainable]
        support = np.interp(best_of(literal), _CLEAR_WORDS, (0, 1))
        if descriptions.embeddings is not None and content.embeddings is not None:
            found.embeddings = unit_rows(_WORTH_IN_LABELS * descriptions.embeddings + members @ content.embeddings)
            by_words, by_encoder = found._by_words(content, vectors), content.embeddings @ found.embeddings.T
            native = ~is_foreign(content, found.languages)
            rows = native if native.any() else ~native
            if (spread := by_words[rows].std()) > 0:
                found.encoder_scale = float(spread / (by_encoder[rows].std() + 1e-9))
            support = np.maximum(support, embedding_support(by_encoder[around.is_trainable]))
        found.support = np.where(members.sum(axis=1) > 0, 1, support).astype(np.float32)
        return found

    def match(self, content: Content, vectors: np.ndarray) -> np.ndarray:
        """(pages, classes): about 0 for an unrelated page."""
        match = self._by_words(content, vectors)
        if self.embeddings is not None and content.embeddings is not None:
            # A page in another language shares only a few words and names, so the encoder must make up for the rest.
            # An encoder for one language gives only noise there.
            foreign_share = float(self.descriptions.is_multilingual)
            share = np.where(is_foreign(content, self.languages), foreign_share, _ENCODER_SHARE)[:, None]
            by_encoder = self.encoder_scale * (content.embeddings @ self.embeddings.T)
            match = (1 - _ENCODER_SHARE) * match + share * by_encoder
        return (match * (1 + self.support) / 2).astype(np.float32)

    def _by_words(self, content: Content, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.latent.T + _LITERAL_WEIGHT * self.words.literal(content)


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
