"""`classify`"""

import sys
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

from cyclopts import Parameter

from ..api import Classification, Project, UserError, printable
from .options import HERE, ProjectOption
from .rows import print_rows
from .terminal import bold

_COLUMNS = [field.name for field in fields(Classification)]


def classify(
    *file_or_url: Annotated[str, Parameter(allow_leading_hyphen=True)],
    project: ProjectOption = HERE,
    url: str | None = None,
    format: Literal["text", "table", "csv", "json", "jsonl"] = "text",
) -> None:
    """Give the topic and the cluster of pages, by the project's current models. Nothing in the project changes.

    Parameters
    ----------
    file_or_url
        Files of HTML, PDF or plain text, addresses to fetch, or - for standard input.
    url
        The address that one file, or standard input, is from. The models read an address too.
    format
        What to print. The table leaves out the reasons.
    """
    if not file_or_url and sys.stdin.isatty():
        raise UserError("Name files or addresses, or send a page to standard input.")
    sources = [_source(typed) for typed in file_or_url or ["-"]]
    if url and (len(sources) > 1 or isinstance(sources[0], str)):
        raise UserError("--url gives the address of one file, or of standard input.")
    results = Project(project).classify([(url, sources[0])] if url else sources)
    if format == "text":
        print("\n\n".join(map(_paragraph, results)))
    else:
        rows = [asdict(result) | {"reasons": "\n".join(result.reasons) or None} for result in results]
        print_rows(_COLUMNS[:5] if format == "table" else _COLUMNS, rows, format)
    if failed := [result for result in results if result.problem]:
        raise UserError("\n".join(f"{result.source} was not read. {result.problem}" for result in failed))


def _source(typed: str) -> str | Path | BinaryIO:
    if typed == "-":
        return sys.stdin.buffer
    if typed.startswith("--") and not Path(typed).exists():
        raise UserError(f"There is no option {typed}. `crawl-classify classify --help` lists them.")
    return typed if "://" in typed else Path(typed)


def _paragraph(result: Classification) -> str:
    return "\n  ".join([bold(printable(result.source)), *map(printable, result.reasons or ["Not read."])])
