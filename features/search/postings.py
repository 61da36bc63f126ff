"""Which pages have each word. Pages are indexed one by one, so last night's rows can be joined with new ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..text.function_words import function_words
from ..text.stemming import stem_words, stemmer_language
from ..text.tokens import Counts, count_words, sorted_vocabulary, stack_counts, unspaced_characters
from .fields import SearchFields

Normaliser = Callable[[pa.Table], pa.Table]
"""From `number, token, stem` to `number, word, stem`, without case and accents. It is the SQL that reads a query."""

_MOST = 255
_BATCH_PAGES = 20_000


@dataclass(frozen=True)
class Postings:
    keys: pa.Array
    """Sorted. A key is a stem, a language and a word, with spaces between them."""
    matrix: sparse.csr_array
    """Keys by pages, uint16: the count in the main text, plus 256 times the emphasis."""

    @classmethod
    def from_table(cls, table: pa.Table, pages: int) -> Self:
        lists = {name: table[name].combine_chunks() for name in ("pages", "counts", "emphasis")}
        columns, counts, emphasis = (column.flatten().to_numpy() for column in lists.values())
        values = emphasis.astype(np.uint16) << 8 | counts
        matrix = sparse.csr_array((values, columns, lists["pages"].offsets.to_numpy()), (len(table), pages))
        return cls(table["key"].combine_chunks().cast(pa.large_string()), matrix)

    @classmethod
    def joined(cls, parts: list[Self], pages: int) -> Self:
        """Each page must be in one part only. Keys that no page has are dropped."""
        parts = sorted((part._without_unused() for part in parts), key=lambda part: part.matrix.nnz)
        if len(parts) == 1:
            return parts[0]
        keys, rows = sorted_vocabulary(pa.concat_arrays([part.keys for part in parts]))
        matrix = sparse.csr_array((len(keys), pages), dtype=np.uint16)
        for part, own in zip(parts, np.split(rows, np.cumsum([len(part.keys) for part in parts])), strict=False):
            starts = np.zeros(len(keys) + 1, part.matrix.indptr.dtype)
            starts[own + 1] = np.diff(part.matrix.indptr)
            np.cumsum(starts, out=starts)
            matrix += sparse.csr_array((part.matrix.data, part.matrix.indices, starts), matrix.shape)
        return cls(keys, matrix)

    def renumbered(self, numbers: np.ndarray, pages: int) -> Self:
        """`numbers` has each page's new number, in the same order, or -1 to drop it."""
        columns = numbers.astype(self.matrix.indices.dtype)[self.matrix.indices]
        values = self.matrix.data * (columns >= 0)
        matrix = sparse.csr_array((values, columns.clip(0), self.matrix.indptr.copy()), (len(self.keys), pages))
        matrix.eliminate_zeros()
        return type(self)(self.keys, matrix)

    @cached_property
    def names(self) -> dict[str, pa.Array]:
        parts = pc.split_pattern(self.keys, " ")
        return {name: pc.list_element(parts, place) for place, name in enumerate(("stem", "language", "word"))}

    @cached_property
    def stem_numbers(self) -> np.ndarray:
        """For each key. A stem that several languages have is one."""
        return self.names["stem"].dictionary_encode().indices.to_numpy()

    def table(self) -> pa.Table:
        """The rows of internal.search_postings."""
        matrix, stems = self.matrix, self.stem_numbers
        pages_with = np.diff((one_hot(stems, bool).T.tocsr() @ matrix.astype(bool)).indptr)[stems]
        idf = np.log1p((matrix.shape[1] - pages_with + 0.5) / (pages_with + 0.5))
        values = {"pages": matrix.indices, "counts": matrix.data.astype(np.uint8)}
        values["emphasis"] = (matrix.data >> 8).astype(np.uint8)
        lists = {name: pa.LargeListArray.from_arrays(matrix.indptr, flat) for name, flat in values.items()}
        return pa.table({**self.names, "idf": idf, **lists})

    def function_words(self, normalise: Normaliser) -> pa.Array:
        """Those of the crawl's languages, but not "die" if more English pages than German ones have it."""
        languages = self.names["language"].dictionary_encode()
        listed = [sorted(function_words(language)) for language in languages.dictionary.to_pylist()]
        tokens = pa.array([word for words in listed for word in words], pa.large_string())
        found = _index_words(tokens, tokens, normalise)
        found = found.filter(np.bincount(found["number"])[found["number"]] == 1)  # Not parts of words.
        words = found["word"].combine_chunks().dictionary_encode()
        is_listed = np.zeros((len(words.dictionary), len(listed)), bool)
        is_listed[words.indices, np.repeat(np.arange(len(listed)), list(map(len, listed)))[found["number"]]] = True
        places = pc.index_in(self.names["word"], words.dictionary).fill_null(-1).to_numpy()
        rows = np.flatnonzero(places >= 0)
        signs = np.where(is_listed[places[rows], languages.indices.to_numpy()[rows]], 1, -1)
        votes = np.bincount(places[rows], signs * np.diff(self.matrix.indptr)[rows], len(is_listed))
        return words.dictionary.filter(votes >= 0).sort()

    def _without_unused(self) -> Self:
        is_used = np.diff(self.matrix.indptr) > 0
        starts = self.matrix.indptr[np.append(is_used, True)]
        shape = (len(starts) - 1, self.matrix.shape[1])
        return type(self)(
            self.keys.filter(is_used), sparse.csr_array((self.matrix.data, self.matrix.indices, starts), shape)
        )


