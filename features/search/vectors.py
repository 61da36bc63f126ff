"""Each page's latent vector, for `similar_to` and for the second pass of `search`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...models.common.lsa import fit_projection, project, tfidf_rows
from ...models.common.neighbours import unit_rows
from .postings import Postings, one_hot

DIMENSIONS = 128  # As in store/schema/search.sql.
_FITTED_PAGES = 4_000
_MAX_STEMS = 20_000
_CENTRED_FROM_PAGES = 20


def page_vectors(postings: Postings, function_words: pa.Array, is_trainable: np.ndarray) -> pa.Array:
    """Of length 127, in whole numbers. They depend on tonight's pages alone, unlike those of a stored model."""
    counts = _stem_counts(postings, function_words)
    vectors = np.zeros((len(is_trainable), DIMENSIONS), np.int8)
    if counts.nnz:
        training = np.flatnonzero(is_trainable) if is_trainable.sum() > 2 else np.arange(len(is_trainable))
        # Stems of one page stay. Without them, two pages that share one word and no other would be the same.
        frequency = np.bincount(counts[training].indices, minlength=counts.shape[1])
        terms = tfidf_rows(counts, np.log((2 + len(training)) / (1 + frequency), dtype=np.float32))
        sample = training[:: 1 + len(training) // _FITTED_PAGES]
        found = project(terms, fit_projection(terms[sample], DIMENSIONS))
        if len(sample) >= _CENTRED_FROM_PAGES:
            found[found.any(axis=1)] -= found[sample].mean(axis=0)
        vectors[:, : found.shape[1]] = np.rint(127 * unit_rows(found))
    return pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSIONS, mask=pa.array(~vectors.any(axis=1)))


def _stem_counts(postings: Postings, function_words: pa.Array) -> sparse.csr_array:
    """Pages by the commonest stems. A word has its usual stem on every page, in case a page's language is misread."""
    sizes, words = np.diff(postings.matrix.indptr), postings.names["word"].dictionary_encode().indices.to_numpy()
    by_size = np.argsort(-sizes, kind="stable")
    stems = postings.stem_numbers[by_size[np.unique(words[by_size], return_index=True)[1]]][words]
    is_content = ~pc.is_in(postings.names["word"], function_words).to_numpy(zero_copy_only=False)
    commonest = np.argsort(-np.bincount(stems, sizes * is_content), kind="stable")[:_MAX_STEMS]
    rows = np.flatnonzero(np.isin(stems, commonest) & is_content)
    counts = postings.matrix[rows]
    counts.data = (counts.data & 255).astype(np.float32) + (counts.data >> 8).astype(np.float32) / 16
    columns = np.unique(stems[rows], return_inverse=True)[1].astype(np.int32)
    return (one_hot(columns).T.tocsr() @ counts).T.tocsr()
