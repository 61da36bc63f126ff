"""Reads the tables that people hand in, as they and their spreadsheets save them."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .errors import UserError

MAX_FILE_BYTES = 1 << 30
HEADER_WITHIN_ROWS = 30
SEPARATORS = ("\t", ",", ";", "|")
# What a spreadsheet would work out. It reads a plain negative number as that number, which is harmless.
FORMULA = r"^[\s\x00]*[=+\-@＝＋－＠]"
PLAIN_NUMBER = r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?"
_MAY_BE_SECRET = re.compile(r"(?<=://)\S*(?=@)|\S*:\S*(?=@)|(?<=[?])\S+")
_SPREADSHEET_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Every row has one cell for each column. Cells are as they were written, spaces included."""

    source: str
    columns: list[str]
    """In lower case, with underscores for spaces, and aliases replaced."""
    rows: list[Row]
    separator: str = ","
    header_line: int | None = None
    titles: tuple[int, ...] = ()
    """In a file with no header, the lines above the data that were left out."""

    def column(self, name: str) -> list[str]:
        """The column's cells without surrounding space; all empty if there is no such column."""
        if name not in self.columns:
            return [""] * len(self.rows)
        position = self.columns.index(name)
        return [row.cells[position].strip() for row in self.rows]


@dataclass(frozen=True)
class Layout:
    """What a kind of table looks like."""

    required: Collection[str]
    aliases: Mapping[str, Collection[str]]
    """Other names for a column, in order of preference."""
    headerless: tuple[str, ...] = ()
    """The columns of a file with no header, if that is allowed."""
    is_data: Callable[[list[str]], bool] = bool
    """Whether a row of a file with no header is data, and not a title."""
    mend: Callable[[list[str], str], list[str]] = lambda cells, separator: cells
    """Puts right what splitting by a separator did to a line that was typed with no header."""
    comments: tuple[str, ...] = ()
    """How a row starts that is to be left out."""


def read_bytes(path: Path) -> bytes:
    """A user's file, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            return unpacked(file.read(MAX_FILE_BYTES + 1), str(path), MAX_FILE_BYTES)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def unpacked(data: bytes, source: str, max_bytes: int) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_bytes + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{source} is a damaged gzip file: {error}.") from error
    if len(data) > max_bytes:
        raise UserError(f"{source} holds more than the limit of {max_bytes >> 20:,} MB. Split it.")
    return data


def decode(data: bytes) -> str:
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(None, data)[1]


def read_table(path: Path, layout: Layout) -> Table:
    """Reads CSV, TSV or a spreadsheet, whatever its separator, encoding, title rows and empty rows."""
    return parse_table(read_bytes(path), str(path), layout)


def parse_table(data: bytes, source: str, layout: Layout) -> Table:
    readings = _sheets(data, source) if data.startswith(_SPREADSHEET_SIGNATURES) else _splits(decode(data), source)
    tops = [(list(islice(rows(False), HEADER_WITHIN_ROWS)), rows, separator) for rows, separator in readings]
    if not any(top for top, _, _ in tops):
        return Table(source, list(layout.headerless or layout.required), [])
    headed = [(header, rows, separator) for top, rows, separator in tops if (header := _header(top, layout))]
    if headed:
        header, rows, separator = max(headed, key=lambda reading: len(reading[0].cells))
        body = (row for row in rows(True) if row.line > header.line and not _is_left_out(row, layout, header))
        return Table(source, header.cells, _fitted(body, len(header.cells), source), separator, header.line)
    if layout.headerless:
        # Tabs come first and seldom split anything, so a list whose items hold a comma or two stays whole.
        mended = [([_mended(row, layout, separator) for row in top], rows, separator) for top, rows, separator in tops]
        top, rows, separator = max(mended, key=lambda reading: _data_cells(reading[0], layout))
        if first := next((row.line for row in top if layout.is_data(row.cells)), None):
            kept = (row for row in rows(True) if row.line >= first and not _is_left_out(row, layout))
            body = _fitted((_mended(row, layout, separator) for row in kept), len(layout.headerless), source)
            titles = tuple(row.line for row in top if row.line < first and not _is_left_out(row, layout))
            return Table(source, list(layout.headerless), body, separator, titles=titles)
    found = next(top[0] for top, _, _ in tops if top)
    quoted = _MAY_BE_SECRET.sub("…", " ".join(found.cells))[:80]
    raise UserError(
        f"{source} has no header with the columns {', '.join(layout.required)} in its first {HEADER_WITHIN_ROWS} rows "
        f"(line {found.line} reads {quoted!r}). Add one."
    )


_Reading = tuple[Callable[[bool], Iterator[Row]], str]


def _splits(text: str, source: str) -> list[_Reading]:
    """The text's rows under each separator."""
    csv.field_size_limit(MAX_FILE_BYTES)

    def split(separator: str) -> _Reading:
        def rows(chosen: bool) -> Iterator[Row]:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=not chosen)
            line = 1
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    # A quote that never closes would swallow every later row without a word.
                    if chosen and "\n" in cells[-1] and text.rstrip("\r\n").endswith(cells[-1].rstrip("\r\n")):
                        raise UserError(f"{source}, line {line}: a quotation mark opens and never closes.")
                    yield Row(line, cells)
                line = reader.line_num + 1

        return rows, separator

    return [split(separator) for separator in SEPARATORS]


