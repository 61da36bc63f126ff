"""The kept pages, with their main text, metadata and verdicts."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from ...store.errors import UserError
from ...store.project import ProjectFolder
from ...store.wording import counted
from ..querying import run_query
from .query_files import write_table

_KEPT = "results JOIN pages USING (url) SEMI JOIN chosen USING (url) WHERE keep"
_VERDICTS = "language, topic, relevance, cluster_id, cluster_name, pages.host, hop, fetched_at"
_METADATA = "media_type, author, published_on, canonical_url, licence, ai_opt_out"
_READ_AGAIN = "Run `crawl-classify run --no-crawl` to read the stored pages again"


def write(
    project: ProjectFolder,
    connection: DuckDBPyConnection,
    path: Path,
    markdown: bool = False,
    include_opt_outs: bool = False,
) -> str:
    columns = f"url, pages.title, {'markdown' if markdown else 'main_text'} AS text, {_VERDICTS}"
    if "ai_opt_out" in connection.sql("FROM pages").columns:
        wanted = "true" if include_opt_outs else "NOT ai_opt_out"
        counts = f"SELECT count(*) FILTER ({wanted}), count(*) FILTER (ai_opt_out) FROM {_KEPT}"
        ((pages, opt_outs),) = connection.execute(counts).fetchall()
        query = f"SELECT {columns}, {_METADATA} FROM {_KEPT} AND {wanted} ORDER BY url"
        remarks = [_about_opt_outs(opt_outs, include_opt_outs)] if opt_outs else []
    elif markdown:
        raise UserError(f"An earlier release wrote these results, and they have no Markdown. {_READ_AGAIN}.")
    else:
        ((pages,),) = connection.execute(f"SELECT count(*) FROM {_KEPT}").fetchall()
        query = f"SELECT {columns} FROM {_KEPT} ORDER BY url"
        remarks = [f"An earlier release wrote these results, so they have no metadata or opt-outs. {_READ_AGAIN}"]
    remarks += write_table(project, run_query(connection, query), path)
    return ". ".join([counted(pages, "kept page"), *remarks]).removesuffix(".")


def _about_opt_outs(count: int, are_included: bool) -> str:
    pages = f"{counted(count, 'page')} that {'opts' if count == 1 else 'opt'} out of AI use"
    return f"This includes {pages}" if are_included else f"Left out {pages} (see --include-opt-outs)"
