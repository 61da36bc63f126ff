"""What `export` and the section [exports] can write."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ...store.errors import UserError
from ...store.project import ProjectFolder
from ..querying import query_errors, reading
from .files import ending_of
from .query_files import ENDINGS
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


def export(project: ProjectFolder, kind: str, path: Path, selection: Selection, **options: bool) -> str:
    """`options` are those of the dataset, the only kind that has any."""
    if kind != "dataset" and (given := [name for name, is_set in options.items() if is_set]):
        raise UserError(f"--{given[0].replace('_', '-')} is only for `export dataset`.")
    if KINDS[kind].endings:
        ending_of(path, KINDS[kind].endings)
    with reading(project) as connection:
        with query_errors():
            selection.choose(connection)
        write = import_module(f".{kind}", __package__).write
        return write(project, connection, path, **(options if kind == "dataset" else {}))
