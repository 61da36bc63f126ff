"""`export`"""

import sys
from pathlib import Path
from typing import Literal

from ..api import Project
from .options import HERE, ProjectOption


def export(
    kind: Literal["dataset", "warc", "bookmarks", "graph", "blocklist"],
    /,
    output: Path | None = None,
    *,
    project: ProjectOption = HERE,
    topic: list[str] | None = None,
    cluster: list[int] | None = None,
    where: str = "",
    markdown: bool = False,
    include_opt_outs: bool = False,
) -> None:
    """Write the results as a file for another program.

    Parameters
    ----------
    kind
        The kept pages with their text (.jsonl or .parquet), the stored pages (.warc.gz), the kept pages by topic
        (.html), the links for Gephi (.gexf), or the confirmed spam hosts.
    output
        The file. Default: one in the project's folder exports/.
    topic
        Only pages of this topic and its subtopics. May be given again.
    cluster
        Only pages of the cluster with this id. May be given again.
    where
        Only pages that meet this SQL condition on the columns of `results` and `pages`.
    markdown
        In a dataset, write each page's text as Markdown.
    include_opt_outs
        In a dataset, keep the pages that opt out of AI use. By default they are left out.
    """
    written = Project(project).export(
        kind,
        output,
        topic=topic or (),
        cluster=cluster or (),
        where=where,
        markdown=markdown,
        include_opt_outs=include_opt_outs,
    )
    print(f"Wrote {written.path}: {written.contents}.", file=sys.stderr)
