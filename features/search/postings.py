"""Which pages of one segment have each word."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...store.memory import release_memory
from ..text.tokens import sorted_vocabulary
from .fields import MAX_COUNT, CountedBatch
from .words import Normaliser, index_words


@dataclass(frozen=True)
class Postings:
    rows: np.ndarray
    """The pages' places in the corpus."""
    keys: pa.Table
    """`stem, language, word`, sorted."""
    matrix: sparse.csr_array
    """Keys by pages, uint16: the count in the main text, plus 256 times the emphasis."""

    @classmethod
    def of(cls, batches: list[CountedBatch], normalise: Normaliser) -> Self:
        """Empties `batches`, to free their memory."""
        rows = np.concatenate([batch.rows for batch in batches])
        tokens, by_token = _stacked(batches, len(rows))
        release_memory()
        keys, to_keys = _keys(tokens, normalise)
        release_memory()
        matrix = to_keys @ by_token
        del tokens, by_token
        halves = matrix.data.view(np.uint16)
        matrix.data = halves.clip(max=MAX_COUNT, out=halves).astype(np.uint8).view(np.uint16)
        return cls(rows, keys, matrix)

    def with_values(self, values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, self.matrix.indices, self.matrix.indptr), self.matrix.shape)

    def table(self, segment: int) -> pa.Table:
        """The rows of internal.search_postings."""
        stem_pages, starts = self._stem_pages(), self.matrix.indptr
        packed = self.matrix.indices.astype(np.uint32)
        packed <<= 16
        packed |= self.matrix.data
        return pa.table(
            {
                "segment": np.full(len(self.keys), segment, np.int32),
                **{name: self.keys[name] for name in self.keys.column_names},
                "word_pages": np.diff(starts),
                "stem_pages": stem_pages,
                "postings": pa.ListArray.from_arrays(starts, packed),
            }
        )

    def _stem_pages(self) -> np.ndarray:
        """The first key of a stem and language gets the number of pages that have any of its keys. The others get 0."""
        is_first = np.ones(len(self.keys), bool)
        is_first[1:] = pc.or_(
            *(pc.not_equal(self.keys[name][1:], self.keys[name][:-1]) for name in ("stem", "language"))
        )
        by_stem = summed(np.cumsum(is_first) - 1, is_first.sum(), self.with_values(np.ones(self.matrix.nnz, bool)))
        pages = np.zeros(len(self.keys), np.int32)
        pages[is_first] = np.diff(by_stem.indptr)
        return pages


def summed(groups: np.ndarray, n_groups: int, matrix: sparse.csr_array) -> sparse.csr_array:
    """The sum of each group's rows. Rows of the group -1 are left out."""
    rows = np.flatnonzero(groups >= 0)
    return _ones(groups[rows], rows, (n_groups, len(groups)), matrix.dtype) @ matrix


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], dtype: np.dtype | type) -> sparse.csr_array:
    """With int32 indices, or SciPy would widen those of the other factor too."""
    return sparse.csr_array((np.ones(len(rows), dtype), (rows.astype(np.int32), columns.astype(np.int32))), shape)


def _stacked(batches: list[CountedBatch], pages: int) -> tuple[dict[str, pa.Array], sparse.csr_array]:
    """Each language's tokens in all batches, with repeats, and a matrix of them all by pages."""
    parts: dict[str, list[tuple[pa.Array, sparse.csr_array]]] = {}
    first = 0
    while batches:
        batch = batches.pop(0)
        for language, tokens, uses in batch.parts:
            shifted = sparse.csr_array((uses.data, uses.indices + first, uses.indptr), (len(tokens), pages))
            parts.setdefault(language, []).append((tokens, shifted))
        first += len(batch.rows)
    matrix = sparse.csr_array(sparse.vstack([uses for own in parts.values() for _, uses in own], format="csr"))
    return {language: pa.concat_arrays([tokens for tokens, _ in own]) for language, own in parts.items()}, matrix


def _keys(tokens: dict[str, pa.Array], normalise: Normaliser) -> tuple[pa.Table, sparse.csr_array]:
    """The keys, and a matrix of them by the tokens. Each different token is stemmed once."""
    encoded = {language: own.dictionary_encode() for language, own in tokens.items()}
    found = index_words({language: own.dictionary for language, own in encoded.items()}, normalise)
    names = ("stem", "language", "word")
    spelled = pc.binary_join_element_wise(*(found[name] for name in names), pa.scalar(" ", pa.large_string()))
    keys, ranks = sorted_vocabulary(spelled.combine_chunks())
    starts = np.cumsum([0, *(len(own.dictionary) for own in encoded.values())])
    numbers = np.concatenate(
        [own.indices.to_numpy() + start for own, start in zip(encoded.values(), starts, strict=False)]
    )
    to_different = _ones(numbers, np.arange(len(numbers)), (starts[-1], len(numbers)), np.uint32)
    to_keys = _ones(ranks, found["number"].to_numpy(), (len(keys), starts[-1]), np.uint32)
    places = np.empty(len(keys), np.int32)
    places[ranks] = np.arange(len(ranks))
    return found.select(names).take(places), to_keys @ to_different
