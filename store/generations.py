"""Publishing. Each run builds a database file of its own; swapping one symbolic link commits it."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from .database import Database
from .errors import UserError
from .files import sync
from .model_store import code_version
from .project import ProjectFolder
from .queries import SQL
from .reading import OFFLINE
from .sql_text import literal

MIGRATIONS = Path(__file__).parent / "migrations"
"""`N.sql` turns a database of format N - 1 into one of format N."""
FORMAT_VERSION = 2
UPDATED_IN_PLACE = (
    "texts",
    "past_texts",
    "urls",
    "links",
    "link_counts",
    "link_redirects",
    "anchor_keys",
    "page_topics",
    "search_pages",
    "search_segments",
    "search_postings",
    "search_function_words",
    "search_endings",
)
"""Large tables that a run can also fill from empty. It copies the last file, and keeps their rows."""
_MAX_UNUSED_SHARE = 0.5  # A file never shrinks, so one with more free space than this is not copied.
_TRIAL = "-trial.duckdb"
_READABLE_BY = "v1.0.0"
_ROW_GROUP_ROWS = 8192  # A row group stays in memory until it is full, and a row may hold a page's whole text.


def published(project: ProjectFolder, or_trial: bool) -> Path | None:
    """The generation that the link names; if that is an unwanted trial's, or someone removed the link, the newest."""
    linked = project.generations / project.results.resolve().name
    if project.results.is_symlink() and linked.is_file() and (or_trial or not linked.name.endswith(_TRIAL)):
        return linked
    if nights := _non_trial_generations(project):
        return nights[-1]
    return project.results if project.results.is_file() else None


def read_last_night(project: ProjectFolder, query: str) -> list[tuple[Any, ...]]:
    """Rows of the last results that were no trial's; none if there are no such results."""
    if (path := published(project, or_trial=False)) is None:
        return []
    with duckdb.connect(config=dict(OFFLINE)) as connection:
        return connection.execute(f"ATTACH {literal(path)} AS night (READ_ONLY); USE night; {query}").fetchall()


def last_trial_id(project: ProjectFolder) -> int:
    return max((int(path.name.removesuffix(_TRIAL)) for path in project.generations.glob(f"*{_TRIAL}")), default=0)


@contextmanager
def building(project: ProjectFolder, on_trial: bool = False, memory_gb: float = 1.0) -> Iterator[Database]:
    """A database of today's format. Unless it is published, nothing is left of it.

    A trial is a side branch: `previous` is the last run that was none, unless this run goes on with the trial.
    """
    build_folder = _new_build_folder(project)
    connection = duckdb.connect(config={**OFFLINE, "temp_directory": str(build_folder / "spill")})
    try:
        # Nothing here is kept after a crash, so a write-ahead log would be wasted.
        connection.execute(
            "SET TimeZone = 'UTC'; SET checkpoint_threshold = '100GB'; SET enable_progress_bar = false;"
            "SET write_buffer_row_group_count = 1; SET allocator_flush_threshold = '16MB';"
            f"SET memory_limit = '{memory_gb:f}GB';"
        )
        database, last = Database(connection), published(project, on_trial)
        _attach_previous(database, last)
        _start(database, build_folder / "next.duckdb", last if _can_be_updated(database) else None)
        yield database
    finally:
        connection.close()
        shutil.rmtree(build_folder, ignore_errors=True)


def start_empty(database: Database, keep: Sequence[str]) -> None:
    """Begins tonight's file again, with nothing of the last one but these tables' rows. Commits what came before."""
    path = _path_of_tonight(database)
    database.connection.execute("COMMIT; USE memory; DETACH tonight")
    path.unlink()
    _start(database, path, None)
    database.carry_over(*keep)
    database.connection.begin()


@contextmanager
def custom_schema(database: Database) -> Iterator[Callable[[], duckdb.DuckDBPyConnection]]:
    """Makes connections that read tonight's results and can write only to `custom`, which then joins the results."""
    connection, path = database.connection, _path_of_tonight(database)
    connection.execute(
        f"CHECKPOINT tonight; USE memory; DETACH tonight; ATTACH {literal(path)} AS tonight (READ_ONLY);"
        "ATTACH ':memory:' AS scratch; CREATE SCHEMA scratch.custom"
    )

    def connect() -> duckdb.DuckDBPyConnection:
        cursor = connection.cursor()
        cursor.execute("SET TimeZone = 'UTC'; SET search_path = 'scratch.custom,tonight.main,tonight.internal'")
        return cursor

    try:
        yield connect
    finally:  # After a failure, the results can still be published without `custom`.
        connection.execute("DETACH DATABASE IF EXISTS tonight")
        _attach_tonight(connection, path)
        connection.execute("USE tonight")
    with database.transaction():
        connection.execute("COPY FROM DATABASE scratch TO tonight")
    connection.execute("DETACH scratch")


