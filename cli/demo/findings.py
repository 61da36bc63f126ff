"""The demo's last screen: what the two nights found, read from the published results."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ...api import Project

_SEARCHED = "feeding a starter"
_MAX_COLUMNS = 120


def print_findings(project: Project) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, _MAX_COLUMNS)
    for heading, rows in _findings(project):
        table = Table.grid(padding=(0, 2))
        for _ in rows[0][:-1] if rows else ():
            table.add_column(no_wrap=True)  # Only the last column wraps.
        for row in rows:
            table.add_row(*(Text(cell.removeprefix("http://")) for cell in row))
        console.print(Text(f"\n{heading}", "bold"), Padding.indent(table, 2))


def _findings(project: Project) -> Iterator[tuple[str, Sequence[Sequence[str]]]]:
    """Headings and their rows. In findings.sql, the comment before each query is its heading."""
    queries = Path(__file__).with_suffix(".sql").read_text()
    with project.snapshot() as results:
        for heading, query in re.findall(r"(?ms)^-- (.+?)\n(.+?);$", queries):
            yield heading, results.sql(query).fetchall()
    yield f'A search for "{_SEARCHED}"', [(hit.url, hit.title or "") for hit in project.search(_SEARCHED, limit=3)]
