"""Which pages of one segment have each word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...store.memory import release_memory
from .fields import MAX_COUNT, CountedBatch
from .words import Normaliser, index_words

_NAMES = ("stem", "language", "word")
_MAX_PAGES = 1 << 16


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

    def table(self, segment: int) -> pa.Table:
        """The rows of internal.search_postings."""
        is_first = _differs_from_last(self.keys, ("stem", "language"))
        counts = _page_counts(self.matrix.indices, self.matrix.indptr, is_first)
        packed = self.matrix.indices.astype(np.uint32)
        packed <<= 16
        packed |= self.matrix.data
        columns = {"segment": np.full(len(self.keys), segment, np.int32), **{name: self.keys[name] for name in _NAMES}}
        return pa.table(columns | counts | {"postings": pa.ListArray.from_arrays(self.matrix.indptr, packed)})


def lost_pages(stored: pa.Table, stale: np.ndarray) -> pa.Table:
    """`id, word_pages, stem_pages`: what the rows of a segment lose with the pages at the places `stale`."""
    is_stale = np.zeros(_MAX_PAGES, bool)
    is_stale[stale] = True
    lists = stored["postings"].combine_chunks()
    places = lists.flatten().to_numpy().view(np.uint16)[1::2]
    found = np.flatnonzero(is_stale[places])
    # A stem whose count has fallen to 0 joins the one before it here, to which it adds no page.
    lost = _page_counts(places[found], np.searchsorted(found, lists.offsets), stored["stem_pages"].to_numpy() > 0)
    return pa.table({"id": stored["id"], **lost}).filter(lost["word_pages"] + lost["stem_pages"] > 0)


def _page_counts(places: np.ndarray, starts: np.ndarray, is_first: np.ndarray) -> dict[str, np.ndarray]:
    """The pages of each key, and for the first key of a stem and language, the pages that have any of its keys."""
    arrays = np.ones(len(places), bool), places.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)
    by_word = sparse.csr_array(arrays, (len(is_first), _MAX_PAGES))
    stem_pages = np.zeros(len(is_first), np.int32)
    stem_pages[is_first] = np.diff(summed(np.cumsum(is_first) - 1, is_first.sum(), by_word).indptr)
    return {"word_pages": np.diff(by_word.indptr), "stem_pages": stem_pages}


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
    different, numbers, count = {}, [], 0
    for language, own in tokens.items():
        encoded = own.dictionary_encode()
        different[language] = encoded.dictionary
        numbers.append(encoded.indices.to_numpy() + count)
        count += len(encoded.dictionary)
    columns = np.concatenate(numbers)
    to_different = _ones(columns, np.arange(len(columns)), (count, len(columns)), np.uint32)
    found = index_words(different, normalise)
    space = pa.scalar(" ", pa.large_string())
    spelled = pc.binary_join_element_wise(*(found[name] for name in _NAMES), space).combine_chunks()
    found = found.take(pc.sort_indices(spelled))
    is_new = _differs_from_last(found, _NAMES)
    to_keys = _ones(np.cumsum(is_new) - 1, found["number"].to_numpy(), (is_new.sum(), count), np.uint32)
    return found.select(_NAMES).filter(is_new), to_keys @ to_different


def _differs_from_last(table: pa.Table, names: Sequence[str]) -> np.ndarray:
    """For each row, whether these columns differ from those of the row before it."""
    differs = np.arange(len(table)) == 0
    for name in names:
        differs[1:] |= pc.not_equal(table[name][1:], table[name][:-1]).to_numpy()
    return differs
