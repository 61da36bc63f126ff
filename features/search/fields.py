"""What the index reads of each page: its title, headings, main text, incoming anchors and language."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from scipy import sparse

from ..corpus import Corpus
from ..text.tokens import Counts, count_words, utf8_buffers

INDEX_VERSION = 1
"""Raise it when a page would be indexed in another way. The next run then indexes all pages."""
_EIGHTHS = 8


@dataclass(frozen=True)
class SearchFields:
    corpus: Corpus
    headings: pa.Array
    anchors: pa.Array

    @classmethod
    def of(cls, corpus: Corpus, is_spam: np.ndarray) -> Self:
        return cls(corpus, corpus.field("headings"), _incoming_anchors(corpus, is_spam))

    def fingerprints(self, is_trainable: np.ndarray) -> np.ndarray:
        """A page is indexed again when its fingerprint changes. `is_trainable` counts since it shapes the vectors."""
        method = f"{INDEX_VERSION} {Stemmer.version()}"
        kinds = zip(self.corpus.languages.tolist(), is_trainable.tolist(), strict=True)
        sums = [crc32(f"{method} {kind}".encode()) for kind in kinds]
        for texts in (self.corpus.title, self.headings, self.anchors, self.corpus.main_text):
            data, offsets = utf8_buffers(texts)
            view, spans = data.data, zip(pairwise(offsets.tolist()), sums, strict=True)
            sums = [crc32(view[start:end], so_far ^ (end - start)) for (start, end), so_far in spans]
        return np.array(sums, np.uint32)

    def emphasis(self, pages: np.ndarray) -> list[Counts]:
        """What each word is worth in the title, the headings and the anchors, in eighths of a use in the main text."""
        return [
            _weighted(self.corpus.title.take(pages), weight=4, usual_words=8),
            _weighted(self.headings.take(pages), weight=1.5, usual_words=30),
            _weighted(self.anchors.take(pages), weight=2, usual_words=20),
        ]


def _weighted(texts: pa.Array, weight: float, usual_words: int) -> Counts:
    """The usual length is fixed rather than the crawl's mean, so that one page's change alters no other."""
    counts = count_words(texts, pairs=True)
    lengths = counts.matrix @ np.ones(len(counts.words), np.float32)
    scales = (_EIGHTHS * weight * 2 / (1 + lengths / usual_words)).astype(np.float32)
    return Counts(sparse.csr_matrix(sparse.diags_array(scales) @ counts.matrix).ceil(), counts.words)


def _incoming_anchors(corpus: Corpus, is_spam: np.ndarray) -> pa.Array:
    """One a line, and each once, so that a menu's thousand links are one. Hidden, nofollow and spam links give none."""
    links = corpus.links
    counted = (links.target < len(corpus)) & ~links.hidden & ~links.nofollow & ~is_spam[links.source]
    order = pc.sort_indices(links.anchor.dictionary).to_numpy()
    ranks = np.argsort(order)[links.anchor.indices.to_numpy()[counted]]
    pairs = sparse.csr_array((np.ones(len(ranks), bool), (links.target[counted], ranks)), (len(corpus), len(order)))
    anchors = links.anchor.dictionary.take(order[pairs.indices])
    return pc.binary_join(pa.ListArray.from_arrays(pairs.indptr, anchors), "\n")
