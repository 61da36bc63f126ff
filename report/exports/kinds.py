"""What `export` and the section [exports] can write."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import duckdb

from ...store.errors import UserError
from ...store.project import ProjectFolder
from ...store.reading import open_results
from ..querying import query_errors, run_query
from .files import ending_of
from .query_files import ENDINGS, write_table
from .selection import Selection


@dataclass(frozen=True)
class Kind:
    """Written by the function `write` of the module of its name, which returns a line on what it wrote."""

    default_name: str
    endings: tuple[str, ...]
    """Empty: any."""


KINDS = {
    "dataset": Kind("dataset.jsonl", ENDINGS),
    "warc": Kind("pages.warc.gz", (".warc.gz", ".warc")),
    "bookmarks": Kind("bookmarks.html", (".html", ".htm")),
    "graph": Kind("links.gexf", (".gexf", ".gexf.gz")),
    "blocklist": Kind("blocklist.txt", ()),
}


def export(
    project: ProjectFolder, memory_gb: float, kind: str, path: Path, selection: Selection, **options: bool
) -> str:
    """`options` are those of the dataset, the only kind that has any."""
    if kind != "dataset" and (given := [name for name, is_set in options.items() if is_set]):
        raise UserError(f"--{given[0].replace('_', '-')} is only for `export dataset`.")
    if KINDS[kind].endings:
        ending_of(path, KINDS[kind].endings)
    with _opened(project, memory_gb) as connection:
        selection.choose(connection)
        write = import_module(f".{kind}", __package__).write
        return write(project, connection, path, **(options if kind == "dataset" else {}))


def export_query(project: ProjectFolder, memory_gb: float, query: str, path: Path) -> str:
    """Returns remarks on what the file's format could not hold."""
    with _opened(project, memory_gb) as connection:
        return " ".join(write_table(project, run_query(connection, query), path))


@contextmanager
def _opened(project: ProjectFolder, memory_gb: float) -> Iterator[duckdb.DuckDBPyConnection]:
    with open_results(project, memory_gb) as connection, query_errors():
        try:
            # Joins that run together must fit in memory together, so those of this view are done first.
            connection.execute("CREATE TEMP TABLE results AS FROM results")
            yield connection
        except duckdb.OutOfMemoryException as error:
            raise UserError(
                f"The export needs more than its {memory_gb:.1f} GB of memory, or more disk space. Raise [compute] "
                "memory_gb, or export fewer pages."
            ) from error
