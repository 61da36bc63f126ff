"""Reads users' tables, in the forms in which people and spreadsheets save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Generic, TypeVar

from ..errors import UserError
from ..wording import listed
from .columns import Layout, TypedRow, check_spelling, column_names, names_a_column
from .rows import Row, RowReader, sheets_of, splits_of
from .text import WINDOWS, read_bytes, text_and_encoding
from .unpacking import ZIP_SIGNATURE

HEADER_WITHIN_ROWS = 30
SPREADSHEET_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")
_MAY_BE_SECRET = re.compile(r"(?<=://)\S*(?=@)|\S*:\S*(?=@)|(?<=[?])\S+")


@dataclass(frozen=True)
class Table:
    """Every row has one cell for each column. Cells are as they were written, spaces included."""

    source: str
    columns: list[str]
    """In lower case, with underscores for spaces, and aliases replaced."""
    rows: list[Row]
    separator: str = ","
    header_line: int | None = None
    remarks: list[str] = field(default_factory=list)
    """What was left out or assumed, for the summary."""
    sheets: dict[str, list[str]] = field(default_factory=dict)
    """In a workbook with several sheets, the columns of each. A sheet that was not read has none."""

    def column(self, name: str) -> list[str]:
        """The column's cells without surrounding space; all empty if there is no such column."""
        if name not in self.columns:
            return [""] * len(self.rows)
        position = self.columns.index(name)
        return [row.cells[position].strip() for row in self.rows]

    def cells_by_column(self, row: Row) -> dict[str, str]:
        """Of two columns with one name, the first counts."""
        return dict(zip(reversed(self.columns), reversed(row.cells), strict=True))

    def summary(self, *used: str) -> list[str]:
        """Lines for the summary: the remarks, and the columns that hold something and are not among `used`."""
        unused = [
            name or f"column {position + 1}"
            for position, name in enumerate(self.columns)
            if (name not in used or name in self.columns[:position])
            and any(row.cells[position].strip() for row in self.rows)
        ]
        remarks = self.remarks + [f"columns that were not used: {listed(unused, 12)}"] * bool(unused)
        return [f"{Path(self.source).name}: {remark}" for remark in remarks]


_Label = TypeVar("_Label")


@dataclass(frozen=True)
class LabelFile(Generic[_Label]):
    rows: list[_Label]
    remarks: list[str]
    """What was left out or assumed, for the summary."""


class _NoTableError(UserError):
    """There is neither a header nor a row of data."""


def read_table(path: Path, layout: Layout) -> Table:
    """Reads CSV, TSV or a spreadsheet, whatever its separator, encoding, title rows and empty rows."""
    return parse_table(read_bytes(path), str(path), layout)


def parse_table(data: bytes, source: str, layout: Layout) -> Table:
    if data.startswith(SPREADSHEET_SIGNATURES):
        sheets = sheets_of(data, source)
        return _stacked(sheets, source, layout) if len(sheets) > 1 else _table([*sheets.values()], source, layout)
    text, encoding = text_and_encoding(data, source)
    table = _table(splits_of(text, source), source, layout)
    if encoding == WINDOWS:
        table.remarks.append("it is not UTF-8, so it was read as Windows-1252")
    return table


def _table(readers: list[RowReader], source: str, layout: Layout) -> Table:
    tops = [(top, reader) for reader in readers if (top := list(islice(reader.rows(), HEADER_WITHIN_ROWS)))]
    if not tops:
        return Table(source, list(layout.headerless or layout.required), [])
    if headed := [(header, reader) for top, reader in tops if (header := _header(top, layout))]:
        return _under_header(*max(headed, key=lambda found: len(found[0].cells)), source, layout)
    if layout.headerless:
        # Tabs come first and seldom split anything, so a list whose items hold a comma or two stays whole.
        top, reader = max(tops, key=lambda found: _separator_score(*found, layout))
        typed = _headerless_rows(top, reader.separator, layout)
        if first := next((row for row in typed if layout.is_data(row.cells)), None):
            titles = [row for row in top if row.line < first.line]
            if header := next((row for row in reversed(titles) if _is_like_header(row, first, layout)), None):
                raise UserError(_lacks_columns(header, source, layout))
            return _without_header(titles, first, reader, source, layout)
    rows = [row for top, _ in tops for row in top]
    named = [row for row in rows if len(row.cells) > 1 and names_a_column(row.cells, layout)]
    raise _NoTableError(_lacks_columns((named or rows)[0], source, layout))


