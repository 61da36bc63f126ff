"""A table of the report: its first rows as they are shown, and all that fit packed for searching and sorting."""

import base64
import json
import zlib
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from .exports.text_rows import NUMBERS
from .named_queries import Queries
from .querying import ask

_MAX_TEXT_CHARACTERS = 240
_MAX_URL_CHARACTERS = 2048
_SHARES = ("score", "vandalism_score", "relevance", "precision", "recall", "cohesion")
_TAGS = ("change", "state", "outcome", "verdict", "event", "decision", "status", "old_drop_reason", "new_drop_reason")
_DECIMALS = {"share": 2, "figure": 3}
_KINDS = {
    **dict.fromkeys(_SHARES, "share"),
    **dict.fromkeys(_TAGS, "tag"),
    **dict.fromkeys(("url", "final_url", "linked_from"), "url"),
    **dict.fromkeys(("reasons", "terms", "detail", "message"), "prose"),
    **dict.fromkeys(("run_id", "cluster_id", "http_status"), "id"),
    "host": "host",
    "formula": "code",
    "inserted_text": "inserted",
    "removed_text": "removed",
}


class Column(NamedTuple):
    position: int
    name: str
    kind: str


@dataclass(frozen=True)
class Listing:
    name: str
    sql: str
    names: list[str]
    columns: list[Column]
    """Those to show. A `title` and the `url` after it make one column, and an empty one is left out."""
    first_rows: list[list[Any]]
    packed: str
    """Rows as JSON, in zlib, in Base64."""
    packed_bytes: int
    packed_rows: int
    total_rows: int

    @property
    def first_records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.names, row, strict=True)) for row in self.first_rows]


def listing(queries: Queries, name: str, shown: int, max_bytes: int) -> Listing:
    connection = queries.connection
    connection.execute(f"CREATE OR REPLACE TEMP TABLE listed AS {queries.sql[name]}").fetchall()
    answer = ask(connection, "FROM listed")
    counts = ", ".join(f"count(nullif({column}::VARCHAR, ''))" for column, _ in answer.columns)
    ((total, *filled),) = connection.execute(f"SELECT count(*), {counts} FROM listed").fetchall()
    kinds = [_kind(name, kind) for name, (_, kind) in zip(answer.names, answer.columns, strict=True)]
    cells = [_cell(column, type_id, kind) for (column, type_id), kind in zip(answer.columns, kinds, strict=True)]
    first, pieces, size, taken, packer = [], [], 0, 0, zlib.compressobj(2)
    with closing(answer.batches([f"json_array({', '.join(cells)})::VARCHAR"])) as batches:
        for (row,) in chain.from_iterable(batches if total else ()):
            if taken < shown:
                first.append(json.loads(row))
            elif size >= max_bytes:
                break
            if piece := packer.compress(f"{',' if taken else ''}{row}".encode()):
                pieces.append(piece)
                size += len(piece)
            taken += 1
    packed = b"".join([*pieces, packer.flush()])
    columns = _shown_columns(answer.names, kinds, filled)
    text = base64.b64encode(packed).decode()
    return Listing(name, queries.sql[name], answer.names, columns, first, text, len(packed), taken, total)


def _kind(name: str, type_id: str) -> str:
    if name not in _KINDS and type_id == "double":
        return "figure"
    return _KINDS.get(name, "number" if type_id in NUMBERS else "time" if type_id.startswith("timestamp") else "text")


def _cell(column: str, type_id: str, kind: str) -> str:
    if kind in _DECIMALS:
        return f"round({column}, {_DECIMALS[kind]})"
    if kind == "time":
        return f"strftime({column}, '%Y-%m-%d %H:%M')"
    if type_id == "boolean":
        return f"if({column}, 'yes', NULL)"
    if type_id != "varchar":
        return column
    limit = _MAX_URL_CHARACTERS if kind in ("url", "code") else _MAX_TEXT_CHARACTERS * (3 if kind == "prose" else 1)
    return f"if(length({column}) > {limit}, left({column}, {limit}) || '…', {column})"


def _shown_columns(names: list[str], kinds: list[str], filled: list[int]) -> list[Column]:
    columns: list[Column] = []
    for position, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        if name == "url" and names[position - 1] == "title":
            columns.append(Column(position - 1, "page", "page"))
        elif name != "title" and filled[position]:
            columns.append(Column(position, name, kind))
    return columns
