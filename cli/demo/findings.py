"""The demo's last screen: what the two nights found, read from the published results."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...api import Project
from ..terminal import bold

_SEARCHED = "feeding a starter"


def print_findings(project: Project) -> None:
    """The queries keep each line within 80 columns."""
    for heading, rows in _findings(project):
        print(f"\n{bold(heading)}")
        cells = [[cell.removeprefix("http://") for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def _findings(project: Project) -> Iterator[tuple[str, Sequence[Sequence[str]]]]:
    """Headings and their rows. In findings.sql, the comment before each query is its heading."""
    queries = Path(__file__).with_suffix(".sql").read_text()
    with project.snapshot() as results:
        for heading, query in re.findall(r"(?ms)^-- (.+?)\n(.+?);$", queries):
            yield heading, results.sql(query).fetchall()
    yield f'A search for "{_SEARCHED}"', [(hit.url, hit.title or "") for hit in project.search(_SEARCHED, limit=2)]
