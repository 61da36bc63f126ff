"""Counts the tokens in what the index reads of each page: its main text, title, headings and incoming anchors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..corpus import Corpus
from ..text.tokens import Counts, tokenise, unspaced_characters

MAX_COUNT = 255
_EIGHTHS = 8
# A word's weight in the title, the headings and the anchors, and the usual number of words in each. That is fixed
# rather than the crawl's mean, so that one page's change alters no other.
_WEIGHTS, _USUAL_WORDS = np.array([4, 1.5, 2]), np.array([8, 30, 20])


class SearchFields(NamedTuple):
    """Of a batch of pages."""

    rows: np.ndarray
    languages: np.ndarray
    words: Counts
    in_pairs: np.ndarray
    """The page has an unspaced script. `words` has its whole words, but a query is read in pairs of characters."""
    texts_in_pairs: pa.ChunkedArray
    """The main text of those pages."""
    emphasised: pa.Array
    """All titles, then all headings, then all anchors."""


class TokenUses(NamedTuple):
    language: str
    tokens: pa.Array
    uses: sparse.csr_array
    """Tokens by the batch's pages, uint32. The low half has the count in the main text, the high one the emphasis."""


class CountedBatch(NamedTuple):
    rows: np.ndarray
    parts: list[TokenUses]
    """A token, and even a token's page, may appear several times."""


def read_fields(corpus: Corpus, rows: np.ndarray, followed_from: np.ndarray) -> Iterator[SearchFields]:
    """Only the links of the pages in the mask `followed_from` give anchors."""
    for batch in corpus.batches(rows, ["title", "headings"]):
        in_pairs = batch.words.matrix @ unspaced_characters(batch.words.words).astype(np.float32) > 0
        texts = [text for _, table in corpus.tables(batch.rows[in_pairs], ["main_text"]) for text in table[0].chunks]
        anchors = corpus.links.incoming_anchors(batch.rows, followed_from)
        fields = batch["title"], batch["headings"], pc.binary_join(anchors, pa.scalar("\n", anchors.type.value_type))
        emphasised = pa.concat_arrays([field.cast(pa.large_string()) for field in fields])
        in_one = pa.chunked_array(texts, pa.large_string())
        yield SearchFields(batch.rows, batch.languages, batch.words, in_pairs, in_one, emphasised)


def count_tokens(fields: SearchFields) -> CountedBatch:
    pages, in_pairs = np.arange(len(fields.rows), dtype=np.int32), fields.in_pairs
    sources = [
        (fields.words, np.where(in_pairs, -1, pages), 0),
        (tokenise(fields.texts_in_pairs).counts(), pages[in_pairs], 0),
        (_emphasis(fields.emphasised), np.tile(pages, len(_WEIGHTS)), 16),
    ]
    parts = []
    for language in np.unique(fields.languages).tolist():
        for counts, owners, shift in sources:
            if len(texts := np.flatnonzero((owners >= 0) & (fields.languages[owners] == language))):
                by_token = counts.matrix[texts].tocsc()
                is_used = np.diff(by_token.indptr) > 0
                values = np.minimum(by_token.data, MAX_COUNT).astype(np.uint32) << shift
                arrays = values, owners[texts][by_token.indices], by_token.indptr[np.append(is_used, True)]
                uses = sparse.csr_array(arrays, (is_used.sum(), len(pages)))
                parts.append(TokenUses(language, counts.words.filter(is_used), uses))
    return CountedBatch(fields.rows, parts)


def _emphasis(texts: pa.Array) -> Counts:
    """What each word is worth in each text, in eighths of a use in the main text."""
    tokens = tokenise(texts)
    counts, lengths = tokens.counts(), np.diff(tokens.offsets).reshape(len(_WEIGHTS), -1)
    scales = (_EIGHTHS * _WEIGHTS[:, None] * 2 / (1 + lengths / _USUAL_WORDS[:, None])).astype(np.float32)
    counts.matrix.data[:] = np.ceil(counts.matrix.data * np.repeat(scales.ravel(), np.diff(counts.matrix.indptr)))
    return counts
