"""Keeps the texts and word counts of a run's pages on disk, and gives back those of any pages."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..store.scratch import ScratchFile, ScratchTable
from .text.tokens import Counts, count_words, stack_counts


class TextCache:
    def __init__(self, folder: Path, pages: int) -> None:
        self._table = ScratchTable(folder, pages)
        self._vocabularies = ScratchFile(folder)  # One for each part of the table.

    def missing(self, rows: np.ndarray) -> np.ndarray:
        return self._table.missing(rows)

    def add(self, rows: np.ndarray, table: pa.Table, words: Counts) -> None:
        for name, values in (("words", words.matrix.indices), ("counts", words.matrix.data)):
            table = table.append_column(name, pa.ListArray.from_arrays(words.matrix.indptr, values))
        self._table.add(rows, table)
        self._vocabularies.append(pa.table({"word": words.words}))

    def table(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        if len(rows) and columns:
            return self._table.take(rows, columns)
        return pa.table(dict.fromkeys(columns, pa.array([], pa.large_string())))

    def words(self, rows: np.ndarray) -> Counts:
        if not len(rows):
            return count_words([])
        parts, order = [], []
        for part, positions, table in self._table.scan(rows, ("words", "counts")):
            columns, counts = (pc.list_flatten(lists).to_numpy() for lists in table.columns)
            is_used = np.bincount(columns) > 0
            starts = np.append(0, np.cumsum(pc.list_value_length(table["words"]))).astype(np.int32)
            vocabulary = self._vocabularies.read(part, np.flatnonzero(is_used), ["word"])["word"].combine_chunks()
            columns = (np.cumsum(is_used, dtype=np.int32) - 1)[columns]
            parts.append(
                Counts(sparse.csr_matrix((counts, columns, starts), (len(table), len(vocabulary))), vocabulary)
            )
            order.append(positions)
        words = stack_counts(parts)
        del parts
        return words.take(np.argsort(np.concatenate(order)))
