"""Puts a page's text in the order of reading, one column after another."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from .layout import TextRow, TextRun, rows_of

_MIN_COLUMN_ROWS = 3
_MIN_COLUMN_EMS = 9
_MAX_GUTTERS_TRIED = 6
_MAX_DEPTH = 6


def columns_of(runs: list[TextRun], depth: int = 0) -> list[list[TextRow]]:
    """Text that crosses a gutter, such as a title, is a column of its own between those above and below it."""
    rows = rows_of(runs)
    for gutter in _gutters(runs) if depth < _MAX_DEPTH else ():
        parts = list(_split(rows, gutter))
        if len(parts) > 1:
            return [column for part in parts for column in columns_of(part, depth + 1)]
    return [rows] if rows else []


def _gutters(runs: list[TextRun]) -> list[float]:
    """The positions just before the edges at which many runs start. The one that fewest runs cross is first."""
    start = min((run.left for run in runs), default=0)
    edges = Counter(round(run.left) for run in runs if run.left - start > 4 * run.size)
    gutters = sorted(edge - 2 for edge, count in edges.most_common(_MAX_GUTTERS_TRIED) if count > 1)
    return sorted(gutters, key=lambda gutter: sum(run.left < gutter < run.right for run in runs))


def _split(rows: list[TextRow], gutter: float) -> Iterator[list[TextRun]]:
    undivided: list[TextRun] = []
    for crosses, group in groupby(rows, lambda row: any(run.left < gutter < run.right for run in row.runs)):
        band = list(group)
        # The short last line of a wide paragraph crosses nothing, and still belongs above the columns.
        if not crosses and undivided and len(band) > 1 and _ends_paragraph(undivided[-1], band[0], band[1], gutter):
            undivided += band.pop(0).runs
        runs = [run for row in band for run in row.runs]
        left, right = [run for run in runs if run.left < gutter], [run for run in runs if run.left >= gutter]
        if crosses or not _are_columns(left, right):
            undivided += runs
        else:
            yield from filter(None, (undivided, left, right))
            undivided = []
    if undivided:
        yield undivided


def _ends_paragraph(above: TextRun, row: TextRow, below: TextRow, gutter: float) -> bool:
    baseline = row.widest.baseline
    return row.right < gutter and 1.3 * (baseline - above.baseline) < below.widest.baseline - baseline


def _are_columns(left: list[TextRun], right: list[TextRun]) -> bool:
    """The cells of a table are narrow, and are drawn row by row."""
    if not (left and right):
        return False
    sides = rows_of(left), rows_of(right)
    top, bottom = (side([rows[end].widest.baseline for rows in sides]) for side, end in ((max, 0), (min, -1)))
    beside = min(
        sum(top - row.widest.size < row.widest.baseline < bottom + row.widest.size for row in rows) for rows in sides
    )
    is_code = any(all(row.is_code for row in rows) for rows in sides)
    drawn = sorted((run.number, side) for side, runs in enumerate((left, right)) for run in runs)
    if sum(first != second for (_, first), (_, second) in pairwise(drawn)) <= 1 + beside // 3:
        return beside > 1 or (beside == 1 and len(sides[0]) > 1 and not is_code and _is_wide(sides[0]))
    return beside >= _MIN_COLUMN_ROWS and not is_code and all(map(_is_wide, sides))


def _is_wide(rows: list[TextRow]) -> bool:
    return median((row.widest.right - row.widest.left) / row.widest.size for row in rows) >= _MIN_COLUMN_EMS
