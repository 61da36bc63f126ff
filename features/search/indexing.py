"""Turns pages into postings: counts their words, stems them, and takes away case and accents."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..text.function_words import function_words
from ..text.stemming import stem_words, stemmer_language
from ..text.tokens import Counts, count_words, sorted_vocabulary, stack_counts, unspaced_characters
from .fields import SearchFields
from .postings import Postings, one_hot

Normaliser = Callable[[pa.Table], pa.Table]
"""From `number, token, stem` to `number, word, stem`, without case and accents. It is the SQL that reads a query."""

_MAX_COUNT = 255
_BATCH_PAGES = 10_000


class _CountedPages(NamedTuple):
    """Pages of one language. Both matrices are pages by tokens."""

    pages: np.ndarray
    language: str
    tokens: pa.Array
    main: sparse.csr_array
    emphasis: sparse.csr_array


def index_pages(fields: SearchFields, pages: np.ndarray, normalise: Normaliser) -> Iterator[Postings]:
    """In parts, each of one language."""
    batches = list(_batches(fields, pages))
    tokens = pa.chunked_array([batch.tokens for batch in batches], pa.large_string())
    stems = [stem_words(batch.tokens.to_pylist(), stemmer_language(batch.language)) for batch in batches]
    found = _index_words(tokens, pa.chunked_array(stems, pa.large_string()), normalise)  # Each call has a fixed cost.
    numbers, first = found["number"].to_numpy().astype(np.int32), 0
    while batches:
        batch = batches.pop(0)
        own = (first <= numbers) & (numbers < first + len(batch.tokens))
        yield _postings(batch, numbers[own] - first, found.filter(own)).renumbered(batch.pages, len(fields.corpus))
        first += len(batch.tokens)


def minor_words(postings: Postings, normalise: Normaliser) -> pa.Array:
    """The function words of the crawl's languages, but not "die" if more English pages than German ones have it."""
    languages = postings.names["language"].dictionary_encode()
    listed = [sorted(function_words(language)) for language in languages.dictionary.to_pylist()]
    tokens = pa.chunked_array(listed, pa.large_string())
    found = _index_words(tokens, tokens, normalise)
    found = found.filter(np.bincount(found["number"])[found["number"]] == 1)  # Not parts of words.
    words = found["word"].combine_chunks().dictionary_encode()
    is_listed = np.zeros((len(words.dictionary), len(listed)), bool)
    is_listed[words.indices, np.repeat(np.arange(len(listed)), list(map(len, listed)))[found["number"]]] = True
    places = pc.index_in(postings.names["word"], words.dictionary).fill_null(-1).to_numpy()
    rows = np.flatnonzero(places >= 0)
    signs = np.where(is_listed[places[rows], languages.indices.to_numpy()[rows]], 1, -1)
    votes = np.bincount(places[rows], signs * np.diff(postings.matrix.indptr)[rows], len(is_listed))
    return words.dictionary.filter(votes >= 0).sort()


def _batches(fields: SearchFields, pages: np.ndarray) -> Iterator[_CountedPages]:
    corpus, languages = fields.corpus, fields.corpus.languages[pages]
    # The corpus has the whole words of unspaced scripts, but a query is read in pairs.
    in_pairs = corpus.words.matrix @ unspaced_characters(corpus.words.words).astype(np.float32) > 0
    for language, pairs in product(np.unique(languages).tolist(), (False, True)):
        own = pages[(languages == language) & (in_pairs[pages] == pairs)]
        for start in range(0, len(own), _BATCH_PAGES):
            batch = own[start : start + _BATCH_PAGES]
            main = count_words(corpus.main_text.take(batch), pairs=True) if pairs else corpus.words.take(batch)
            yield _counted(batch, language, main, stack_counts(fields.emphasis(batch)))


def _counted(pages: np.ndarray, language: str, main: Counts, in_fields: Counts) -> _CountedPages:
    """`in_fields` has a row for each field and page."""
    is_used = np.bincount(main.matrix.indices, minlength=len(main.words)) > 0
    tokens = pc.unique(pa.chunked_array([main.words.filter(is_used), in_fields.words]))
    columns = (np.cumsum(is_used, dtype=np.int32) - 1)[main.matrix.indices]
    counts = sparse.csr_array((main.matrix.data, columns, main.matrix.indptr), (len(pages), len(tokens)))
    emphasis = one_hot(np.arange(in_fields.matrix.shape[0], dtype=np.int32) % len(pages)).T @ in_fields.over(tokens)
    return _CountedPages(pages, language, tokens, counts, emphasis)


def _postings(batch: _CountedPages, tokens: np.ndarray, found: pa.Table) -> Postings:
    """`tokens` has the token from which each row of `found` came."""
    space, code = (pa.scalar(text, pa.large_string()) for text in (" ", batch.language))
    spelled = pc.binary_join_element_wise(found["stem"], code, found["word"], space)
    keys, ranks = sorted_vocabulary(spelled.combine_chunks())
    to_keys = sparse.csr_array((np.ones(len(found), np.float32), (tokens, ranks)), (len(batch.tokens), len(keys)))

    def capped(counts: sparse.csr_array) -> sparse.csr_array:
        counts = sparse.csr_array(counts @ to_keys)
        np.minimum(counts.data, _MAX_COUNT, out=counts.data)
        return counts.T.tocsr().astype(np.uint16)

    return Postings(keys, capped(batch.main) + capped(batch.emphasis) * np.uint16(256))


def _index_words(tokens: pa.ChunkedArray, stems: pa.ChunkedArray, normalise: Normaliser) -> pa.Table:
    table = pa.table({"number": np.arange(len(tokens)), "token": tokens, "stem": stems})
    is_plain = pc.and_(pc.ascii_is_alnum(tokens), pc.ascii_is_alnum(stems))  # Most are, and need no work.
    plain = table.filter(is_plain).rename_columns({"token": "word"})
    if len(plain) == len(table):
        return plain
    return pa.concat_tables([plain, normalise(table.filter(pc.invert(is_plain))).cast(plain.schema)])
