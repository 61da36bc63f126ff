"""Stored pages: folders of Parquet files that are written once and never edited, so that no crash can damage them."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from .columns import BATCH_ROWS
from .ids import links_id
from .keyed_table import KeyedTable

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


class PageStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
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


def links_ids(urls: pa.ChunkedArray, record_ids: np.ndarray) -> np.ndarray:
    """`links_id` of many pages."""
    each_url = (url for first in range(0, len(urls), BATCH_ROWS) for url in urls.slice(first, BATCH_ROWS).to_pylist())
    return np.fromiter(map(links_id, each_url, record_ids.data), np.int64, len(urls))


def pack(body: bytes) -> bytes:
    return pa.compress(body, "zstd", asbytes=True)


def unpack(zstd: bytes, size: int) -> bytes:
    return pa.decompress(zstd, size, "zstd", asbytes=True)
