"""A folder of Parquet files whose rows are found by an integer key. A file is written once and never edited."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .errors import UserError
from .files import replacing

Keys = Iterable[int] | np.ndarray

_FILE_BYTES = 32 << 20
_ROW_GROUP_BYTES = 4 << 20
_SMALL_FILE_BYTES = 4 << 20  # Like the two above, before compression.
_BATCH_BYTES = 48 << 20
_PYTHON_ROWS = 64
_MAX_SMALL_FILES = 16
_MAX_UNUSED_SHARE = 0.2
_ROW_BITS = 32
_ABSENT = -1


def new_segment(folder: Path) -> Path:
    """Names sort in the order of writing."""
    return folder / f"{time.time_ns()}.parquet"


class _File(NamedTuple):
    path: Path
    group_rows: np.ndarray
    """How many rows each row group has."""
    uncompressed_bytes: int

    @classmethod
    def of(cls, path: Path, metadata: pq.FileMetaData) -> "_File":
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        rows = np.array([group.num_rows for group in groups], np.int64)
        return cls(path, rows, sum(group.total_byte_size for group in groups))

    def read(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        """Reads only the row groups that hold these rows, which are in ascending order."""
        group_of = np.searchsorted(np.cumsum(self.group_rows), rows, side="right")
        is_read = np.bincount(group_of, minlength=len(self.group_rows)) > 0
        with pq.ParquetFile(self.path) as file:
            found = file.read_row_groups(np.flatnonzero(is_read).tolist(), columns)
        return _rows_at(found, rows - np.cumsum(self.group_rows * ~is_read)[group_of])


class _Index:
    """The place of each key: its file's number in the high bits, and its row in the low ones."""

    def __init__(self) -> None:
        self.files: list[_File] = []
        self._keys = self._places = np.zeros(0, np.int64)

    def add(self, files: Sequence[tuple[_File, np.ndarray]]) -> None:
        """Takes files with their keys. Of a key that a crash left in two files, the later counts."""
        keys, places = [self._keys], [self._places]
        for file, its_keys in files:
            keys.append(its_keys)
            places.append((len(self.files) << _ROW_BITS) + np.arange(len(its_keys)))
            self.files.append(file)
        joined = np.concatenate(keys)
        order = np.argsort(joined, kind="stable")  # Quick on the part that is sorted already.
        self._keys, self._places = joined[order], np.concatenate(places)[order]

    def places(self, keys: np.ndarray) -> np.ndarray:
        if not len(self._keys):
            return np.full(len(keys), _ABSENT)
        last = self._keys.searchsorted(keys, side="right") - 1
        return np.where(self._keys[last] == keys, self._places[last], _ABSENT)


