"""Changing some rows of a person's label file, and leaving every other byte as it was."""

import csv
import io
import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from w3lib.encoding import read_bom

from ...store.errors import UserError
from ...store.user_files.columns import Layout
from ...store.user_files.tables import SPREADSHEET_SIGNATURES, Table, parse_table
from ...store.user_files.text import text_and_encoding
from ...store.user_files.unpacking import PACKED_SIGNATURES

Cells = dict[str, str]
KeyOf = Callable[[Cells], Hashable]
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^#')


class FileFormat(Protocol):
    """How a file holds a person's answers. An answer is a row with a `label`, and an empty label takes it back."""

    def key_of(self, cells: Cells, /) -> Hashable:
        """What a row is about. Rows with one key are about the same thing, however they spell it."""
        ...

    def read(self, data: bytes, source: str) -> dict[Hashable, str]: ...

    def write(self, data: bytes, source: str, rows: list[Cells]) -> bytes: ...


@dataclass(frozen=True)
class LabelFormat:
    layout: Layout
    key_of: KeyOf

    def read(self, data: bytes, source: str) -> dict[Hashable, str]:
        """The last row for each thing counts, as it does in a run."""
        rows = named_rows(parse_table(data, source, self.layout))
        return {self.key_of(cells): cells["label"] for cells in rows if cells.get("label")}

    def write(self, data: bytes, source: str, rows: list[Cells]) -> bytes:
        """Rows for these things get the new label in place, and other things get a row at the end.

        An empty label takes a row away, unless it has further cells: those stay, beside an empty label.
        """
        wanted = {self.key_of(cells): cells for cells in rows}

        def change(text: str) -> str:
            return EditableText(text, parse_table(data, source, self.layout)).changed(wanted, self.key_of, "label")

        def is_right(written: bytes) -> bool:
            expected = self.read(data, source) | {key: cells["label"] for key, cells in wanted.items()}
            return self.read(written, source) == {key: label for key, label in expected.items() if label}

        advice = (
            "Save it as CSV, and run `crawl-classify run --no-crawl` with --labels or --spam-labels naming that file."
        )
        return rewritten(data, source, change, is_right, advice)


def rewritten(
    data: bytes, source: str, change: Callable[[str], str], is_right: Callable[[bytes], bool], advice: str
) -> bytes:
    """The changed text in the file's own encoding. `advice` is for a file that is not plain text."""
    if data.startswith(SPREADSHEET_SIGNATURES + PACKED_SIGNATURES):
        raise UserError(f"{source} is a spreadsheet or is packed, and only plain text is rewritten. {advice}")
    mark, encoding = read_bom(data)[1] or b"", text_and_encoding(data, source)[1]
    errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    with suppress(UnicodeError, csv.Error):
        if is_right(written := mark + change(data[len(mark) :].decode(encoding, errors)).encode(encoding, errors)):
            return written
    raise UserError(f"{source} would not read back as it should, so it was left alone. Save it as CSV in UTF-8.")


def lines_of(text: str) -> list[str]:
    return list(io.StringIO(text, newline=""))


def with_lines(text: str, lines: list[str]) -> str:
    newline = _newline_of(text)
    return (
        text
        + newline * bool(lines and text and not text.endswith(("\n", "\r")))
        + "".join(line + newline for line in lines)
    )


def _newline_of(text: str) -> str:
    return next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")


class EditableText:
    def __init__(self, text: str, table: Table) -> None:
        self._lines, self._table, self._columns = lines_of(text), table, list(table.columns)
        self._newline = _newline_of(text)
        # A list with a single column has no separator to keep.
        self._separator = table.separator if table.separator in text else ","

    def with_rows(self, added: list[Cells], without: list[Cells]) -> str:
        """Rows that hold just the cells of one of `without` go. With no header, empty cells at the end are left out."""
        for row, cells in zip(self._table.rows, named_rows(self._table), strict=True):
            if {name: cell for name, cell in cells.items() if cell} in without:
                self._lines[row.line - 1] = ""
        columns = self._columns if self._table.header_line is not None else self._columns[:1]
        return with_lines("".join(self._lines), [self._line(_in_order(cells, columns)) for cells in added])

    def changed(self, wanted: dict[Hashable, Cells], key_of: KeyOf, column: str, is_prose: bool = False) -> str:
        """Rows with these keys get the new cell in `column`.

        Prose goes to a key's first row alone. Empty prose removes all its rows, since a row counts even with no words.
        """
        table, fresh = self._table, dict(wanted)
        added = list(dict.fromkeys(name for cells in wanted.values() for name in cells if name not in self._columns))
        if table.header_line is None and not table.rows:
            self._columns = list(next(iter(wanted.values())))
            self._lines = [with_lines("".join(self._lines), [self._line(self._columns)])]
        elif added and table.header_line is not None:
            self._columns += added
            self._rewrite(table.header_line, dict(enumerate(added, len(table.columns))))
            for row in table.rows:
                self._rewrite(row.line, {len(self._columns) - 1: ""})
        for row, cells in zip(table.rows, named_rows(table), strict=True):
            if (new := wanted.get(key := key_of(cells))) is not None:
                is_first, position = fresh.pop(key, None), self._columns.index(column)
                if is_prose:
                    # The reader joins prose that has separators and no quotation marks, so its cells are the true ones.
                    needless = set(new if new[column] else self._columns)
                    self._rewrite(row.line, {position: new[column] if is_first else ""}, needless, row.cells)
                else:
                    self._rewrite(row.line, {position: new[column]}, set(new))
        more = [self._line(_in_order(cells, self._columns)) for cells in fresh.values() if cells[column]]
        return with_lines("".join(self._lines), more)

    def _rewrite(
        self, line: int, changes: dict[int, str], needless: set[str] | None = None, cells: list[str] | None = None
    ) -> None:
        """The row is dropped if it is left with no label, and no cell outside the `needless` columns."""
        reader = csv.reader(map(self._lines.__getitem__, range(line - 1, len(self._lines))), delimiter=self._separator)
        written = next(reader)
        cells = cells or written + [""] * (max(changes) + 1 - len(written))
        cells = [changes.get(position, cell) for position, cell in enumerate(cells)]
        own = {position for position, name in enumerate(self._columns) if name in (needless or ())}
        is_empty = (
            needless and not any(changes.values()) and not any(c.strip() for p, c in enumerate(cells) if p not in own)
        )
        self._lines[line - 1 : line - 1 + reader.line_num] = [
            "" if is_empty else self._line(cells) + self._newline,
            *[""] * (reader.line_num - 1),
        ]

    def _line(self, cells: list[str]) -> str:
        """A cell with any spreadsheet's separator is quoted, so that no part of it can become a cell of its own.

        So is one that starts like a comment.
        """
        quoted = ['"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell for cell in cells]
        return self._separator.join(quoted)


def _in_order(cells: Cells, columns: list[str]) -> list[str]:
    return [cells.get(name, "") for name in columns]


def named_rows(table: Table) -> list[dict[str, str]]:
    return [{name: cell.strip() for name, cell in table.cells_by_column(row).items()} for row in table.rows]
