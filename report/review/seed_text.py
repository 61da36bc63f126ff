"""Adding a line to a person's list of seeds or of refused seeds, and taking it away again."""

from collections.abc import Hashable
from dataclasses import dataclass

from ...crawler.sources.seeds import is_table
from ...store.errors import UserError
from ...store.urls import from_typed
from ...store.user_files.forgotten import entry_for, parse_forgotten
from ...store.user_files.tables import parse_table
from ...store.user_files.topic_labels import URLS_AND_LABELS
from ...store.user_files.unpacking import PACKED_SIGNATURES
from .label_text import Cells, EditableText, lines_of, named_rows, rewritten, with_lines

ADDED, REFUSED = "added", "refused"
_HEADING = "# Pages and hosts that are never suggested as seeds. Delete a line to allow it again."


@dataclass(frozen=True)
class SeedFormat:
    """A row of `write` has `url`, and as its `label` ADDED, or nothing to take it away. The file gets no label."""

    def key_of(self, cells: Cells) -> Hashable:
        return from_typed(cells["url"])

    def read(self, data: bytes, source: str) -> dict[Hashable, str]:
        return dict.fromkeys(map(self.key_of, self._rows(data, source)), ADDED)

    def write(self, data: bytes, source: str, rows: list[Cells]) -> bytes:
        """A row that a person has filled in further is never taken away."""
        before, known = self._rows(data, source), self.read(data, source)
        added = [{"url": row["url"]} for row in rows if row["label"] and self.key_of(row) not in known]
        unwanted = [{"url": row["url"]} for row in rows if not row["label"]]

        def change(text: str) -> str:
            editable = EditableText(text, parse_table(data, source, URLS_AND_LABELS))
            return editable.with_rows(added, without=unwanted)

        expected = [row for row in before if row not in unwanted] + added
        advice = "Save it as CSV, or add the address yourself."
        return rewritten(data, source, change, lambda written: self._rows(written, source) == expected, advice)

    def _rows(self, data: bytes, source: str) -> list[Cells]:
        """The cells that are not empty."""
        if data.startswith(PACKED_SIGNATURES) or not is_table(data):
            raise UserError(
                f"{source} holds bookmarks or a sitemap, or is packed, and only a plain list or table of seeds is "
                "rewritten. Add the address there yourself."
            )
        rows = named_rows(parse_table(data, source, URLS_AND_LABELS))
        return [{name: cell for name, cell in row.items() if cell or name == "url"} for row in rows]


@dataclass(frozen=True)
class RefusalFormat:
    """As `SeedFormat`, with REFUSED. The lines are like those of forgotten.txt."""

    def key_of(self, cells: Cells) -> Hashable:
        return entry_for(cells["url"])

    def read(self, data: bytes, source: str) -> dict[Hashable, str]:
        return dict.fromkeys(parse_forgotten(data, source).entries, REFUSED)

    def write(self, data: bytes, source: str, rows: list[Cells]) -> bytes:
        known = self.read(data, source)
        added = [row["url"] for row in rows if row["label"] and self.key_of(row) not in known]
        unwanted = {row["url"] for row in rows if not row["label"]}

        def change(text: str) -> str:
            kept = "".join(line for line in lines_of(text) if line.strip() not in unwanted)
            return with_lines(kept, added if text else [_HEADING, *added])

        def is_right(written: bytes) -> bool:
            return self.read(written, source).keys() >= {*known, *added} - unwanted

        return rewritten(data, source, change, is_right, "Save it as plain text.")
