"""A table of the report: its first rows as they are shown, and all that fit packed for searching and sorting."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .differences import from_the_first_difference
from .exports.text_rows import NUMBERS
from .named_queries import Queries
from .wording import DROP_NAMES, DROP_REASONS, OUTCOMES

_MAX_TEXT_CHARACTERS = 240
_MAX_CHARACTERS = {"url": 2048, "code": 2048, "prose": 720}
_BATCH_ROWS = 64
_SHARES = ("score", "vandalism_score", "relevance", "precision", "recall", "cohesion", "gain", "share_on_topic")
_TAGS = ("change", "state", "verdict", "event", "decision", "status")
_DECIMALS = {"share": 2, "figure": 3}
_KINDS = {
    **dict.fromkeys(_SHARES, "share"),
    **dict.fromkeys(_TAGS, "tag"),
    **dict.fromkeys(("url", "final_url", "linked_from"), "url"),
    **dict.fromkeys(
        ("reason", "reasons", "terms", "detail", "message", "description", "cause", "unseen_by_readers"), "prose"
    ),
    **dict.fromkeys(("run_id", "cluster_id", "http_status"), "id"),
    "host": "host",
    **dict.fromkeys(("name", "topic"), "name"),
    "formula": "code",
    "inserted_text": "inserted",
    "removed_text": "removed",
}
_WORDS: dict[str, Mapping[str, str]] = {
    "change": {"out_of_reach": "out of reach"},
    "cause": DROP_REASONS | OUTCOMES,
    "verdict": DROP_NAMES,
    "source": {"crawl": "a crawl", "warc": "an archive", "stored": "stored pages"},
}
_HEADINGS = {
    "url": "address",
    "final_url": "leads to",
    "run_id": "run",
    "cluster_id": "id",
    "delay_s": "delay in seconds",
    "other_name": "from or into",
    "roc_auc": "ROC-AUC",
    "pr_auc": "PR-AUC",
    "macro_f1": "macro F1",
    "f_measure": "F-measure",
}


class Column(NamedTuple):
    position: int
    name: str
    kind: str

    @property
    def heading(self) -> str:
        return _HEADINGS.get(self.name, self.name.replace("_", " "))

    @property
    def words(self) -> Mapping[str, str]:
        """What is shown in place of each code."""
        return _WORDS.get(self.name, {})


@dataclass(frozen=True)
class Listing:
    name: str
    sql: str
    names: list[str]
    columns: list[Column]
    """Those to show. A `title` and the `url` after it make one column, and an empty one is left out."""
    first_rows: list[tuple[Any, ...]]
    packed: str
    """Rows as JSON, in zlib, in Base64."""
    packed_bytes: int
    packed_rows: int
    total_rows: int

    @property
    def words(self) -> dict[int, Mapping[str, str]]:
        return {column.position: column.words for column in self.columns if column.words}

    @property
    def first_records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.names, row, strict=True)) for row in self.first_rows]


def listing(queries: Queries, name: str, shown: int, max_bytes: int) -> Listing:
    result = queries.connection.execute(queries.sql[name])
    names = [column[0] for column in result.description]
    kinds = [_kind(column[0], column[1].id) for column in result.description]
    first, filled, packed, taken, packer = [], set(), bytearray(), 0, zlib.compressobj(2)
    while (rows := result.fetchmany(_BATCH_ROWS)) and (not taken or len(packed) < max_bytes):
        values = list(zip(*rows, strict=True))
        if "removed" in kinds:  # A cell has room for only the start of a line.
            old, new = kinds.index("removed"), kinds.index("inserted")
            values[old], values[new] = zip(*map(from_the_first_difference, values[old], values[new]), strict=True)
        columns = list(map(_cells, values, kinds))
        filled |= {at for at, cells in enumerate(columns) if any(cell not in (None, "") for cell in cells)}
        batch = list(zip(*columns, strict=True))
        first = first or batch[:shown]
        text = json.dumps(batch, ensure_ascii=False, separators=(",", ":"))[1:-1]
        packed += packer.compress(f"{',' if taken else ''}{text}".encode())
        taken += len(batch)
    if rows:
        queries.connection.abort()
    total, packed = queries.count(name) if rows else taken, packed + packer.flush()
    text, columns = base64.b64encode(packed).decode(), _shown_columns(names, kinds, filled)
    return Listing(name, queries.sql[name], names, columns, first, text, len(packed), taken, total)


def _kind(name: str, type_id: str) -> str:
    if type_id.startswith("timestamp"):
        return "time"
    by_type = {"double": "figure", "boolean": "flag"}.get(type_id, "number" if type_id in NUMBERS else "text")
    return _KINDS.get(name, by_type)


def _cells(values: Sequence[Any], kind: str) -> Sequence[Any]:
    if kind in _DECIMALS:
        return [value and round(value, _DECIMALS[kind]) for value in values]
    if kind == "time":
        return [value and f"{value:%Y-%m-%d %H:%M}" for value in values]
    if kind == "flag":
        return ["yes" if value else None for value in values]
    limit = _MAX_CHARACTERS.get(kind, _MAX_TEXT_CHARACTERS)
    return [value[:limit] + "…" if isinstance(value, str) and len(value) > limit else value for value in values]


def _shown_columns(names: list[str], kinds: list[str], filled: set[int]) -> list[Column]:
    columns: list[Column] = []
    for position, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        if name == "url" and names[position - 1] == "title":
            columns.append(Column(position - 1, "page", "page"))
        elif name != "title" and position in filled:
            columns.append(Column(position, name, kind))
    return columns
