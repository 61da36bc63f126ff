"""The rows of cells in a text or a workbook, before any header is known."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..errors import UserError
from .text import MAX_FILE_BYTES

SEPARATORS = ("\t", ",", ";", "|")


class Row(NamedTuple):
    line: int
    cells: list[str]
    sheet: str = ""
    """Set in a workbook with several sheets."""

    @property
    def place(self) -> str:
        return f"sheet {self.sheet}, line {self.line}" if self.sheet else f"line {self.line}"


@dataclass(frozen=True)
class _Split:
    """A text as one separator splits it."""

    text: str
    source: str
    separator: str

    def rows(self, keep_spaces: bool = False, strict: bool = False) -> Iterator[Row]:
        """The rows that are not empty. `strict` is for the separator that was chosen, and not just tried."""
        lines = io.StringIO(self.text, newline="")
        reader, line, start = csv.reader(lines, delimiter=self.separator, skipinitialspace=not keep_spaces), 1, 0
        for cells in reader:
            if any(cell.strip() for cell in cells):
                if strict and (reader.line_num > line or cells[-1].endswith(("\n", "\r"))):
                    self._check_quotes(self.text[start : lines.tell()], line, keep_spaces)
                yield Row(line, cells)
            line, start = reader.line_num + 1, lines.tell()

    def written(self, line: int) -> str:
        return self._lines[line - 1]

    @cached_property
    def _lines(self) -> list[str]:
        return list(io.StringIO(self.text, newline=""))

    def _check_quotes(self, row: str, line: int, keep_spaces: bool) -> None:
        """A quote that is left open makes the rows up to the next quote, or the end, part of one cell."""
        lines = io.StringIO(re.sub(rf'" +(?=[{self.separator}\r\n]|$)', '"', row), newline="")
        try:
            list(csv.reader(lines, delimiter=self.separator, skipinitialspace=not keep_spaces, strict=True))
        except csv.Error:
            raise UserError(f"{self.source}, line {line}: a quotation mark opens and never closes.") from None


@dataclass(frozen=True)
class _Sheet:
    filled: list[Row]
    separator = ","

    def rows(self, keep_spaces: bool = False, strict: bool = False) -> Iterator[Row]:
        return iter(self.filled)

    def written(self, line: int) -> str:
        """Nothing, since a workbook's cells were never one line of text."""
        return ""


RowReader = _Split | _Sheet


def splits_of(text: str, source: str) -> list[RowReader]:
    """The text under tabs, and under each other separator that it holds."""
    csv.field_size_limit(MAX_FILE_BYTES)
    return [_Split(text, source, separator) for separator in SEPARATORS if separator == "\t" or separator in text]


def sheets_of(data: bytes, source: str) -> dict[str, RowReader]:
    """The sheets that are not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    def sheet_of(grid: list[list[str]]) -> _Sheet:
        return _Sheet([Row(line, cells) for line, cells in enumerate(grid, 1) if any(cell.strip() for cell in cells)])

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise UserError(f"{source} is not a spreadsheet that can be read ({error}). Save it as CSV.") from error
    sheets = {name: sheet_of([[text(cell) for cell in cells] for cells in grid]) for name, grid in grids.items()}
    return {name: sheet for name, sheet in sheets.items() if sheet.filled}
