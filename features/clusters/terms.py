"""Builds the term matrix for clustering, without the words of each host's template."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...models.common.lsa import TermWeights, commonest, unit_sparse_rows
from ..page_batch import PageBatch
from ..template import TemplateColumns
from ..text.content_words import content_columns, without_function_words
from ..text.stemming import stems
from ..text.tokens import Counts, Texts, count_words, sorted_vocabulary
from ..text.word_languages import word_languages

COLUMNS = ("title", "headings", "main_start")
"""What is read of a batch, beside its words."""
_MAX_WORDS = 40_000
_MAX_WORDS_UNWEIGHTED = 150_000
_HEADINGS_CHARACTERS = 1_000
_OPENING_WEIGHT = np.float32(0.5)
_HEADINGS_WEIGHT = np.float32(0.3)


class HostPages(NamedTuple):
    table: pa.Table
    """With the first two of `COLUMNS`."""
    languages: np.ndarray
    hosts: list[str]


@dataclass(frozen=True)
class SubjectTerms:
    """A vocabulary and its weights, stored with the clusters so that later pages are read in the same way."""

    words: pa.Array
    columns: np.ndarray
    """Each word's term: words of one stem share it."""
    is_content_only: bool
    """Each page's function words are left out."""
    weights: TermWeights | None = None
    """None for plain counts of the main text."""
    templates: tuple[TemplateColumns, ...] = ()

    @classmethod
    def learn(
        cls, pages: PageBatch, is_trainable: np.ndarray, weighted: bool, of_hosts: Iterable[HostPages] | None
    ) -> tuple[Self, sparse.csr_array]:
        """Learns the terms, and gives each page's row: counts, or if `weighted` TF-IDF that stresses title, opening
        and headings.

        A sample has too few pages of most hosts, so the hosts' templates are then learnt from `of_hosts`.
        """
        counts, training_rows = pages.words, np.flatnonzero(is_trainable)
        content = without_function_words(counts) if weighted else counts
        is_content_only = weighted and bool(np.diff(content.matrix.indptr)[training_rows].any())
        counts = content if is_content_only else counts
        training = counts.take(training_rows)
        frequency = np.bincount(training.matrix.indices, minlength=len(counts.words))
        found = word_languages(training.matrix, training.languages)
        del training
        if weighted and frequency[is_content_word := content_columns(counts.words, found)].any():
            frequency *= is_content_word
        most = _MAX_WORDS if weighted else _MAX_WORDS_UNWEIGHTED
        chosen = commonest(frequency, _pages_in(found.languages, pages.languages[training_rows]), most)
        words = counts.words.take(chosen)
        columns = sorted_vocabulary(pa.array(stems(words.to_pylist(), found.languages[chosen]), pa.large_string()))[1]
        plain = cls(words, columns, is_content_only)
        body = plain._count(counts)
        if not weighted:
            return plain, body
        fields = plain._fields(pages.table, pages.languages)
        parts = [(fields[:2], pages.hosts)]
        if of_hosts is not None:
            parts = [(plain._fields(part.table, part.languages), part.hosts) for part in of_hosts]
        hosts = [host for _, own in parts for host in own]
        templates = tuple(
            TemplateColumns.learn(sparse.vstack([own[field] for own, _ in parts], "csr"), hosts) for field in range(2)
        )
        del parts
        training, languages = sparse.csr_matrix(body[training_rows]), pages.languages[training_rows]
        weights = TermWeights.fit(training, _pages_in(word_languages(training, languages).languages, languages))
        del training
        terms = cls(words, columns, is_content_only, weights, templates)
        return terms, terms._blend(body, fields, pages.hosts)

    def of(self, pages: PageBatch) -> sparse.csr_array:
        body = self._terms(pages.words)
        if self.weights is None:
            return body
        return self._blend(body, self._fields(pages.table, pages.languages), pages.hosts)

    def _read(self, texts: Texts, languages: np.ndarray) -> sparse.csr_array:
        return self._terms(count_words(texts).in_languages(languages))

    def _terms(self, counts: Counts) -> sparse.csr_array:
        return self._count(without_function_words(counts) if self.is_content_only else counts)

    def _count(self, counts: Counts) -> sparse.csr_array:
        columns = np.append(self.columns, -1)[counts.positions_in(self.words)]
        return sparse.csr_array(counts.merged(columns, self.columns.max() + 1))

    def _fields(self, table: pa.Table, languages: np.ndarray) -> list[sparse.csr_array]:
        title, headings, *others = table.columns
        headings = pc.utf8_slice_codeunits(headings, 0, _HEADINGS_CHARACTERS)
        return [self._read(texts, languages) for texts in (title, headings, *others)]

    def _blend(self, body: sparse.csr_array, fields: list[sparse.csr_array], hosts: Sequence[str]) -> sparse.csr_array:
        assert self.weights is not None
        titles, headings = (
            template.strip(field, hosts) for template, field in zip(self.templates, fields, strict=False)
        )
        weigh = self.weights.transform
        stressed = _OPENING_WEIGHT * weigh(titles + fields[2]) + _HEADINGS_WEIGHT * weigh(headings)
        return unit_sparse_rows(weigh(body) + stressed)


def _pages_in(languages: np.ndarray, page_languages: np.ndarray) -> np.ndarray:
    """For each of the languages, how many pages have it."""
    names, sizes = np.unique(page_languages, return_counts=True)
    return sizes[np.searchsorted(names, languages)] if len(names) else np.zeros(len(languages), np.int64)
