"""report.html: one self-contained file, which loads nothing from elsewhere."""

import base64
import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..store.project import ProjectFolder
from ..store.wording import counted, stage_name
from . import charts as figures
from .assessments import assessments
from .attention import concerns
from .differences import difference
from .listing import Listing, listing
from .model_terms import FIGURES, MODELS
from .named_queries import Queries, Row

_HERE = Path(__file__).parent
# Base64 adds a third, and the rest of the file takes under 1 MB: that makes less than 10 MB at any size.
_PAGES_BYTES = 5_000_000
_OTHER_TABLES_BYTES = 1_200_000
_OTHER_TABLE_BYTES = 300_000
_SCRIPTS = ("vendor/chart.umd.min", "state", "row_search", "tables", "charts")


def render_report(
    project: ProjectFolder,
    connection: DuckDBPyConnection,
    later_notes: Sequence[Row] = (),
    review: Mapping[str, Any] | None = None,
) -> str:
    """`later_notes` were made after publishing. With `review`, the page also has the controls that write labels.

    It leaves temporary tables in the connection, which should serve nothing else.
    """
    queries = Queries(connection, _HERE / "report.sql")
    connection.execute(queries.sql.pop("copy_views"))
    for name, sql in queries.sql.items():  # A query may use those above it.
        queries.sql[name] = sql if name == "candidates" else sql.format_map(queries.sql)
    queries.sql |= figures.metric_queries(queries)
    notes, runs, totals = [*queries.rows("notes"), *later_notes], queries.rows("runs"), queries.rows("totals")[0]
    bars, assessed = figures.bars(queries), assessments(queries, totals)
    spare_bytes = _OTHER_TABLES_BYTES

    def listed(name: str, shown: int = 10) -> Listing:
        nonlocal spare_bytes
        if name == "pages":
            return listing(queries, name, shown, _PAGES_BYTES)
        # No table takes all that is left, so the last ones still hold more than their first rows.
        found = listing(queries, name, shown, min(spare_bytes // 3, _OTHER_TABLE_BYTES))
        spare_bytes -= found.packed_bytes
        return found

    parts = ["report", "review"] if review else ["report"]
    scripts = [_static(f"{name}.js") for name in (*_SCRIPTS, "report")]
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
            totals=totals,
            bars=bars,
            charts=figures.charts(queries),
            assessments=assessed,
            concerns=concerns(queries, notes, runs, bars),
            review=review,
            styles=[_static(f"{name}.css") for name in parts],
            scripts=scripts,
            policy=_content_policy(scripts, is_served=bool(review)),
        )
    )


@cache
def templates() -> Environment:
    compiled = _HERE / "__pycache__"  # Compiling the templates is a third of a small report's time.
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        bytecode_cache=FileSystemBytecodeCache(str(compiled)) if os.access(compiled, os.W_OK) else None,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "figure": "{:,}".format, "cells": lambda row: list(row.values())}
    environment.tests |= {"web_address": lambda text: str(text).startswith(("http://", "https://"))}
    environment.globals |= {"difference": difference, "stage_name": stage_name, "FIGURES": FIGURES, "MODELS": MODELS}
    return environment


@cache
def _static(name: str) -> Markup:
    return Markup((_HERE / "static" / name).read_text(encoding="utf-8"))


def _content_policy(scripts: Sequence[str], is_served: bool) -> str:
    """A second guard behind escaping: only these scripts run, and nothing loads but from the review's server."""
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes) + " 'self'" * is_served
    policy = f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    return f"{policy}; form-action 'none'" + "; connect-src 'self'" * is_served
