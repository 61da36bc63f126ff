"""Which pages have each word. Pages are indexed one by one, so last night's rows can be joined with new ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..text.tokens import sorted_vocabulary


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

    def _without_unused(self) -> Self:
        is_used = np.diff(self.matrix.indptr) > 0
        starts = self.matrix.indptr[np.append(is_used, True)]
        shape = (len(starts) - 1, self.matrix.shape[1])
        return type(self)(
            self.keys.filter(is_used), sparse.csr_array((self.matrix.data, self.matrix.indices, starts), shape)
        )


def one_hot(columns: np.ndarray, dtype: type = np.float32) -> sparse.csr_array:
    rows = len(columns)
    starts = np.arange(rows + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(rows, dtype), columns, starts), (rows, columns.max(initial=-1) + 1))
