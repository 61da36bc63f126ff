"""Opening the published results. Kept apart from writing so that `sql` starts at once."""

import os
import shutil
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import duckdb

from .errors import UserError
from .project import ProjectFolder
from .sql_text import literal

OFFLINE = {"autoinstall_known_extensions": False}
_THREAD_GB = 0.5  # What a thread needs when its rows hold whole texts.
_ABANDONED_AFTER_S = 24 * 3600


def open_results(
    project: ProjectFolder, memory_gb: float | None = None, name: str = "results_file"
) -> duckdb.DuckDBPyConnection:
    """A snapshot: it stays whole and the same while later runs publish.

    What does not fit in `memory_gb`, or else in DuckDB's default limit, spills to disk.
    """
    project.restore_link()
    if not project.results.exists() and not project.edits.exists():
        raise UserError(f"{project.folder} has no results yet. Start with `crawl-classify run`, or give --project.")
    # Attached, since DuckDB refuses to open a file twice in one process with different settings.
    spill = _spill_folder(project)
    connection = duckdb.connect(config={**OFFLINE, "temp_directory": str(spill)})
    weakref.finalize(connection, shutil.rmtree, spill, ignore_errors=True)
    connection.execute("SET enable_progress_bar = false")
    if memory_gb:
        _limit(connection, memory_gb)
    if project.results.exists():
        _attach(connection, project, name)
    if project.edits.exists():
        from .edits_view import show_recent_edits

        show_recent_edits(connection, project)
    return connection


def _spill_folder(project: ProjectFolder) -> Path:
    """In the project if that can be written, since the system's temporary folder is often in memory."""
    # DuckDB takes a ? in a path for the start of a URL's query.
    if not os.access(project.state, os.W_OK) or "?" in str(project.state):
        return Path(tempfile.mkdtemp(prefix="crawl-classify-"))
    for left in project.state.glob("spill-*"):  # By a reader that was killed.
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_AFTER_S:
                shutil.rmtree(left)
    return project.state / f"spill-{uuid4().hex}"  # DuckDB makes it when it first spills.


def _limit(connection: duckdb.DuckDBPyConnection, memory_gb: float) -> None:
    ((cores,),) = connection.execute("SELECT current_setting('threads')").fetchall()
    threads = min(cores, max(int(memory_gb / _THREAD_GB), 1))
    connection.execute(f"SET memory_limit = '{memory_gb:f}GB'; SET threads = {threads}")


def _attach(connection: duckdb.DuckDBPyConnection, project: ProjectFolder, name: str) -> None:
    try:
        connection.execute(f"ATTACH {literal(project.results.resolve())} AS {name} (READ_ONLY); USE {name}")
    except duckdb.Error as error:
        raise UserError(f"Cannot open {project.results}: {error}") from error
