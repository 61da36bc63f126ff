"""How much an encoder's vectors count beside a page's words."""

from collections import Counter
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..clustering.centres import membership
from ..common.neighbours import unit_rows
from .best_pages import BestPageCut, embedding_support
from .novelty import TopicSimilarity, nearest_cosine
from .pages import Content, Scores
from .surroundings import Surroundings, TrainingSurroundings
from .threshold import CutRule
from .verdicts import Belonging

_COSINES, _IS_FOREIGN = "cosines", "is foreign"
_SHARE = 0.5
_MIN_TOPICS_IN_A_LANGUAGE = 2 / 3
_MIN_VALIDATED, _MAX_VALIDATED, _MAX_COMPARED = 8, 300, 2_000


def is_foreign(content: Content, languages: Set[str]) -> np.ndarray:
    """Whether each page is in none of these languages, and can only be judged by the encoder. Never without one."""
    if content.embeddings is None:
        return np.zeros(len(content.vectors), bool)
    return np.array([bool(language) and language not in languages for language in content.languages], bool)


@dataclass(frozen=True)
class EncoderUse:
    languages: Set[str]
    """Those in which most topics have an example. Words say nothing about a page in another language."""
    share: float
    """Of a similarity, for a page in one of them."""

    @classmethod
    def fit(cls, content: Content, vectors: np.ndarray, y: np.ndarray) -> Self:
        """`vectors` are the centred latent ones, and `y` has each example's topic, or -1."""
        if content.embeddings is None:
            return cls(set(), 0.0)
        examples = {pair for pair in zip(content.languages, y.tolist(), strict=True) if pair[0] and pair[1] >= 0}
        topics, by_language = len({topic for _, topic in examples}), Counter(language for language, _ in examples)
        languages = {name for name, count in by_language.items() if count >= _MIN_TOPICS_IN_A_LANGUAGE * topics}
        known = languages if examples else set(content.languages)
        return cls(set(filter(None, known)), _SHARE if _is_useful(vectors, content.embeddings, y) else 0.0)

    def shares(self, content: Content) -> np.ndarray:
        """(pages, 1)."""
        return np.where(is_foreign(content, self.languages), 1, self.share).astype(np.float32)[:, None]


def _is_useful(vectors: np.ndarray, embeddings: np.ndarray, y: np.ndarray) -> bool:
    """Holds out each example, and ranks it among other pages by its similarity to the other examples of its topic.

    The encoder is used unless it makes those ranks worse by more than their standard error.
    """
    rng = np.random.default_rng(0)
    examples = rng.permutation(np.flatnonzero(y >= 0))[:_MAX_VALIDATED]
    examples = examples[np.bincount(y[examples])[y[examples]] > 1]
    if len(examples) < _MIN_VALIDATED:
        return True
    rows = np.append(examples, rng.permutation(np.setdiff1d(np.arange(len(y)), examples))[:_MAX_COMPARED])

    def ranks(cosines: np.ndarray) -> np.ndarray:
        np.fill_diagonal(cosines, -1)
        found = np.zeros(len(examples))
        for topic in np.unique(y[examples]):
            own = np.flatnonzero(y[examples] == topic)
            nearest = cosines[:, own].max(axis=1)
            found[own] = (nearest[own, None] > nearest[y[rows] != topic]).sum(axis=1) / len(rows)
        return found

    by_words, by_encoder = (space[rows] @ space[examples].T for space in (vectors, embeddings))
    gains = ranks((1 - _SHARE) * by_words + _SHARE * by_encoder) - ranks(by_words)
    return bool(gains.mean() >= -gains.std() / len(gains) ** 0.5)


@dataclass(frozen=True)
class MixedSimilarity:
    """A `TopicSimilarity` on the latent vectors, and one on the encoder's if there are any."""

    parts: list[TopicSimilarity]
    use: EncoderUse

    @classmethod
    def fit(
        cls,
        fit: Callable[[np.ndarray], tuple[TopicSimilarity, list[np.ndarray]]],
        content: Content,
        vectors: np.ndarray,
        use: EncoderUse,
    ) -> tuple[Self, list[np.ndarray]]:
        models, scores = zip(*map(fit, _spaces(content, vectors)), strict=True)
        shares = use.shares(content)
        return cls(list(models), use), [_mixed(shares, *own) for own in zip(*scores, strict=True)]

    def score(self, content: Content, vectors: np.ndarray) -> np.ndarray:
        scores = (part.score(space) for part, space in zip(self.parts, _spaces(content, vectors), strict=True))
        return _mixed(self.use.shares(content), *scores)


@dataclass(frozen=True)
class ForeignPages:
    """Refuses pages in a language that has no labels. Held-out labels would set a cut that none of them reaches."""

    languages: Set[str]
    centres: np.ndarray
    offsets: np.ndarray
    cut: BestPageCut
    shared: np.ndarray

    @classmethod
    def fit(cls, content: Content, around: TrainingSurroundings, y: np.ndarray, languages: Set[str]) -> Self:
        assert content.embeddings is not None
        centres, foreign = unit_rows(membership(y) @ content.embeddings), is_foreign(content, languages)
        rows = around.is_trainable & foreign & (y < 0)
        rows = rows if rows.any() else around.is_trainable
        cosines = content.embeddings @ centres.T
        # Centring sets the two languages, and the kinds of site that use them, against each other.
        offsets = np.minimum(np.median(cosines[rows], axis=0), 0)
        cosines -= offsets
        shared = around.share(cosines)
        cut = BestPageCut.fit(around.with_similar(cosines, shared)[rows], embedding_support(cosines[rows]))
        return cls(languages, centres, offsets, cut, shared)

    def score(self, content: Content) -> Scores:
        assert content.embeddings is not None
        cosines = content.embeddings @ self.centres.T - self.offsets
        return {_COSINES: cosines, _IS_FOREIGN: is_foreign(content, self.languages)}

    def overrule(self, belonging: Belonging, scores: Scores, around: Surroundings, rule: CutRule) -> Belonging:
        """With the foreign pages' values replaced."""
        familiarity = self.cut.familiarity(around.with_similar(scores[_COSINES], self.shared))
        return belonging.towards(self.cut.belonging(familiarity, rule), scores[_IS_FOREIGN].astype(float))


@dataclass(frozen=True)
class References:
    """The pages that `relevance` compares with."""

    vectors: np.ndarray
    """The latent ones, and the encoder's beside them."""
    use: EncoderUse

    @classmethod
    def fit(cls, content: Content, vectors: np.ndarray, rows: np.ndarray, y: np.ndarray) -> Self:
        """Seeds with no label in `y` count as one more topic."""
        topics = np.full(len(y), -1)
        topics[rows] = y[rows] + 1
        joined = np.hstack([space[rows] for space in _spaces(content, vectors)])
        return cls(joined, EncoderUse.fit(content, vectors, topics))

    def relevance(self, content: Content, vectors: np.ndarray) -> np.ndarray:
        """From 0 to 1. `vectors` are the centred latent ones."""
        if content.embeddings is not None:
            shares = self.use.shares(content)
            vectors = np.hstack([(1 - shares) * vectors, shares * content.embeddings])
        return nearest_cosine(vectors, self.vectors)


def _spaces(content: Content, vectors: np.ndarray) -> list[np.ndarray]:
    return [vectors] if content.embeddings is None else [vectors, content.embeddings]


def _mixed(shares: np.ndarray, by_words: np.ndarray, by_encoder: np.ndarray | None = None) -> np.ndarray:
    return by_words if by_encoder is None else (1 - shares) * by_words + shares * by_encoder
