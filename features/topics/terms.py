"""Turns counts by field into one TF-IDF matrix and into latent vectors, with a vocabulary that can be stored."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from ...models.common.lsa import DIMENSIONS, fit_projection, tfidf_rows, unit_sparse_rows
from ...models.topics.pages import Content, TermLayout
from ..template import without_template
from ..text.content_words import is_function_word
from ..text.stemming import stems
from ..text.tokens import Counts
from ..text.word_languages import word_languages
from .fields import FieldCounts, spell_gram


class TermField(NamedTuple):
    weight: float
    shown_as: str | None = None
    """The prefix of a term in an explanation; None for a field that a person could not read."""
    stemmed: bool = False
    latent_terms: int = 0
    """How many of its commonest terms shape the latent vectors."""
    may_hold_template: bool = False


FIELDS = {
    "text": TermField(0.6, "", stemmed=True),
    "opening": TermField(0.8, "", stemmed=True, latent_terms=6_000),
    "lead": TermField(0.5, "", stemmed=True, latent_terms=3_000),
    "title": TermField(0.5, "title: ", stemmed=True, may_hold_template=True),
    "heading": TermField(0.35, "heading: ", stemmed=True, latent_terms=2_000, may_hold_template=True),
    "description": TermField(0.25, "description: ", stemmed=True, may_hold_template=True),
    "link_text": TermField(0.4, "link: ", stemmed=True, may_hold_template=True),
    "incoming_link": TermField(0.5, "incoming link: ", stemmed=True),
    "class_name": TermField(0.5, "class: ", may_hold_template=True),
    "schema_type": TermField(0.2, "type: ", may_hold_template=True),
    "address": TermField(0.5, "address: "),
    "address_shape": TermField(0.5),
    "title_shape": TermField(0.4),
    "measure": TermField(0.5),
}
LATENT_FIELDS = [name for name, field in FIELDS.items() if field.latent_terms]
TAG_ROLES = ("text", "title", "heading", "emphasis", "link_text", "description")
"""The groups of tags that SAE-LBP weighs."""

_COMMON_WORDS, _LABELLED_WORDS, _ROLE_STEMS = 12_000, 30_000, 5_000
_LATENT_ROWS = 8_000


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one field, commonest first. Words of one stem share a term."""

    words: pa.Array
    term_of_word: np.ndarray
    spellings: pa.Array
    """Each term's commonest word."""
    languages: np.ndarray
    """The language of that word."""
    share_of_pages: np.ndarray
    rarest_share: float

    @classmethod
    def fit(cls, counts: Counts, field: TermField, sample: "TrainingSample") -> Self:
        """Keeps the crawl's commonest words and those of the labelled pages, but none that only one page has."""
        width, training = len(counts.words), counts.matrix[sample.rows]
        pages = np.bincount(training.indices, minlength=width)
        if field.may_hold_template:
            outside_template = np.bincount(without_template(training, sample.hosts).indices, minlength=width)
            pages[10 * outside_template < pages] = 0
        ranked = np.argsort(-pages, kind="stable")[: np.count_nonzero(pages)]
        rest = ranked[_COMMON_WORDS : np.count_nonzero(pages > 1)]
        in_labelled = np.bincount(counts.matrix[sample.labelled].indices, minlength=width) > 0
        chosen = np.concatenate([ranked[:_COMMON_WORDS], rest[in_labelled[rest]][:_LABELLED_WORDS]])
        words = counts.words.take(chosen)
        family, languages = np.arange(len(chosen)), np.full(len(chosen), "en")
        if field.stemmed:
            known = None if counts.languages is None else counts.languages[sample.rows]
            languages = word_languages(training, known).languages[chosen]
            family = pa.array(stems(words.to_pylist(), languages), pa.string()).dictionary_encode().indices.to_numpy()
        frequency = np.minimum(np.bincount(family, pages[chosen]), len(sample.rows))
        kept = np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency > 1)]
        term_of_family = np.full(len(frequency), -1, np.int32)
        term_of_family[kept] = np.arange(len(kept))
        spelled = np.unique(family, return_index=True)[1][kept]
        total = len(sample.rows) + 1
        return cls(
            words, term_of_family[family], words.take(spelled), languages[spelled], frequency[kept] / total, 1 / total
        )

    def weigh(self, counts: Counts, weight: float) -> sparse.csr_array:
        """(1 + log count) times the root of idf. Rows would have length `weight` if they kept their unknown words."""
        terms = np.append(self.term_of_word, -1)[counts.positions_in(self.words)]
        idf = np.sqrt(1 - np.log(self.share_of_pages)).astype(np.float32)
        matrix = counts.matrix
        unknown = sparse.csr_array(((terms < 0)[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
        missing_squares = unknown @ np.full(len(terms), 1 - np.log(self.rarest_share), np.float32)
        rows = tfidf_rows(sparse.csr_array(counts.merged(terms, len(idf))), idf, missing_squares)
        rows.data *= weight
        return rows


class TrainingSample(NamedTuple):
    rows: np.ndarray
    """The rows that shape vocabulary and projection."""
    hosts: np.ndarray
    """A number for the host of each of them."""
    labelled: np.ndarray
    topics: int


@dataclass
class TermSpace:
    vocabularies: dict[str, Vocabulary]
    role_stems: pa.Array | None = None
    projection: Any = None
    """(terms, dimensions), for the terms at `latent_columns`."""
    shortest_vector: float = 1.0

    @classmethod
    def fit(
        cls, counts: FieldCounts, names: Iterable[str], sample: TrainingSample, with_roles: bool
    ) -> tuple[Self, Content]:
        """`names` are all `FIELDS`, or only `LATENT_FIELDS` if only the vectors are wanted. It uses up `counts`."""
        space = cls(dict.fromkeys(names))  # pyright: ignore[reportArgumentType]

        def learn(name: str) -> sparse.csr_array:
            own = counts[name] if with_roles else counts.pop(name)
            space.vocabularies[name] = Vocabulary.fit(own, FIELDS[name], sample)
            return space.vocabularies[name].weigh(own, FIELDS[name].weight)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            terms, latent = space._joined(pool.map(learn, space.vocabularies))
        if with_roles:
            text = space.vocabularies["text"]
            commonest = stems(text.spellings[:_ROLE_STEMS].to_pylist(), text.languages[:_ROLE_STEMS])
            space.role_stems = pa.array(commonest or [""], pa.large_string())
        share = np.concatenate([vocabulary.share_of_pages for vocabulary in space.vocabularies.values()])
        # Roles show in words such as "my", which the terms keep. Subjects don't, so those count less here.
        idf = np.sqrt(0.1 - np.log(share[space.latent_columns])).astype(np.float32)
        rows = np.sort(np.random.default_rng(0).permutation(sample.rows)[:_LATENT_ROWS])
        # With as many dimensions as pages, no two words would be drawn together.
        dimensions = min(max(int(2 * len(rows) ** 0.5), 2 * sample.topics + 2), DIMENSIONS)
        fitted = sparse.csr_array(latent[rows])
        fitted.data *= idf[fitted.indices]
        space.projection = idf[:, None] * fit_projection(unit_sparse_rows(fitted), dimensions)
        projected = latent @ space.projection
        space.shortest_vector = max(0.7 * float(np.median(np.linalg.norm(projected[rows], axis=1))), 1e-6)
        return space, space._content(terms, projected, counts)

    def read(self, counts: FieldCounts) -> Content:
        weighed = (own.weigh(counts[name], FIELDS[name].weight) for name, own in self.vocabularies.items())
        terms, latent = self._joined(weighed)
        return self._content(terms, latent @ self.projection, counts)

    @cached_property
    def latent_columns(self) -> np.ndarray:
        ranks = [
            np.arange(len(terms.spellings)) < FIELDS[name].latent_terms for name, terms in self.vocabularies.items()
        ]
        return np.flatnonzero(np.concatenate(ranks))

    def readable_terms(self) -> tuple[pa.Array, TermLayout]:
        """What to show for the terms. The layout has each column's place in that."""
        shown: list[str | None] = []
        for name, field in FIELDS.items():
            words = self.vocabularies[name].spellings.to_pylist()
            if field.shown_as is None:
                shown += [None] * len(words)
            else:
                words = map(spell_gram, words) if name == "address" else words
                spelled = zip(words, self.vocabularies[name].languages.tolist(), strict=True)
                shown += [None if is_function_word(word, own) else field.shown_as + word for word, own in spelled]
        encoded = pa.array(shown, pa.string()).dictionary_encode()
        shown_as = encoded.indices.fill_null(-1).to_numpy().copy()
        return encoded.dictionary, TermLayout(shown_as, self.latent_columns, self.projection)

    def _joined(self, weighed: Iterable[Any]) -> tuple[Any, Any]:
        """All fields side by side, and the columns that shape the latent vectors."""
        parts = dict(zip(self.vocabularies, weighed, strict=True))
        latent = [parts[name][:, : FIELDS[name].latent_terms] for name in LATENT_FIELDS]
        return _side_by_side(list(parts.values())), _side_by_side(latent)

    def _content(self, terms: Any, projected: np.ndarray, counts: FieldCounts) -> Content:
        # A page whose words are mostly unknown keeps a short vector, and so resembles nothing.
        lengths = np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), np.float32(self.shortest_vector))
        roles = [] if self.role_stems is None else [counts[name].stemmed().over(self.role_stems) for name in TAG_ROLES]
        return Content(terms, projected / lengths, roles)


def _side_by_side(parts: list[Any]) -> sparse.csr_array:
    """`sparse.hstack`, which would hold three copies of the entries at once."""
    lengths = [np.diff(part.indptr) for part in parts]
    starts = np.append(0, np.cumsum(np.sum(lengths, axis=0))).astype(np.int32)
    values, columns = np.empty(starts[-1], np.float32), np.empty(starts[-1], np.int32)
    free, width = starts[:-1].copy(), 0
    for part, length in zip(parts, lengths, strict=True):
        places = np.repeat(free - part.indptr[:-1], length) + np.arange(part.nnz, dtype=np.int32)
        values[places], columns[places] = part.data, part.indices + width
        free, width = free + length, width + part.shape[1]
    return sparse.csr_array((values, columns, starts), (len(free), width))
