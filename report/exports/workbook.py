"""Rows as an .xlsx workbook, in which text stays text."""

import tempfile
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from ..querying import QueryResult
from .text_rows import NUMBERS, as_text

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15
_DATE_FORMATS = {"date": "yyyy-mm-dd"} | dict.fromkeys(
    ("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns", "timestamp with time zone"), "yyyy-mm-dd hh:mm:ss"
)


def write_workbook(result: QueryResult, path: Path) -> list[str]:
    """Returns what the format could not hold. Rows that overflow a sheet go on in the next."""
    kinds = [kind for _, kind in result.columns]
    expressions = [part for column in result.columns for part in (_as_number(*column), as_text(*column))]
    cut = 0
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        book = Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch})
        formats = [book.add_format({"num_format": _DATE_FORMATS.get(kind, "General")}) for kind in kinds]
        sheet, line = _new_sheet(book, result), 1
        for rows in result.batches(expressions):
            for row in rows:
                if line == MAX_SHEET_ROWS:
                    sheet, line = _new_sheet(book, result), 1
                for position, (number, text) in enumerate(zip(row[::2], row[1::2], strict=True)):
                    if isinstance(number, bool):
                        sheet.write_boolean(line, position, number)
                    elif number is not None:
                        sheet.write_number(line, position, number, formats[position])
                    elif text is not None:
                        cut += _write_text(sheet, line, position, text)
                line += 1
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error
    remarks = [f"{cut:,} cells were cut to a spreadsheet's limit of {MAX_CELL_CHARACTERS:,} characters."] if cut else []
    if (sheets := len(book.worksheets())) > 1:
        remarks.append(f"A sheet holds {MAX_SHEET_ROWS - 1:,} rows, so they run over {sheets} sheets.")
    return remarks


def _as_number(column: str, kind: str) -> str:
    """NULL where a spreadsheet's number would change the value, which is then written as text."""
    if kind == "boolean":
        return column
    if kind in ("float", "double"):
        return f"if(isfinite({column}), {column}::VARCHAR::DOUBLE, NULL)"
    if kind in NUMBERS:
        text = f"{column}::VARCHAR"
        digits = f"if(contains({text}, '.'), rtrim({text}, '0'), {text}).replace('.', '').ltrim('-0')"
        return f"if(length({digits}) <= {_EXACT_DIGITS}, try_cast({text} AS DOUBLE), NULL)"
    if kind in _DATE_FORMATS:
        moment = f"try_cast({column} AS TIMESTAMP)"
        in_range = f"{moment} >= '1900-03-01' AND {moment} < '10000-01-01'"
        return f"if({in_range}, epoch({moment}) / 86400 + 25569, NULL)"  # Days since 1899-12-30
    return "NULL"


def _new_sheet(book: Any, result: QueryResult) -> Worksheet:
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for position, (name, (_, kind)) in enumerate(zip(result.names, result.columns, strict=True)):
        width = 32 if kind == "varchar" else 19 if kind in _DATE_FORMATS else 10
        sheet.set_column(position, position, min(40, max(width, len(name) + 2)))
        sheet.write_string(0, position, name, bold)
    return sheet


def _write_text(sheet: Worksheet, line: int, position: int, text: str) -> bool:
    """Whether it was cut. Excel counts in UTF-16 units."""
    fitted = text
    if 2 * len(text) > MAX_CELL_CHARACTERS:
        fitted = text.encode("utf-16-le")[: 2 * MAX_CELL_CHARACTERS].decode("utf-16-le", "ignore")
    sheet.write_string(line, position, fitted)
    return len(fitted) < len(text)
