"""Rows that a run needs again but should not keep in memory. They go to a file that has no name, and ends with it."""

import mmap
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa


class ScratchFile:
    """Arrow tables, not compressed, so that reading a few rows of one costs only those rows."""

    def __init__(self, folder: Path) -> None:
        """`folder` should be on a disk. The system's temporary folder is often in memory."""
        folder.mkdir(parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._spans: list[tuple[int, int]] = []
        weakref.finalize(self, self._file.close)

    def append(self, table: pa.Table) -> int:
        """Returns the table's number."""
        start = self._file.seek(self._file.tell() + -self._file.tell() % mmap.ALLOCATIONGRANULARITY)
        with pa.ipc.new_stream(self._file, table.schema) as writer:
            writer.write_table(table.combine_chunks())
        self._file.flush()
        self._spans.append((start, self._file.tell() - start))
        return len(self._spans) - 1

    def read(self, number: int, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        """A copy, so that no part of the file stays mapped."""
        start, size = self._spans[number]
        mapped = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
        return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all().select(columns).take(rows)


class ScratchTable:
    """A row for each of the numbers from 0 to `size`. Rows are added in parts, in any order."""

    def __init__(self, folder: Path, size: int) -> None:
        self._file = ScratchFile(folder)
        self._parts, self._places = np.full(size, -1, np.int32), np.zeros(size, np.int32)

    def add(self, numbers: np.ndarray, rows: pa.Table) -> None:
        self._parts[numbers], self._places[numbers] = self._file.append(rows), np.arange(len(numbers))

    def missing(self, numbers: np.ndarray) -> np.ndarray:
        return numbers[self._parts[numbers] < 0]

    def scan(self, numbers: np.ndarray, columns: Sequence[str]) -> Iterator[tuple[int, np.ndarray, pa.Table]]:
        """For each part that has some of the rows: its number, their positions in `numbers`, and the rows."""
        parts = self._parts[numbers]
        order = np.argsort(parts, kind="stable")
        for positions in np.split(order, np.flatnonzero(np.diff(parts[order])) + 1) if len(order) else ():
            part = int(parts[positions[0]])
            yield part, positions, self._file.read(part, self._places[numbers[positions]], columns)

    def take(self, numbers: np.ndarray, columns: Sequence[str]) -> pa.Table:
        """In the order of `numbers`, of which there must be one at least."""
        _, positions, tables = zip(*self.scan(numbers, columns), strict=True)
        return tables[0] if len(tables) == 1 else pa.concat_tables(tables).take(np.argsort(np.concatenate(positions)))
