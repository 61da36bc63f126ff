"""Running a query that a person typed, and reading its rows a batch at a time."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation, StatementType

from ..store.errors import UserError

NO_INDEX = "An earlier version wrote these results, with no search index. Run `crawl-classify run --no-crawl`."
_BATCH_ROWS = 2048
_REFUSED_STATEMENTS = {
    StatementType.COPY,
    StatementType.EXPORT,
    StatementType.COPY_DATABASE,
    StatementType.ATTACH,
    StatementType.DETACH,
}


@dataclass(frozen=True)
class QueryResult:
    """The rows of a query, not yet read."""

    connection: DuckDBPyConnection
    relation: DuckDBPyRelation

    @property
    def names(self) -> list[str]:
        """No two are alike: a second `url` becomes `url_1`."""
        names: dict[str, str] = {}
        for name in self.relation.columns:
            unique, repeats = name, 0
            while unique.lower() in names:
                repeats += 1
                unique = f"{name}_{repeats}"
            names[unique.lower()] = unique
        return list(names.values())

    @property
    def columns(self) -> list[tuple[str, str]]:
        """For each column, the SQL that refers to it and the id of its type."""
        return [(f"#{position}", kind.id) for position, kind in enumerate(self.relation.types, 1)]

    def batches(self, expressions: Sequence[str]) -> Generator[list[tuple[Any, ...]]]:
        """The query runs only as far as its rows are taken, which a relation's own `iter_rows` doesn't promise."""
        projected = self.relation.project(", ".join(expressions))
        result = self.connection.execute(projected.sql_query())
        try:
            while rows := result.fetchmany(_BATCH_ROWS):
                yield rows
        except GeneratorExit:
            self.connection.abort()
            raise

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return chain.from_iterable(self.batches(["*"]))


def run_query(connection: DuckDBPyConnection, query: str, parameters: Any = None) -> QueryResult:
    """Statements before the last may prepare temporary tables, macros and variables."""
    query.encode()  # Bytes of another encoding fail here, with a plain error.
    statements = connection.extract_statements(query)
    if not statements:
        raise UserError('The query is empty. Try "SELECT * FROM results LIMIT 5", or "SHOW TABLES" for the views.')
    if refused := next((statement.type for statement in statements if statement.type in _REFUSED_STATEMENTS), None):
        raise UserError(f"{refused.name} is not run here, where results are only read. To write a file, give --output.")
    for statement in statements[:-1]:
        connection.sql(statement.query)
    relation = connection.sql(_without_ending(statements[-1].query), params=parameters)
    if relation is None or statements[-1].type == StatementType.SET:
        raise UserError("The query returns no rows to show. End it with a SELECT.")
    return QueryResult(connection, relation)


@contextmanager
def query_errors() -> Iterator[None]:
    """For SQL that a person wrote: DuckDB's error becomes the message."""
    try:
        yield
    except UnicodeError as error:
        raise UserError("The query is not valid UTF-8 text.") from error
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        # The line that DuckDB quotes is of the query as it was wrapped, which nobody typed.
        message = str(error).partition("\n\nLINE ")[0] if "__duckdb" in str(error) else str(error)
        if "read-only mode" in message:
            message = "The results are read-only: each run writes them anew. Labels go in the files under labels/."
        elif re.search("Table Function with name (search|similar_to) does not exist", message):
            message = NO_INDEX
        elif "Table with name" in message:
            message += '\n"SHOW TABLES" lists the views, and "DESCRIBE results" the columns of one.'
        raise UserError(message) from error


def _without_ending(statement: str) -> str:
    """A semicolon before a last remark would break the statement once it is a subquery."""
    encoded = statement.encode()
    for start, kind in reversed(duckdb.tokenize(statement)):
        if kind != duckdb.token_type.comment and encoded[start : start + 1] != b";":
            break
        encoded = encoded[:start]
    return encoded.decode()