def index_pages(fields: SearchFields, pages: np.ndarray, normalise: Normaliser) -> Iterator[Postings]:
    """In parts, each of one language."""
    corpus = fields.corpus
    # The corpus has the whole words of unspaced scripts, but a query is read in pairs.
    in_pairs = corpus.words.matrix @ unspaced_characters(corpus.words.words).astype(np.float32) > 0
    for language, pairs in product(np.unique(corpus.languages[pages]).tolist(), (False, True)):
        own = pages[(corpus.languages[pages] == language) & (in_pairs[pages] == pairs)]
        for start in range(0, len(own), _BATCH_PAGES):
            batch = own[start : start + _BATCH_PAGES]
            words = count_words(corpus.main_text.take(batch), pairs=True) if pairs else corpus.words.take(batch)
            yield _postings(fields, batch, words, language, normalise)


def one_hot(columns: np.ndarray, dtype: type = np.float32) -> sparse.csr_array:
    rows = len(columns)
    starts = np.arange(rows + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(rows, dtype), columns, starts), (rows, columns.max(initial=-1) + 1))


def _postings(
    fields: SearchFields, pages: np.ndarray, all_words: Counts, language: str, normalise: Normaliser
) -> Postings:
    main = all_words.matrix
    is_used = np.bincount(main.indices, minlength=len(all_words.words)) > 0
    emphasis = stack_counts(fields.emphasis(pages))
    tokens = pc.unique(pa.chunked_array([all_words.words.filter(is_used), emphasis.words]))
    stems = pa.array(stem_words(tokens.to_pylist(), stemmer_language(language)), pa.large_string())
    found = _index_words(tokens, stems, normalise)
    space, code = (pa.scalar(text, pa.large_string()) for text in (" ", language))
    keys, ranks = sorted_vocabulary(
        pc.binary_join_element_wise(found["stem"], code, found["word"], space).combine_chunks()
    )
    ones = np.ones(len(found), np.float32)
    to_keys = sparse.csr_array((ones, (found["number"].to_numpy().astype(np.int32), ranks)), (len(tokens), len(keys)))

    def capped(counts: sparse.csr_array) -> sparse.csr_array:
        counts = sparse.csr_array(counts @ to_keys)
        np.minimum(counts.data, _MOST, out=counts.data)
        return counts.T.tocsr().astype(np.uint16)

    columns = (np.cumsum(is_used, dtype=np.int32) - 1)[main.indices]
    counts = sparse.csr_array((main.data, columns, main.indptr), (len(pages), len(tokens)))
    in_fields = one_hot(np.arange(emphasis.matrix.shape[0]) % len(pages)).T @ emphasis.over(tokens)
    matrix = capped(counts) + capped(in_fields) * np.uint16(256)
    return Postings(keys, matrix).renumbered(pages, len(fields.corpus))


def _index_words(tokens: pa.Array, stems: pa.Array, normalise: Normaliser) -> pa.Table:
    table = pa.table({"number": np.arange(len(tokens)), "token": tokens, "stem": stems})
    is_plain = pc.and_(pc.ascii_is_alnum(tokens), pc.ascii_is_alnum(stems))  # Most are, and need no work.
    plain = table.filter(is_plain).rename_columns({"token": "word"})
    if len(plain) == len(table):
        return plain
    return pa.concat_tables([plain, normalise(table.filter(pc.invert(is_plain))).cast(plain.schema)])
