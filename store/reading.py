"""Opening the published results. Kept apart from writing so that `sql` starts at once."""

import duckdb

from .errors import UserError
from .project import ProjectFolder
from .sql_text import literal

OFFLINE = {"autoinstall_known_extensions": False}


def open_results(project: ProjectFolder, name: str = "results_file") -> duckdb.DuckDBPyConnection:
    """A snapshot: it stays whole and the same while later runs publish."""
    project.restore_link()
    if not project.results.exists() and not project.edits.exists():
        raise UserError(f"{project.folder} has no results yet. Start with `crawl-classify run`, or give --project.")
    # Attached, since DuckDB refuses to open a file twice in one process with different settings.
    connection = duckdb.connect(config=dict(OFFLINE))
    if project.results.exists():
        _attach(connection, project, name)
    if project.edits.exists():
        from .edits_view import show_recent_edits

        show_recent_edits(connection, project)
    return connection


def _attach(connection: duckdb.DuckDBPyConnection, project: ProjectFolder, name: str) -> None:
    try:
        connection.execute(f"ATTACH {literal(project.results.resolve())} AS {name} (READ_ONLY); USE {name}")
    except duckdb.Error as error:
        raise UserError(f"Cannot open {project.results}: {error}") from error
