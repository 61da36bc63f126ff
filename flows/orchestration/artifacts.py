"""What a flow run shows in Prefect: the summary, and tables of metrics, changes and failures."""

import re

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from ...crawler.outcomes import FAILURES
from ...store.database import Database
from ...store.project import ProjectFolder
from ...store.queries import SQL
from ...store.reading import open_results
from ..alert_text import plain_line
from ..results import RunSummary

_MAX_ROWS = 200
_TABLES = {
    "metrics": "How each model scored",
    "changes": "What happened to pages, the most suspect first",
    "failures": "Addresses that could not be fetched, the seeds first",
}


def create_artifacts(project: ProjectFolder, summary: RunSummary) -> None:
    create_markdown_artifact(_markdown(summary), key="crawl-classify-summary", description=f"Run {summary.run_id}")
    with open_results(project) as results:
        for name, description in _TABLES.items():
            rows = Database(results).execute(SQL[f"{name}_artifact"], {"outcomes": sorted(map(str, FAILURES))})
            # Prefect shows a cell as Markdown, and a page's text must stay text.
            shown = [
                {
                    column: plain_line(cell) if isinstance(cell, str) and column in ("reasons", "detail") else cell
                    for column, cell in row.items()
                }
                for row in rows.slice(0, _MAX_ROWS).to_pylist()
            ]
            if shown:
                cut = f" ({_MAX_ROWS} of {len(rows):,})" * (len(rows) > _MAX_ROWS)
                create_table_artifact(shown, f"crawl-classify-{name}", f"Run {summary.run_id}: {description}{cut}")


def _markdown(summary: RunSummary) -> str:
    lines = [f"{heading:<10}{text}" for heading, _, text in [*summary.lines(), ("seconds", "", summary.timings())]]
    # An indented block stays text, whatever a page put into it.
    block = "\n".join("    " + re.sub(r"[\r\n]", " ", line) for line in lines)
    return f"## Run {summary.run_id}: {summary.pages:,} pages\n\n{block}\n"
