"""The words of the topics' descriptions, and how much each page uses them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..text.function_words import function_words
from ..text.language import detect_language
from ..text.stemming import stem_words
from ..text.tokens import Counts, count_words
from .fields import FieldCounts

MENTION_FIELDS = {"opening": 1.0, "lead": 0.5, "title": 0.15, "heading": 0.1}
_SHARED_LETTERS = 2  # only words that start as a description's do are stemmed
_EXTRA_WORDS = 3  # so that a field of one word does not count for too much


@dataclass(frozen=True)
class DescriptionWords:
    language: str | None
    stems: pa.Array
    starts: pa.Array
    counts: sparse.csr_array
    """(descriptions, stems)."""

    @classmethod
    def of(cls, texts: Sequence[str], page_languages: Sequence[str | None]) -> Self:
        """Descriptions that are too short to show their language are taken to be in that of most pages."""
        usual = Counter(filter(None, page_languages)).most_common(1) or [("en", 0)]
        language = detect_language(" ".join(texts), min_probability=0.5) or usual[0][0]
        # Pages keep their English function words, and a file may mix languages.
        counts, ignored = count_words(texts), function_words(language) | function_words("en")
        words = counts.words.to_pylist()
        stems = [
            None if word in ignored else stem for word, stem in zip(words, stem_words(words, language), strict=True)
        ]
        encoded = pa.array(stems, pa.large_string()).dictionary_encode()
        matrix = counts.merged(encoded.indices.fill_null(-1).to_numpy(), len(encoded.dictionary))
        starts = _starts(pa.concat_arrays([counts.words, encoded.dictionary])).unique()
        return cls(language, encoded.dictionary, starts, sparse.csr_array(matrix))

    def mentions(self, counts: FieldCounts) -> sparse.csr_array:
        """(pages, stems): sublinear counts that are scaled by each field's length. A page's start counts most."""
        parts = [weight * self._in_field(counts[name]) for name, weight in MENTION_FIELDS.items()]
        return sparse.csr_array(sum(parts[1:], parts[0]), dtype=np.float32)

    def _in_field(self, counts: Counts) -> sparse.csr_array:
        near = np.flatnonzero(pc.is_in(_starts(counts.words), self.starts))
        stems = pa.array(stem_words(counts.words.take(near).to_pylist(), self.language), pa.large_string())
        columns = np.full(len(counts.words), -1)
        columns[near] = pc.index_in(stems, self.stems).fill_null(-1)
        found = sparse.csr_array(counts.merged(columns, len(self.stems)))
        lengths = np.sqrt(np.diff(counts.matrix.indptr) + _EXTRA_WORDS)
        found.data = (1 + np.log(found.data)) / np.repeat(lengths, np.diff(found.indptr))
        return found


def _starts(words: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(words, 0, _SHARED_LETTERS)
