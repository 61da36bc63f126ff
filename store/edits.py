"""The edits' own store. It is SQLite, which a watcher, a nightly run and any number of readers can share."""

import sqlite3
import time
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from .errors import UserError
from .project import ProjectFolder

FORMAT_VERSION = 1
MAX_SEEN_REVISIONS = 20_000
_BUSY_S = 60
_ROWS_AT_ONCE = 60  # Before version 3.32, SQLite allows 999 parameters in a statement.

VERDICTS = pa.schema(
    {
        "position": pa.int64(),
        "wiki": pa.string(),
        "edit_id": pa.string(),
        "title": pa.string(),
        "editor": pa.string(),
        "anonymous": pa.bool_(),
        "comment": pa.string(),
        "timestamp": pa.timestamp("us", "UTC"),
        "diff_url": pa.string(),
        "reverted": pa.bool_(),
        "score": pa.float64(),
        "decision": pa.string(),
        "reasons": pa.string(),
        "inserted_text": pa.string(),
        "removed_text": pa.string(),
        "watched": pa.bool_(),
    }
)
_SCORED = VERDICTS.names[2:-1]
_CONTENTS = (
    "old_size",
    "old_characters",
    "new_characters",
    "restores",
    "record",
    "in_revision",
    "old_text",
    "new_text",
)
_PACKED = ("record", "in_revision")


class SeenRevision(NamedTuple):
    """A revision that a watcher has seen lately. The table `trail` holds them."""

    title: str
    edit_id: str
    editor: str | None
    time_s: float
    digest: str | None


def store_path(project: ProjectFolder) -> Path:
    return project.edits / "edits.sqlite"


@contextmanager
def open_store(project: ProjectFolder) -> Iterator["EditStore"]:
    path = store_path(project)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make {path.parent}: {error.strerror}. Name another folder with --project.") from error
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_S, isolation_level=None)) as connection:
            _prepare(connection, path)
            yield EditStore(connection)
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise
        raise UserError(f"Cannot use the store of edits, {path}: {error}.") from error


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, and this version reads up to {FORMAT_VERSION}. Upgrade it.")
    if version == 0:
        schema = Path(__file__).with_suffix(".sql").read_text()
        connection.execute("PRAGMA page_size = 32768")  # Rows with texts are large.
        connection.executescript(
            f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
        )
    # A power cut may lose the last transactions, but whole, so that a watcher simply fetches them again.
    connection.execute("PRAGMA synchronous = NORMAL")


class EditStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def append(self, wiki: str, scored: pa.Table, watched: bool = False) -> None:
        """Adds the edits that are new or whose verdict differs. Call it in a transaction."""
        rows = list(zip(*(_cells(scored[name]) for name in _SCORED), strict=True))
        contents = zip(*(_cells(scored[name]) for name in _CONTENTS), strict=True)
        stored = {row[0]: row for row in self._latest(wiki, [row[0] for row in rows], _SCORED)}
        first = self._next_position()
        self._write(
            "INSERT INTO edits",
            ((first + n, wiki, *row, watched) for n, row in enumerate(rows) if stored.get(row[0]) != row),
        )
        self._write(
            "REPLACE INTO contents",
            ((wiki, row[0], first, *cells) for row, cells in zip(rows, contents, strict=True)),
        )

    def mark_reverted(self, wiki: str, edit_ids: Collection[str]) -> None:
        columns = ", ".join("true" if name == "reverted" else name for name in VERDICTS.names[1:])
        self._db.executemany(
            f"INSERT INTO edits SELECT ?, {columns} FROM latest WHERE edit_id = ? AND wiki = ? AND reverted IS NOT 1",
            ((position, edit_id, wiki) for position, edit_id in enumerate(edit_ids, self._next_position())),
        )

    def unseen(self, wiki: str, edit_ids: list[str]) -> set[str]:
        return set(edit_ids) - {row[0] for row in self._latest(wiki, edit_ids, ["edit_id"])}

    def verdicts(self, after: int = 0) -> pa.Table:
        """The edits whose latest row lies past a position."""
        cursor = self._db.execute("SELECT * FROM latest WHERE position > ? ORDER BY position", (after,))
        parts = [VERDICTS.empty_table()]
        while rows := cursor.fetchmany(20_000):
            parts.append(
                pa.table([pa.array(cells) for cells in zip(*rows, strict=True)], VERDICTS.names).cast(VERDICTS)
            )
        return pa.concat_tables(parts)

    def with_contents(self, edit_ids: Iterable[str]) -> Iterator[dict[str, Any]]:
        """The edits of any wiki that have these ids and can still be learned from."""
        names = ["wiki", "edit_id", "title", "editor", "anonymous", "comment", *_CONTENTS]
        query = f"SELECT {', '.join(names)} FROM latest JOIN contents USING (edit_id, wiki) WHERE edit_id = ?"
        for edit_id in edit_ids:
            for cells in self._db.execute(query + " ORDER BY wiki", (edit_id,)).fetchall():
                row = dict(zip(names, cells, strict=True))
                row |= {name: row[name] and array("f", row[name]).tolist() for name in _PACKED}
                yield row | {name: bool(row[name]) for name in ("anonymous", "restores") if row[name] is not None}

    def prune_contents(self, age: timedelta, keep_ids: Collection[str]) -> None:
        limit = time.time_ns() // 1000 - age // timedelta(microseconds=1)
        old = self._db.execute("SELECT rowid, edit_id FROM contents WHERE position < ?", (limit,)).fetchall()
        with self.transaction():
            unwanted = ((rowid,) for rowid, edit_id in old if edit_id not in keep_ids)
            self._db.executemany("DELETE FROM contents WHERE rowid = ?", unwanted)

    def erase(self, is_forgotten: Callable[[str], bool]) -> None:
        """Removes all that is stored of the wikis whose name passes the test, from the file's free pages too."""
        names = self._db.execute("SELECT wiki FROM edits UNION SELECT wiki FROM cursors").fetchall()
        if wikis := [(name,) for (name,) in names if is_forgotten(name)]:
            with self.transaction():
                for table in ("edits", "contents", "trail", "cursors", "outbox"):
                    self._db.executemany(f"DELETE FROM {table} WHERE wiki = ?", wikis)
            self._db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def cursor(self, wiki: str) -> datetime | None:
        row = self._db.execute("SELECT resume_at FROM cursors WHERE wiki = ?", (wiki,)).fetchone()
        return datetime.fromisoformat(row[0]) if row else None

    def set_cursor(self, wiki: str, resume_at: datetime) -> None:
        self._db.execute("REPLACE INTO cursors VALUES (?, ?)", (wiki, resume_at.isoformat()))

    def seen_revisions(self, wiki: str) -> list[SeenRevision]:
        query = f"SELECT {', '.join(SeenRevision._fields)} FROM trail WHERE wiki = ? ORDER BY rowid"
        return [SeenRevision(*row) for row in self._db.execute(query, (wiki,))]

    def add_seen_revisions(self, wiki: str, seen_revisions: Iterable[SeenRevision]) -> None:
        self._db.executemany("INSERT INTO trail VALUES (?, ?, ?, ?, ?, ?)", ((wiki, *seen) for seen in seen_revisions))
        oldest = "SELECT rowid FROM trail WHERE wiki = ?1 ORDER BY rowid DESC LIMIT 1 OFFSET ?2"
        self._db.execute(f"DELETE FROM trail WHERE wiki = ?1 AND rowid <= ({oldest})", (wiki, MAX_SEEN_REVISIONS))

    def queue_announcements(self, wiki: str, channel: str, edit_ids: Iterable[str]) -> None:
        self._db.executemany("REPLACE INTO outbox VALUES (?, ?, ?)", ((wiki, channel, edit) for edit in edit_ids))

    def unannounced(self, wiki: str, channel: str) -> list[dict[str, Any]]:
        query = "SELECT latest.* FROM outbox JOIN latest USING (edit_id, wiki) WHERE wiki = ? AND channel = ?"
        rows = self._db.execute(query + " ORDER BY outbox.rowid", (wiki, channel))
        return [dict(zip(VERDICTS.names, row, strict=True)) for row in rows]

    def mark_announced(self, wiki: str, channel: str, edit_id: str) -> None:
        self._db.execute("DELETE FROM outbox WHERE (wiki, channel, edit_id) = (?, ?, ?)", (wiki, channel, edit_id))

    def _write(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        """Many rows in each statement. `executemany` would wait for the interpreter's lock after every row."""
        remaining = iter(rows)
        while some := list(islice(remaining, _ROWS_AT_ONCE)):
            values = ", ".join([f"({_marks(some[0])})"] * len(some))
            self._db.execute(f"{statement} VALUES {values}", list(chain.from_iterable(some)))

    def _latest(self, wiki: str, edit_ids: list[str], columns: list[str]) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(edit_ids), _ROWS_AT_ONCE):
            some = edit_ids[start : start + _ROWS_AT_ONCE]
            query = f"SELECT {', '.join(columns)} FROM latest WHERE wiki = ? AND edit_id IN ({_marks(some)})"
            yield from self._db.execute(query, (wiki, *some))

    def _next_position(self) -> int:
        """Microseconds since 1970, so that positions still rise after someone has removed the store."""
        (last,) = self._db.execute("SELECT coalesce(max(position), 0) FROM edits").fetchone()
        return max(last + 1, time.time_ns() // 1000)


def _marks(values: Collection[Any]) -> str:
    return ", ".join("?" * len(values))


def _cells(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_list(column.type):
        return [values and array("f", values).tobytes() for values in column.to_pylist()]
    return (column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column).to_pylist()
