"""Queries on the results of one run."""

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from ..store.project import ProjectFolder
from .arguments import AnyPath, check_choice

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

Parameters = Sequence[Any] | Mapping[str, Any] | None


class Snapshot:
    """The results as they were when `Project.snapshot` was called. Later runs do not change it.

    It is read-only. Use it from one thread at a time. It closes at the end of a `with` block, or else when nothing
    refers to it or to its relations.
    """

    def __init__(self, folder: ProjectFolder) -> None:
        from ..store.reading import open_results

        self._folder, self._connection = folder, open_results(folder)

    def sql(self, query: str, parameters: Parameters = None) -> "DuckDBPyRelation":
        """The rows of a query. `parameters` is a list for `?`, or a dictionary for `$name`.

        Statements before the last one may create temporary tables, macros and variables.
        """
        from ..report.querying import query_errors, run_query

        with query_errors():
            return run_query(self._connection, query, parameters).relation

    def write(self, query: str, output: AnyPath, *, raw: bool = False) -> list[str]:
        """Writes the rows of a query to a file, in the format that its ending names, as `sql --output` does.

        Returns warnings about values that the format could not hold. With `raw`, formulas in CSV are not escaped.
        """
        from ..report.exports.files import ending_of
        from ..report.exports.query_files import ENDINGS, write_table
        from ..report.querying import query_errors, run_query

        ending_of(Path(output), ENDINGS)  # Before any slow statement runs.
        with query_errors():
            return write_table(self._folder, run_query(self._connection, query), Path(output), raw)

    def text(
        self,
        query: str,
        format: Literal["table", "csv", "json", "jsonl"] = "table",
        *,
        width: int | None = None,
        max_rows: int | None = None,
        raw: bool = False,
    ) -> Generator[str]:
        """Yields the text that `sql` prints, piece by piece. `width` and `max_rows` limit only the table."""
        from ..report.exports import text_rows
        from ..report.querying import query_errors, run_query

        check_choice("format", format, ("table", "csv", "json", "jsonl"))
        with query_errors():
            result = run_query(self._connection, query)
            if format == "table":
                from ..report.exports.text_table import table_lines

                yield from (f"{line}\n" for line in table_lines(result, width, max_rows))
            elif format == "csv":
                yield from text_rows.csv_text(result, for_spreadsheets=not raw)
            else:
                yield from text_rows.json_array(result) if format == "json" else text_rows.json_lines(result)

    def explain(self, url: str) -> dict[str, Any]:
        """All that is known about a page or a host, or why it is missing. `explain --json` prints the same."""
        from ..report.explain import facts_about

        return facts_about(self._connection, url)

    def interrupt(self) -> None:
        """Stops the running query, which raises KeyboardInterrupt. Call it from another thread."""
        self._connection.interrupt()

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