def _sheets(data: bytes, source: str) -> list[_Reading]:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    def reading(grid: list[list[str]]) -> _Reading:
        rows = [Row(line, cells) for line, cells in enumerate(grid, 1) if any(cell.strip() for cell in cells)]
        return lambda _: iter(rows), ","

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        ]
    except CalamineError as error:
        raise UserError(f"{source} is not a spreadsheet that can be read ({error}). Save it as CSV.") from error
    return [reading([[text(cell) for cell in cells] for cells in grid]) for grid in grids]


def column_names(cells: list[str], layout: Layout) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", cell.strip(' \t\ufeff\xa0"#').lower()) for cell in cells]
    for name, others in layout.aliases.items():
        if name not in names and (other := next((other for other in others if other in names), None)):
            names[names.index(other)] = name
    return names


def _header(top: list[Row], layout: Layout) -> Row | None:
    for row in top:
        names = column_names(row.cells, layout)
        if layout.headerless and layout.is_data(row.cells) and not set(layout.required) <= set(names[:1]):
            # "example.org,links" is data, though its label reads like a column's name.
            return None
        if set(layout.required) <= set(names):
            return Row(row.line, names)
    return None


def _mended(row: Row, layout: Layout, separator: str) -> Row:
    return Row(row.line, layout.mend(row.cells, separator)[: len(layout.headerless)])


def _is_left_out(row: Row, layout: Layout, header: Row | None = None) -> bool:
    return row.cells[0].lstrip().startswith(layout.comments) or (header is not None and _repeats(row, header, layout))


def _repeats(row: Row, header: Row, layout: Layout) -> bool:
    """Files that were joined end to end repeat their header."""
    short = len(row.cells) == len(header.cells) and len(row.cells[0]) < 40 and len(row.cells[-1]) < 40
    return short and not row.cells[0].isdigit() and column_names(row.cells, layout) == header.cells


def _data_cells(top: list[Row], layout: Layout) -> int:
    return sum(min(len(row.cells), len(layout.headerless)) for row in top if layout.is_data(row.cells))


def _fitted(rows: Iterator[Row], width: int, source: str) -> list[Row]:
    fitted = []
    for line, cells in rows:
        if any(cell.strip() for cell in cells[width:]):
            raise UserError(
                f"{source}, line {line}: {len(cells)} cells under a header of {width}. "
                "Put quotation marks around a cell that holds the separator."
            )
        fitted.append(Row(line, cells[:width] + [""] * (width - len(cells))))
    return fitted
