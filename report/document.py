"""report.html: one self-contained file, which loads nothing from elsewhere."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..store.project import ProjectFolder
from ..store.wording import counted
from . import charts as figures
from .attention import concerns
from .differences import difference
from .listing import Listing, listing
from .named_queries import Queries, Row

_HERE = Path(__file__).parent
# Base64 adds a third, and the rest of the file takes under 1 MB: that makes less than 10 MB at any size.
_PAGES_BYTES = 5_000_000
_OTHER_TABLES_BYTES = 1_200_000
_OTHER_TABLE_BYTES = 300_000


def render_report(
    project: ProjectFolder,
    connection: DuckDBPyConnection,
    later_notes: Sequence[Row] = (),
    review: Mapping[str, Any] | None = None,
) -> str:
    """`later_notes` were made after publishing. With `review`, the page also has the controls that write labels."""
    queries = Queries(connection, _HERE / "report.sql")
    notes, runs, charts = [*queries.rows("notes"), *later_notes], queries.rows("runs"), figures.charts(queries)
    queries.sql |= figures.metric_queries(queries) | {"moves": queries.sql["moves"].format_map(queries.sql)}
    spare_bytes = _OTHER_TABLES_BYTES

    def listed(name: str, shown: int = 10) -> Listing:
        nonlocal spare_bytes
        if name == "pages":
            return listing(queries, name, shown, _PAGES_BYTES)
        found = listing(queries, name, shown, min(spare_bytes, _OTHER_TABLE_BYTES))
        spare_bytes -= found.packed_bytes
        return found

    parts = ["report", "review"] if review else ["report"]
    scripts = [_static(f"{name}.js") for name in ("vendor/chart.umd.min", "tables", "charts", *parts)]
    return (
        templates()
        .get_template("report.html")
        .render(
            project=project.folder.name,
            queries=queries,
            listed=listed,
            figures=figures,
            notes=notes,
            runs=runs,
            charts=charts,
            concerns=concerns(queries, notes, runs, charts["causes"]),
            review=review,
            styles=[_static(f"{name}.css") for name in parts],
            scripts=scripts,
            policy=_content_policy(scripts, connects=bool(review)),
        )
    )


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "figure": "{:,}".format, "cells": lambda row: list(row.values())}
    environment.tests |= {"web_address": lambda text: str(text).startswith(("http://", "https://"))}
    environment.globals |= {"difference": difference}
    return environment


@cache
def _static(name: str) -> Markup:
    return Markup((_HERE / "static" / name).read_text(encoding="utf-8"))


def _content_policy(scripts: Sequence[str], connects: bool) -> str:
    """A second guard behind escaping: only these scripts run, and nothing loads."""
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes)
    policy = f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    return f"{policy}; form-action 'none'" + "; connect-src 'self'" * connects
