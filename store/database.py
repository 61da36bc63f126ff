"""The database that a run builds, with the last published one attached as `previous`."""

import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from .queries import SQL
from .sql_text import identifier, literal

SCHEMA_FOLDER = Path(__file__).parent / "schema"

Rows = pa.Table | Mapping[str, Any] | Sequence[Mapping[str, Any]]
"""An Arrow table, columns by name, or a list of rows."""

_VIEW = re.compile(r"CREATE (?:OR REPLACE )?VIEW (\w+) AS -- (.+)")
_DESCRIBED_COLUMN = re.compile(r'(\w+)"?,? +-- (.+)$', re.M)


class Database:
    """Tables live in the schema `internal`. Users see the views of `main`."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self.has_last_rows = False
        """The tables that are updated in place start with the last run's rows. Otherwise they start empty."""

    def execute(self, sql: str, parameters: Mapping[str, Any] | None = None, **tables: Rows) -> pa.Table:
        """Runs a script and returns its last result. Keyword arguments become tables of that name."""
        for name, rows in tables.items():
            self.connection.register(name, _table(rows))
        result = pa.table({})
        try:
            for statement in self.connection.extract_statements(sql):
                used = {name: (parameters or {})[name] for name in statement.named_parameters}
                relation = self.connection.sql(statement.query, params=used or None)
                result = relation.to_arrow_table() if relation is not None else result
            return result
        finally:
            with suppress(duckdb.TransactionException):  # It would hide the error that aborted the transaction.
                for name in tables:
                    self.connection.unregister(name)

    def batches(self, query: str, size: int, **tables: Rows) -> Iterator[pa.RecordBatch]:
        """A result that should not be in memory at once. Run no other query until all of it is read."""
        for name, rows in tables.items():
            self.connection.register(name, _table(rows))
        yield from self.connection.sql(query).to_arrow_reader(size)
        for name in tables:
            self.connection.unregister(name)

    def rows(self, sql: str, parameters: Mapping[str, Any] | None = None, **tables: Rows) -> list[dict[str, Any]]:
        return self.execute(sql, parameters, **tables).to_pylist()

    def column(self, sql: str, parameters: Mapping[str, Any] | None = None, **tables: Rows) -> list[Any]:
        return self.execute(sql, parameters, **tables)[0].to_pylist()

    def mapping(self, sql: str, parameters: Mapping[str, Any] | None = None, **tables: Rows) -> dict[Any, Any]:
        """From the first of two columns to the second."""
        keys, values = self.execute(sql, parameters, **tables).columns
        return dict(zip(keys.to_pylist(), values.to_pylist(), strict=True))

    def append(self, table: str, rows: Rows) -> None:
        """Columns go by name, and those left out are NULL."""
        if len(rows := _table(rows)):
            self.execute(f"INSERT INTO internal.{table} BY NAME SELECT * FROM new_rows", new_rows=rows)

    def stream(self, table: str, schema: pa.Schema, batches: Iterable[Rows]) -> None:
        """Appends more than should be in memory at once: a transaction holds on to every table that it was given."""
        errors: list[Exception] = []

        def parts() -> Iterator[pa.RecordBatch]:
            try:
                for rows in batches:
                    yield from _table(rows).cast(schema).to_batches()
            except Exception as error:  # noqa: BLE001 - DuckDB would keep only its text
                errors.append(error)

        self.connection.from_arrow(pa.RecordBatchReader.from_batches(schema, parts())).insert_into(f"internal.{table}")
        if errors:
            raise errors[0]

    def clear(self, table: str) -> None:
        self.connection.execute(f"DELETE FROM internal.{table}")

    def write(self, table: str, rows: Rows) -> None:
        """Replaces the table's rows."""
        self.clear(table)
        self.append(table, rows)

    def carry_over(self, *tables: str) -> None:
        """Replaces the tables' rows with those of the last published run."""
        for table in tables:
            self.connection.execute(
                f"DELETE FROM internal.{table}; INSERT INTO internal.{table} BY NAME FROM previous.internal.{table}"
            )

    def edit_previous(self, script: str, **tables: Rows) -> None:
        """Runs a script on a copy of the last results, which is `previous` from now on. Commits what came before."""
        self.connection.commit()  # DuckDB lets a transaction write to one database only.
        self.copy_previous()
        self.connection.execute("USE previous")
        try:
            with self.transaction():
                self.execute(script, None, **tables)
        finally:
            self.connection.execute("USE tonight; BEGIN")

    def copy_previous(self) -> None:
        """Makes `previous` writable. Readers keep the published file, and a failure loses nothing."""
        (previous,) = self.rows("FROM duckdb_databases() WHERE database_name = 'previous'")
        if previous["readonly"]:
            copy = Path(*self.column("SELECT current_setting('temp_directory')")).with_name("previous.duckdb")
            shutil.copyfile(previous["path"], copy)
            self.connection.execute(f"DETACH previous; ATTACH {literal(copy)} AS previous")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except Exception:
            self.connection.rollback()
            raise
        self.connection.commit()

    def define(self, script: str) -> None:
        """Runs definitions. In a view, the `--` remark after `AS` and after each column becomes its COMMENT."""
        comments = []
        for definition in re.split(r"(?m)^(?=CREATE )", script):
            if view := _VIEW.match(definition):
                comments.append(f"COMMENT ON VIEW {view[1]} IS {literal(view[2])};")
                for column, remark in _DESCRIBED_COLUMN.findall(definition, view.end()):
                    comments.append(f'COMMENT ON COLUMN {view[1]}."{column}" IS {literal(remark)};')
        self.connection.execute("\n".join([script, *comments]))

    def create_schema(self, views: bool = True) -> None:
        """Tables come first, so that a view may use those of any file."""
        tables, others = _schema()
        self.define(
            "\n".join(["BEGIN; CREATE SCHEMA internal;", *tables.values(), *(others.values() if views else ())])
        )
        self.connection.execute("COMMIT")

    def clear_all_but(self, kept: Collection[str]) -> None:
        """Leaves what `create_schema` would, apart from the rows of these tables."""
        tables, others = _schema()
        script = [f"DROP SCHEMA {identifier(name)} CASCADE;" for name in self.column(SQL["schemas_of_extra_stages"])]
        for kind, name in self.connection.execute(SQL["tables_and_views"]).fetchall():
            if name not in others and name.removeprefix("internal.") not in kept:
                # Deleting the rows would take memory for each row group.
                script += [f"DROP {kind} {name};", tables.get(name, "")]
        # The checkpoint frees the space of the old rows for the new ones.
        self.connection.execute("\n".join(["BEGIN;", *script, "COMMIT; CHECKPOINT"]))


def _schema() -> tuple[dict[str, str], dict[str, str]]:
    """The definitions of the tables, and those of views and macros, by name."""
    script = "\n".join(path.read_text() for path in sorted(SCHEMA_FOLDER.glob("*.sql")))
    tables, others = {}, {}
    for definition in re.split(r"(?m)^(?=CREATE )", script)[1:]:
        _, kind, name = definition.partition("(")[0].split()[:3]
        (tables if kind == "TABLE" else others)[name] = definition
    return tables, others


def _table(rows: Rows) -> pa.Table:
    if isinstance(rows, pa.Table):
        return rows
    return pa.table(dict(rows)) if isinstance(rows, Mapping) else pa.Table.from_pylist(list(rows))