def _lacks_columns(row: Row, source: str, layout: Layout) -> str:
    quoted = _MAY_BE_SECRET.sub("…", ", ".join(row.cells))[:120]
    missing = [name for name in layout.required if name not in column_names(row.cells, layout)]
    return (
        f"{source} has no header with the columns {', '.join(layout.required)} in its first {HEADER_WITHIN_ROWS} rows: "
        f"line {row.line} reads {quoted!r}, and has no {' or '.join(missing)}. Correct the header, or add one."
    )


def _stacked(sheets: dict[str, RowReader], source: str, layout: Layout) -> Table:
    """The rows of all sheets, matched by their columns' names."""
    tables: dict[str, Table] = {}
    remarks, errors = [], []
    for name, sheet in sheets.items():
        try:
            # One sheet among several may list anything, so it gets no label by default.
            tables[name] = _table([sheet], f"{source}, sheet {name}", replace(layout, default_label=""))
            remarks += [f"sheet {name}: {remark}" for remark in tables[name].remarks]
        except _NoTableError as error:
            errors.append(error)
            remarks.append(f"sheet {name} was not read, since it has no header with {', '.join(layout.required)}")
    if not tables:
        raise errors[0]
    # Each name with the number of its repeat, since a header may hold one name twice.
    keys = {name: [(n, t.columns[:p].count(n)) for p, n in enumerate(t.columns)] for name, t in tables.items()}
    columns = list(dict.fromkeys(key for own in keys.values() for key in own))
    rows = []
    for name, table in tables.items():
        positions = [keys[name].index(key) if key in keys[name] else None for key in columns]
        rows += [Row(row.line, ["" if p is None else row.cells[p] for p in positions], name) for row in table.rows]
    read = {name: tables[name].columns if name in tables else [] for name in sheets}
    return Table(source, [name for name, _ in columns], rows, remarks=remarks, sheets=read)


def _header(top: list[Row], layout: Layout) -> Row | None:
    for row in top:
        names = column_names(row.cells, layout)
        is_data = layout.headerless and not layout.ends_in_prose and layout.is_data(row.cells)
        if is_data and not set(layout.required) <= set(names[:1]):
            # "example.org,links" is data, though its label reads like a column's name.
            return None
        if set(layout.required) <= set(names):
            return Row(row.line, names)
    return None


def _under_header(header: Row, reader: RowReader, source: str, layout: Layout) -> Table:
    check_spelling(header.cells, layout, f"{source}, line {header.line}")
    width, rows = len(header.cells), []
    # If the header has a space after each separator, that space is no part of any cell.
    written = next(row.cells for row in reader.rows(keep_spaces=True) if row.line >= header.line)
    is_spaced = width > 1 and all(cell.startswith(" ") for cell in written[1:])
    body = (row for row in reader.rows(keep_spaces=not is_spaced, strict=True) if row.line > header.line)
    body = (row for row in body if not _repeats_header(row, header, layout))
    for row in _as_meant(body, header.cells, reader, source, layout):
        for cells in _items(row.cells, header.cells, reader.separator, layout):
            if any(cell.strip() for cell in cells[width:]):
                raise UserError(
                    f"{source}, line {row.line}: {len(cells)} cells under a header of {width}. "
                    "Put quotation marks around a cell that holds the separator."
                )
            rows.append(Row(row.line, _padded(cells, width)))
    return Table(source, header.cells, rows, reader.separator, header.line, _several_addresses_remark(rows))


def _as_meant(
    rows: Iterable[Row], columns: Sequence[str], reader: RowReader, source: str, layout: Layout
) -> Iterator[Row]:
    """The rows that are no comments."""
    rows, above = (row for row in rows if not _is_comment(row, layout)), ""
    if not layout.as_meant or tuple(columns[: len(layout.headerless)]) != layout.headerless:
        yield from rows
        return
    for line, cells, _ in rows:
        typed = TypedRow(cells, reader.written(line), above, reader.separator, len(columns), f"{source}, line {line}")
        if cells := layout.as_meant(typed):
            above = typed.written
            yield Row(line, cells)


def _items(cells: list[str], columns: list[str], separator: str, layout: Layout) -> list[list[str]]:
    """The row, or a row for each item if it lists several."""
    if layout.ends_in_prose:
        return [_with_prose_joined(cells, columns, separator, layout)]
    if not layout.headerless:
        return [cells]
    # A label may be a site's name, so the line as a whole is split only if it cannot be an ordinary row.
    is_odd = len(cells) > len(columns) or "://" in "".join(cells[1:])
    if is_odd and tuple(columns) == layout.headerless[: len(columns)]:
        return layout.split(cells, separator) or [cells]
    position = columns.index(layout.headerless[0])
    items = layout.split(cells[position : position + 1], separator)
    if not items or len(items[0]) > 1:
        return [cells]
    return [[*cells[:position], *item, *cells[position + 1 :]] for item in items]