def publish(project: ProjectFolder, database: Database, run_id: int, trial: bool) -> None:
    path = _path_of_tonight(database)
    database.connection.execute("CHECKPOINT tonight; USE memory; DETACH tonight; DETACH previous")
    built = Path(shutil.move(path, project.state / "building" / "next.duckdb"))
    built.chmod(built.stat().st_mode & 0o444)
    sync(built)
    project.generations.mkdir(exist_ok=True)
    generation = built.replace(project.generations / f"{run_id:08}{_TRIAL if trial else '.duckdb'}")
    sync(project.generations)
    link = built.with_name("link")
    link.symlink_to(generation.relative_to(project.folder))
    link.replace(project.results)
    sync(project.folder)
    for earlier_trial in set(project.generations.glob(f"*{_TRIAL}")) - {generation}:
        earlier_trial.unlink()


def prune_generations(project: ProjectFolder, keep: int) -> None:
    """A reader that holds a removed file open keeps reading it."""
    for old in _non_trial_generations(project)[:-keep]:
        old.unlink()


def _new_build_folder(project: ProjectFolder) -> Path:
    """Inside the project, unless DuckDB cannot write there: it takes a ? in a path for the start of a URL's query."""
    if "\\" in str(project.folder):
        raise UserError(f"{project.folder} has a backslash in its path, which DuckDB cannot open. Rename that folder.")
    own = project.state / "building"
    shutil.rmtree(own, ignore_errors=True)
    own.mkdir(parents=True)
    return Path(tempfile.mkdtemp(prefix="crawl-classify-")) if "?" in str(own.resolve()) else own


def _non_trial_generations(project: ProjectFolder) -> list[Path]:
    return sorted(project.generations.glob("*[0-9].duckdb"))


def _attach_previous(database: Database, path: Path | None) -> None:
    connection = database.connection
    if path is None:
        connection.execute("ATTACH ':memory:' AS previous; USE previous")
        database.create_schema(views=False)
        return
    try:
        connection.execute(f"ATTACH {literal(path)} AS previous (READ_ONLY)")
        version = database.rows("FROM previous.internal.format")[0]["version"]
    except duckdb.Error as error:
        raise UserError(
            f"{path} is damaged or is not crawl-classify's ({error}). Restore it from a backup, or move it away."
        ) from error
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, and this version reads up to {FORMAT_VERSION}. Upgrade it.")
    if version < FORMAT_VERSION:
        database.copy_previous()
        connection.execute("USE previous")
        for step in range(version + 1, FORMAT_VERSION + 1):
            connection.execute((MIGRATIONS / f"{step}.sql").read_text())


def _can_be_updated(database: Database) -> bool:
    is_from_this_code = database.rows("FROM previous.internal.format") == [_format()]
    return is_from_this_code and database.column(SQL["last_unused_share"])[0] <= _MAX_UNUSED_SHARE


def _start(database: Database, path: Path, last: Path | None) -> None:
    database.has_last_rows = last is not None
    if last:
        shutil.copyfile(last, path)
    _attach_tonight(database.connection, path)
    database.connection.execute("USE tonight")
    if last:
        database.clear_all_but(UPDATED_IN_PLACE)
    else:
        database.create_schema()
    database.write("format", [_format()])


def _format() -> dict[str, object]:
    return {"version": FORMAT_VERSION, "code": code_version()}


def _path_of_tonight(database: Database) -> Path:
    return Path(*database.column("SELECT path FROM duckdb_databases() WHERE database_name = 'tonight'"))


def _attach_tonight(connection: duckdb.DuckDBPyConnection, path: Path | str) -> None:
    connection.execute(
        f"ATTACH {literal(path)} AS tonight "
        f"(STORAGE_VERSION '{_READABLE_BY}', RECOVERY_MODE no_wal_writes, ROW_GROUP_SIZE {_ROW_GROUP_ROWS})"
    )
