"""Queries that live in .sql files, each under a line `-- name: NAME`."""

from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from ..store.queries import named_queries

Row = dict[str, Any]


class Queries:
    def __init__(self, connection: DuckDBPyConnection, file: Path) -> None:
        self.connection = connection
        self.sql = named_queries(file.read_text())

    def rows(self, name: str, /, **parameters: Any) -> list[Row]:
        return self._rows(self.sql[name], parameters)

    def first(self, name: str, limit: int) -> list[Row]:
        return self._rows(f"{self.sql[name]} LIMIT {limit}", {})

    def row(self, name: str, /, **parameters: Any) -> Row | None:
        return next(iter(self.rows(name, **parameters)), None)

    def has_view(self, name: str) -> bool:
        """Results that the release wrote lack the newer views."""
        return bool(self._rows("FROM duckdb_views() WHERE view_name = $name", {"name": name}))

    def count(self, name: str) -> int:
        return self.connection.execute(f"SELECT count(*) FROM ({self.sql[name]})").fetchall()[0][0]

    def _rows(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        result = self.connection.execute(sql, parameters)
        columns = [column[0] for column in result.description]
        return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
