"""Each page's latent vector, for `similar_to` and for the second pass of `search`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...models.common.lsa import fit_projection, project, tfidf_rows
from ...models.common.neighbours import unit_rows
from .postings import Postings, summed

DIMENSIONS = 128  # As in store/schema/search.sql.
_MAX_WORDS, _MAX_TERMS = 200_000, 20_000
_CENTRED_FROM_PAGES = 20


@dataclass(frozen=True)
class _Terms:
    """The commonest stems. A word has its usual stem on every page, in case a page's language is misread."""

    stems: pa.Array
    words: pa.Array
    columns: np.ndarray
    """For each of `words`, its place in `stems`. It is -1 for a function word or a rare one."""

    @classmethod
    def fit(cls, keys: pa.Table, pages_with: np.ndarray, function_words: pa.Table) -> Self:
        by_use = np.argsort(-pages_with, kind="stable")[: min(np.count_nonzero(pages_with), _MAX_WORDS)]
        keys, pages_with = keys.take(by_use), pages_with[by_use]
        words = keys["word"].combine_chunks().dictionary_encode()
        usual = keys.take(np.unique(words.indices, return_index=True)[1])
        stems = usual["stem"].combine_chunks().dictionary_encode()
        is_content = ~pc.is_in(_with_language(usual), _with_language(function_words)).to_numpy(zero_copy_only=False)
        uses = np.bincount(stems.indices, np.bincount(words.indices, pages_with) * is_content)
        terms = stems.dictionary.take(
            np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), _MAX_TERMS)]
        ).sort()
        return cls(terms, words.dictionary, np.where(is_content, _places(usual["stem"], terms), -1))

    def counts(self, keys: pa.Table, uses: sparse.csr_array) -> sparse.csr_array:
        """From keys by pages to terms by pages."""
        columns, known = _places(keys["stem"], self.stems).copy(), _places(keys["word"], self.words)
        columns[known >= 0] = self.columns[known[known >= 0]]
        return summed(columns, len(self.stems), uses)


@dataclass(frozen=True)
class VectorModel:
    """Latent semantic analysis of the pages' stems."""

    terms: _Terms
    idf: np.ndarray
    projection: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(cls, postings: Postings, pages: int, function_words: pa.Table) -> Self:
        """On the first `pages` pages of the segment."""
        uses = _uses(postings)[:, :pages]
        terms = _Terms.fit(postings.keys, np.diff(uses.indptr), function_words)
        counts = terms.counts(postings.keys, uses).T.tocsr()
        # Stems of one page stay. Without them, two pages that share one word and no other would be the same.
        frequency = np.bincount(counts.indices, minlength=len(terms.stems))
        idf = np.log((2 + pages) / (1 + frequency), dtype=np.float32)
        weighted = tfidf_rows(counts, idf)
        projection = fit_projection(weighted, DIMENSIONS)
        centre = project(weighted, projection).mean(axis=0) * (pages >= _CENTRED_FROM_PAGES)
        return cls(terms, idf, projection, centre)

    def vectors(self, postings: Postings) -> pa.Array:
        """Of length 127, in whole numbers. Null for a page with no term."""
        counts = self.terms.counts(postings.keys, _uses(postings)).T.tocsr()
        found = project(tfidf_rows(counts, self.idf), self.projection)
        found[found.any(axis=1)] -= self.centre
        vectors = np.zeros((len(found), DIMENSIONS), np.int8)
        vectors[:, : found.shape[1]] = np.rint(127 * unit_rows(found))
        return pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSIONS, mask=pa.array(~vectors.any(axis=1)))


def _uses(postings: Postings) -> sparse.csr_array:
    """Emphasis counts half as much here as in a search."""
    matrix, packed = postings.matrix, np.arange(1 << 16)
    worth = ((packed & 255) + (packed >> 8) / 16).astype(np.float32)
    return sparse.csr_array((worth[matrix.data], matrix.indices, matrix.indptr), matrix.shape)


def _with_language(words: pa.Table) -> pa.Array:
    return pc.binary_join_element_wise(
        words["word"], words["language"], pa.scalar(" ", pa.large_string())
    ).combine_chunks()


def _places(texts: pa.ChunkedArray, among: pa.Array) -> np.ndarray:
    return pc.index_in(texts, among).fill_null(-1).to_numpy()