class KeyedTable:
    """Rows keyed by their first column, each stored once."""

    def __init__(self, folder: Path, schema: pa.Schema, compression: str = "zstd") -> None:
        self._folder, self._schema, self._compression = folder, schema, compression
        self._key: str = schema.names[0]
        self._pending: list[pa.Table] = []
        self._pending_rows: dict[int, int] = {}
        self._pending_bytes = 0
        for leftover in folder.glob(".*.partial"):
            leftover.unlink()

    def __contains__(self, key: int) -> bool:
        return bool(self.has([key])[0])

    def has(self, keys: Keys) -> np.ndarray:
        """Whether each key is stored."""
        return self._places(_as_array(keys)) != _ABSENT

    def add(self, rows: pa.Table) -> None:
        keys = _as_array(rows[self._key].to_numpy())
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        self._buffer(_rows_at(rows, firsts[~self.has(keys[firsts])]))

    def flush(self) -> None:
        if not self._pending:
            return
        index, rows, path, written = self._index, pa.concat_tables(self._pending), new_segment(self._folder), []
        with replacing(path) as scratch:
            pq.write_table(
                rows,
                scratch,
                row_group_size=max(len(rows) * _ROW_GROUP_BYTES // self._pending_bytes, 1),
                compression=self._compression,
                use_dictionary=False,
                write_statistics=False,
                metadata_collector=written,
            )
        index.add([(_File.of(path, written[0]), _as_array(self._pending_rows))])
        self._pending, self._pending_rows, self._pending_bytes = [], {}, 0

    def scan(self, keys: Keys, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The rows of these keys, a file at a time and in their stored order. Each table starts with the key."""
        names = [self._key, *columns] if columns is not None else self._schema.names
        return self._read(np.unique(self._known_places(keys)), names)

    def take(self, keys: Keys, columns: Sequence[str]) -> pa.Table:
        """One row for each key, in their order."""
        places, order = np.unique(self._known_places(keys), return_inverse=True)
        if not len(places):
            return self._schema.empty_table().select(columns)
        found = pa.concat_tables(self._read(places, columns)).columns
        for number in range(len(found)):  # One at a time, so that no more than one column is held twice.
            found[number] = found[number].combine_chunks()
            found[number] = found[number].take(order)
        return pa.table(found, names=list(columns))

    def each(self, keys: Keys, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Like `take`, for any number of keys: only some of the rows are in memory at a time."""
        sizes = [(file.uncompressed_bytes, file.group_rows.sum()) for file in self._index.files]
        sizes.append((self._pending_bytes, len(self._pending_rows)))
        row_bytes = np.array([size / max(rows, 1) for size, rows in sizes])
        parts = np.cumsum(row_bytes[self._known_places(keys := _as_array(keys)) >> _ROW_BITS]) // _BATCH_BYTES
        for batch in np.split(keys, np.flatnonzero(np.diff(parts)) + 1):
            for rows in self.take(batch, columns).to_batches(_PYTHON_ROWS):
                yield from rows.to_pylist()

    def prune(self, keep: Keys, exactly: bool = False) -> None:
        """Rewrites the files in which too many rows, or `exactly` any, are no longer needed, and joins small ones."""
        self.flush()
        files, places = self._index.files, np.unique(self._places(_as_array(keep)))
        places = places[places != _ABSENT]
        needed = np.bincount(places >> _ROW_BITS, minlength=len(files))
        stored = np.array([file.group_rows.sum() for file in files])
        is_small = np.array([file.uncompressed_bytes < _SMALL_FILE_BYTES for file in files], bool)
        is_stale = needed < (1 if exactly else 1 - _MAX_UNUSED_SHARE) * stored
        is_stale |= is_small & (is_small.sum() > _MAX_SMALL_FILES)
        if not is_stale.any():
            return
        for rows in self._read(places[is_stale[places >> _ROW_BITS]], self._schema.names):
            self._buffer(rows)
        self.flush()
        for number in np.flatnonzero(is_stale).tolist():
            files[number].path.unlink()
        self.drop_index()

    def drop_index(self) -> None:
        """It is read from the files again when it is next needed."""
        vars(self).pop("_index", None)

    @cached_property
    def _index(self) -> _Index:
        index, files = _Index(), []
        for path in sorted(self._folder.glob("*.parquet")):
            try:
                with pq.ParquetFile(path) as file:
                    files.append((_File.of(path, file.metadata), file.read([self._key])[0].to_numpy()))
            except pa.ArrowInvalid as error:
                raise UserError(f"{path} is damaged. Restore it, or delete it: its pages are fetched again.") from error
        index.add(files)
        return index

    def _buffer(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        first = len(self._pending_rows)
        self._pending_rows.update(zip(rows[self._key].to_pylist(), range(first, first + len(rows)), strict=True))
        self._pending.append(rows)
        self._pending_bytes += rows.get_total_buffer_size()
        if self._pending_bytes >= _FILE_BYTES:
            self.flush()

    def _places(self, keys: np.ndarray) -> np.ndarray:
        """A row that is not written yet has its place in the next file."""
        places = self._index.places(keys)
        if self._pending_rows and len(absent := np.flatnonzero(places == _ABSENT)):
            rows = np.array([self._pending_rows.get(key, _ABSENT) for key in keys[absent].tolist()])
            places[absent] = np.where(rows == _ABSENT, _ABSENT, (len(self._index.files) << _ROW_BITS) + rows)
        return places

    def _known_places(self, keys: Keys) -> np.ndarray:
        places = self._places(keys := _as_array(keys))
        if len(absent := keys[places == _ABSENT]):
            raise KeyError(int(absent[0]))
        return places

    def _read(self, places: np.ndarray, names: Sequence[str]) -> Iterator[pa.Table]:
        """`places` are in ascending order."""
        files, pending = list(self._index.files), list(self._pending)  # The caller may add rows meanwhile.
        for here in np.split(places, np.flatnonzero(np.diff(places >> _ROW_BITS)) + 1) if len(places) else ():
            number, rows = int(here[0]) >> _ROW_BITS, here & ((1 << _ROW_BITS) - 1)
            if number < len(files):
                found = files[number].read(rows, [self._key, *(name for name in names if name != self._key)])
            else:
                found = _rows_at(pa.concat_tables(pending).select(list(dict.fromkeys(names))), rows)
            for name in set(names) - set(found.column_names):  # An earlier parser's record lacks later fields.
                found = found.append_column(name, pa.nulls(len(found), self._schema.field(name).type))
            yield found.select(names)


def _as_array(keys: Keys) -> np.ndarray:
    return keys.astype(np.int64, copy=False) if isinstance(keys, np.ndarray) else np.fromiter(keys, np.int64)


def _rows_at(table: pa.Table, rows: np.ndarray) -> pa.Table:
    """`rows` are in ascending order. Unlike `take`, a filter does not join the table's chunks first."""
    if len(rows) == len(table):
        return table
    return table.filter(np.bincount(rows, minlength=len(table)) > 0)
