"""[exports]"""

from pathlib import Path
from typing import Any

from pydantic import ValidationInfo, field_validator

from ...report.exports.files import ending_of
from ...store.errors import UserError
from .section import Section


class ExportSettings(Section):
    dataset: str = ""
    """A file that every run fills with the kept pages, such as "exports/dataset.parquet" or .jsonl. Empty: none."""
    markdown: bool = False
    """The dataset's `text` is Markdown."""
    include_opt_outs: bool = False
    """The dataset also holds the pages that opt out of AI use."""
    warc: str = ""
    """A file for the stored pages, such as "exports/pages.warc.gz"."""
    bookmarks: str = ""
    """A file for the kept pages in a folder for each topic, such as "exports/bookmarks.html"."""
    graph: str = ""
    """A file for the links between pages, for Gephi, such as "exports/links.gexf"."""
    blocklist: str = ""
    """A file for the spam hosts that you or a trained model named, such as "exports/blocklist.txt"."""
    where: str = ""
    """Limits those exports by SQL on the columns of `results` and `pages`, such as "language = 'en'"."""
    queries: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """Further files and the query for each, such as { "exports/topics.xlsx" = "SELECT url, topic FROM results" }."""

    @field_validator("*")
    @classmethod
    def _known_endings(cls, files: Any, field: ValidationInfo) -> Any:
        # They load DuckDB, which `edits score` starts sooner without.
        from ...report.exports.kinds import KINDS
        from ...report.exports.query_files import ENDINGS

        if field.field_name not in (*KINDS, "queries"):
            return files
        endings = KINDS[field.field_name].endings if field.field_name in KINDS else ENDINGS
        try:
            for name in [files] if isinstance(files, str) else files:
                if name and endings:
                    ending_of(Path(name), endings)
        except UserError as error:
            raise ValueError(str(error).removesuffix(".")) from None
        return files
