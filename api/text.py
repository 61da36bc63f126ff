"""Results as text, in the form that the commands print."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..store.project import ProjectFolder
from .arguments import AnyPath


def explanation_paragraphs(facts: dict[str, Any]) -> Sequence[tuple[str, list[str]]]:
    """Turns the result of `Project.explain` into sentences: pairs of a heading and its lines."""
    from ..report.explain import paragraphs

    return paragraphs(facts)


def table_text(columns: Sequence[str], rows: Sequence[dict[str, Any]], width: int | None = None) -> str:
    """Rows as the table that `sql` prints. Cells are cut to fit `width`, if there is one."""
    import duckdb
    import pyarrow as pa

    from ..report.exports.text_table import table_lines
    from ..report.querying import QueryResult

    with duckdb.connect() as connection:
        connection.register("given", pa.table({name: [row[name] for row in rows] for name in columns}))
        return "\n".join(table_lines(QueryResult(connection, connection.sql("FROM given")), width, None))


def write_csv(rows: Iterable[Sequence[object]], output: AnyPath | None = None, project: AnyPath = ".") -> None:
    """Writes rows to a .csv file or to standard output. Formulas and control characters in the cells are escaped.

    It never writes over one of the project's own files.
    """
    from ..report.exports import plain_csv

    plain_csv.write_csv(ProjectFolder(Path(project)), rows, Path(output) if output else None)