def _with_prose_joined(cells: list[str], columns: Sequence[str], separator: str, layout: Layout) -> list[str]:
    """People who type a sentence seldom put quotation marks around its commas."""
    last = max(position for position, name in enumerate(columns) if name)
    if columns[last] != layout.ends_in_prose or len(cells) <= last:
        return cells
    return [*cells[:last], separator.join(cells[last:]).rstrip(separator + " ")]


def _without_header(titles: list[Row], first: Row, reader: RowReader, source: str, layout: Layout) -> Table:
    width, rows, longer, bare = len(layout.headerless), [], [], 0
    body = (row for row in reader.rows(keep_spaces=True, strict=True) if row.line >= first.line)
    body = _as_meant(body, layout.headerless, reader, source, layout)
    for line, cells, _ in _headerless_rows(body, reader.separator, layout):
        if any(cell.strip() for cell in cells[width:]):
            longer.append(f"line {line}")
        if layout.default_label and len(cells) == 1 and layout.is_data(cells):
            cells, bare = [*cells, layout.default_label], bare + 1
        rows.append(Row(line, _padded(cells, width)))
    left_out = [row.place for row in titles if not _is_comment(row, layout) and not names_a_column(row.cells, layout)]
    read_as = f"with no header, lines are read as {', '.join(layout.headerless)}"
    remarks = {
        f"skipped as a title: {listed(left_out)}": left_out,
        f"{read_as}, and further cells were not used: {listed(longer)}": longer,
        f"a {layout.headerless[0]} that is listed with no label counts as {layout.default_label}: {bare:,}": bare,
    }
    applicable = [remark for remark, applies in remarks.items() if applies] + _several_addresses_remark(rows)
    return Table(source, list(layout.headerless), rows, reader.separator, remarks=applicable)


def _headerless_rows(rows: Iterable[Row], separator: str, layout: Layout) -> Iterator[Row]:
    """The rows of a file with no header. A line that lists several items gives a row for each."""
    for row in rows:
        if not _is_comment(row, layout):
            for cells in layout.split(row.cells, separator) or [layout.repair(row.cells, separator)]:
                yield Row(row.line, _with_prose_joined(cells, layout.headerless, separator, layout))


def _separator_score(top: list[Row], reader: RowReader, layout: Layout) -> tuple[int, int]:
    """How many cells of data a separator gives at the top; and further down, where a list's first label may be."""

    def widths(rows: Iterable[Row]) -> list[int]:
        typed = _headerless_rows(rows, reader.separator, layout)
        return [min(len(row.cells), len(layout.headerless)) for row in typed if layout.is_data(row.cells)]

    split_rows = islice((row for row in reader.rows() if len(row.cells) > 1), HEADER_WITHIN_ROWS)
    return sum(widths(top)), sum(width > 1 for width in widths(split_rows))


def _is_like_header(row: Row, first: Row, layout: Layout) -> bool:
    """Whether a line above the data names columns. Reading by position under it would be a guess."""
    names = [cell for cell in row.cells if cell.strip()]
    if len(names) < 2:
        return False
    if names_a_column(names, layout):
        return True
    is_as_wide = len(names) >= sum(bool(cell.strip()) for cell in first.cells) > 1
    is_words = not any(re.search(r"[./]\w|\d{3}", name) for name in names)
    return is_as_wide and is_words and not _is_comment(row, layout)


def _several_addresses_remark(rows: list[Row]) -> list[str]:
    lines = dict.fromkeys(row.place for row, after in pairwise(rows) if row.line == after.line)
    return [f"several addresses on one line were read as one row each: {listed(lines)}"] if lines else []


def _is_comment(row: Row, layout: Layout) -> bool:
    """Where comments are allowed, a line that is drawn under a header, as in Markdown, is one too."""
    if not layout.comments:
        return False
    return row.cells[0].lstrip().startswith(layout.comments) or not "".join(row.cells).strip("-:=| \t")


def _repeats_header(row: Row, header: Row, layout: Layout) -> bool:
    """Files that were joined end to end repeat their header."""
    short = len(row.cells) == len(header.cells) and len(row.cells[0]) < 40 and len(row.cells[-1]) < 40
    return short and not row.cells[0].isdigit() and column_names(row.cells, layout) == header.cells


def _padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))
