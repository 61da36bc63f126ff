"""Stored pages: folders of Parquet files that are written once and never edited, so that no crash can damage them."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .errors import UserError
from .files import replacing
from .memory import release_memory

_STRINGS = pa.list_(pa.string())
BODIES = pa.schema([("body_id", pa.int64()), ("zstd", pa.large_binary()), ("size", pa.int32())])
RECORDS = pa.schema(
    [
        ("record_id", pa.int64()),  # of the body, its encoding, the parser's version and the ignored selectors
        ("title", pa.large_string()),
        ("description", pa.large_string()),  # meta description and keywords
        ("text", pa.large_string()),  # what a visitor sees, one block a line; see features/documents/record_limits.py
        ("block_kinds", pa.large_binary()),  # a byte a line: the bits of features/documents/block_kinds.py
        ("block_hashes", pa.large_binary()),  # a little-endian uint32 a line
        ("block_scores", pa.large_binary()),  # a byte a line, which marks the main text: documents/block_scores.py
        ("block_shapes", pa.large_binary()),  # with `spans`, the structure for Markdown: documents/block_shapes.py
        ("spans", pa.large_binary()),
        ("headings", pa.large_string()),  # one a line
        ("emphasis", pa.large_string()),
        ("anchor_text", pa.large_string()),  # of the page's own visible links
        ("alt_text", pa.large_string()),
        ("hidden_text", pa.large_string()),  # one hidden element a line
        ("cloaked_text", pa.large_string()),  # those of them that are off the screen, tiny or in the page's colour
        ("class_names", pa.large_string()),  # and ids as id_*
        ("tag_counts", pa.large_string()),  # such as "div:30 a:12"
        ("schema_types", _STRINGS),  # schema.org types, og:type as og_*, the generator as generator_*
        ("scripts", _STRINGS),  # addresses as written
        ("inline_scripts", _STRINGS),  # the start of each, then the addresses that the rest names, one a line
        ("frames", _STRINGS),  # addresses of iframe, frame, embed and object elements, as written
        ("handlers", _STRINGS),  # the code of on… attributes and javascript: links, shortened like inline_scripts
        ("form_actions", _STRINGS),  # as written
        ("tracking_ids", _STRINGS),
        ("redirects_to", pa.string()),  # by a meta refresh or a script, as written
        ("language", pa.string()),
        ("quality", pa.string()),
        ("script_hint", pa.int8()),  # the bits of `ScriptHint` in features/documents/scripting.py
        ("noindex", pa.bool_()),
        ("html_characters", pa.int32()),
        ("compressed_text_bytes", pa.int32()),  # of `text`, by zlib
        ("author", pa.string()),
        ("published_on", pa.date32()),
        ("canonical_href", pa.string()),  # it may be relative to the page's address
        ("licence", pa.string()),  # a name, or an address that may be relative too
        ("noai", pa.bool_()),
        ("tdm_reservation", pa.bool_()),  # NULL if the page does not say
        ("feed_hrefs", _STRINGS),  # these and the next may be relative too
        ("next_href", pa.string()),  # by rel=next
    ]
)
LINKS = pa.schema(
    [
        ("links_id", pa.int64()),
        ("targets", _STRINGS),  # normalised, each once
        ("anchors", _STRINGS),
        ("nofollow", pa.list_(pa.bool_())),
        ("hidden", pa.list_(pa.bool_())),
        ("cited", pa.large_string()),  # where each link of the main text leads, one a line
    ]
)
VECTORS = pa.schema([("vector_id", pa.int64()), ("vector", pa.large_binary())])  # keyed by encoder and text; float32

_PENDING = ""
_FILE_BYTES = 32 << 20
_SMALL_FILE_BYTES = 1 << 20
_MAX_SMALL_FILES = 16
_MAX_UNUSED_SHARE = 0.2


def new_segment(folder: Path) -> Path:
    """Names sort in the order of writing."""
    return folder / f"{time.time_ns()}.parquet"


class KeyedTable:
    """Rows keyed by their first column, each stored once."""

    def __init__(self, folder: Path, schema: pa.Schema, compression: str = "zstd") -> None:
        self._folder, self._schema, self._compression = folder, schema, compression
        self._key: str = schema.names[0]
        self._pending: list[pa.Table] = []
        self._pending_bytes = 0
        self._files: dict[int, str] = {}
        for leftover in folder.glob(".*.partial"):
            leftover.unlink()
        for path in sorted(folder.glob("*.parquet")):
            try:
                keys = pq.ParquetFile(path).read([self._key])[0].to_pylist()
            except pa.ArrowInvalid as error:
                raise UserError(f"{path} is damaged. Restore it, or delete it: its pages are fetched again.") from error
            self._files.update(dict.fromkeys(keys, path.name))

    def __contains__(self, key: int) -> bool:
        return key in self._files

    def add(self, rows: pa.Table) -> None:
        new = {key: row for row, key in enumerate(rows[self._key].to_pylist()) if key not in self._files}
        if new:
            self._files.update(dict.fromkeys(new, _PENDING))
            self._buffer(rows if len(new) == len(rows) else rows.take(list(new.values())))

    def flush(self) -> None:
        if not self._pending:
            return
        rows, path = pa.concat_tables(self._pending), new_segment(self._folder)
        with replacing(path) as scratch:
            pq.write_table(rows, scratch, compression=self._compression, use_dictionary=False, write_statistics=False)
        self._files.update(dict.fromkeys(rows[self._key].to_pylist(), path.name))
        self._pending, self._pending_bytes = [], 0

    def scan(self, keys: Iterable[int], columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The rows of these keys, a file at a time and in no order. Each table starts with the key."""
        names = [self._key, *columns] if columns is not None else self._schema.names
        for file, here in self._by_file(keys).items():
            rows = pq.ParquetFile(self._folder / file).read(names) if file else pa.concat_tables(self._pending)
            for name in set(names) - set(rows.column_names):  # An earlier parser's record lacks later fields.
                rows = rows.append_column(name, pa.nulls(len(rows), self._schema.field(name).type))
            rows = rows.select(names)
            yield rows if len(here) == len(rows) else rows.filter(np.isin(rows[self._key].to_numpy(), here))

    def take(self, keys: Sequence[int], columns: Sequence[str]) -> pa.Table:
        """One row for each key, in their order."""
        if not len(keys):
            return self._schema.empty_table().select(columns)
        rows = pa.concat_tables(self.scan(keys, columns)).combine_chunks()
        stored = rows[self._key].to_numpy().copy()
        order = np.argsort(stored)
        is_large = rows.nbytes > _FILE_BYTES
        if is_large:
            release_memory()
        rows = rows.select(columns).take(order[np.searchsorted(stored, keys, sorter=order)])
        if is_large:
            release_memory()
        return rows

    def prune(self, keep: Collection[int], exactly: bool = False) -> None:
        """Rewrites the files in which too many rows, or `exactly` any, are no longer needed, and joins small ones."""
        self.flush()
        live, paths = self._by_file(filter(self._files.__contains__, keep)), sorted(self._folder.glob("*.parquet"))
        small = {path for path in paths if path.stat().st_size < _SMALL_FILE_BYTES}
        stale = {
            path.name
            for path in paths
            if len(live[path.name]) < (1 if exactly else 1 - _MAX_UNUSED_SHARE) * pq.read_metadata(path).num_rows
            or (path in small and len(small) > _MAX_SMALL_FILES)
        }
        for rows in self.scan(key for file in sorted(stale) for key in live[file]):
            self._buffer(rows)
        self.flush()
        for file in stale:
            (self._folder / file).unlink()
        if stale:
            self._files = {key: file for key, file in self._files.items() if file not in stale}

    def _buffer(self, rows: pa.Table) -> None:
        self._pending.append(rows)
        self._pending_bytes += rows.get_total_buffer_size()
        if self._pending_bytes >= _FILE_BYTES:
            self.flush()

    def _by_file(self, keys: Iterable[int]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = defaultdict(list)
        for key in set(keys):
            found[self._files[key]].append(key)
        return found


class PageStore:
    def __init__(self, folder: Path) -> None:
        self.bodies = KeyedTable(folder / "bodies", BODIES, compression="none")
        self.records = KeyedTable(folder / "records", RECORDS)
        self.links = KeyedTable(folder / "links", LINKS)
        self.vectors = KeyedTable(folder / "vectors", VECTORS, compression="none")

    def add(self, bodies: pa.Table, records: pa.Table, links: pa.Table) -> None:
        for table, rows in ((self.bodies, bodies), (self.records, records), (self.links, links)):
            table.add(rows)

    def flush(self) -> None:
        for table in (self.bodies, self.records, self.links):
            table.flush()


def pack(body: bytes) -> bytes:
    return pa.compress(body, "zstd", asbytes=True)


def unpack(zstd: bytes, size: int) -> bytes:
    return pa.decompress(zstd, size, "zstd", asbytes=True)
