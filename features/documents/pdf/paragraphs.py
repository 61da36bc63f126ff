"""Groups rows of text into paragraphs, headings, list items, code and tables."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from .layout import TextRow

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·\uf0a7\uf0b7]|[-–*](?= )")
NUMBERED = re.compile(r"(\d{1,3})[.)](?= )")
_ENDS_SENTENCE = re.compile(r"[.!?:。！？][\"”’)\]]*\d{0,2}$")
LEADER = re.compile(r"(?: ?\.){5,}|(?: \.){2,}(?= ?\d+$)")
_MAX_NOTES_PASSED = 12


@dataclass
class PdfParagraph:
    kind: Literal["text", "item", "code", "table"]
    rows: list[TextRow]
    page: int
    is_full: bool = False
    """Its last row reaches the column's edge, so it may go on in the next column."""

    @property
    def size(self) -> float:
        return self.rows[0].widest.size


def paragraphs_of(columns: list[tuple[int, list[TextRow]]]) -> list[PdfParagraph]:
    """Takes each column with the number of its page, in the order of reading."""
    leading = _usual_leading([rows for _, rows in columns])
    is_typed = 10 * sum(row.is_code for _, rows in columns for row in rows) > 9 * sum(len(rows) for _, rows in columns)
    found: list[PdfParagraph] = []
    for page, rows in columns:
        edge, current = max(row.right for row in rows), None
        for row, is_cells in zip(rows, _table_rows(rows), strict=True):
            kind = "table" if is_cells else "code" if row.is_code and not is_typed else "text"
            if current is None:
                current = _interrupted(found, row) if kind == "text" else None
            elif not _continues(current, row, kind, edge, leading):
                current = None
            if current is None:
                found.append(
                    current := PdfParagraph("item" if kind == "text" and _starts_item(row) else kind, [], page)
                )
            current.rows.append(row)
            current.is_full = edge - row.right < 0.2 * (edge - row.left)
    return found


def _usual_leading(columns: list[list[TextRow]]) -> float:
    """The distance between two lines of a paragraph, in ems."""
    pairs = ((above.widest, below.widest) for rows in columns for above, below in pairwise(rows))
    counts = Counter(
        round((below.baseline - above.baseline) / above.size, 1) for above, below in pairs if above.size == below.size
    )
    common = [
        distance for distance, count in counts.items() if 0.9 <= distance <= 2.5 and 4 * count >= max(counts.values())
    ]
    return min(common, default=1.2)


def _table_rows(rows: list[TextRow]) -> list[bool]:
    """Whether each row is part of a table."""

    def has_cells(row: TextRow) -> bool:
        runs = row.runs[1:] if _starts_item(row) else row.runs
        has_gap = any(second.left - first.right > 1.3 * first.size for first, second in pairwise(runs))
        return has_gap and not row.is_code and not LEADER.search(row.text)

    marks: list[int] = []  # 2 for a row of cells, and 1 for a further line of one of its cells.
    edges: list[float] = []
    for row in rows:
        if has_cells(row):
            edges = [run.left for run in row.runs[1:]]
            marks.append(2)
        else:
            edges = edges if any(abs(row.left - edge) < 1 for edge in edges) else []
            marks.append(int(bool(edges)))
    groups = (list(group) for _, group in groupby(marks, bool))
    return [group.count(2) > 1 for group in groups for _ in group]


def _starts_item(row: TextRow) -> bool:
    return bool(BULLET.match(row.text) or NUMBERED.match(row.text))


def _continues(paragraph: PdfParagraph, row: TextRow, kind: str, edge: float, leading: float) -> bool:
    last = paragraph.rows[-1]
    size, distance = last.widest.size, row.widest.baseline - last.widest.baseline
    if paragraph.kind in ("code", "table"):
        return kind == paragraph.kind and distance < 3 * size
    if kind == "table" or not _has_same_style(last, row) or distance > (leading + 0.15) * size * 1.03:
        return False
    first_word = row.words[0]
    is_wrapped = last.right + size + first_word.right - first_word.left > edge
    is_unfinished = not _ENDS_SENTENCE.search(last.text)
    if kind == "code":  # A long name or address in running text.
        return is_wrapped and is_unfinished and abs(row.left - last.left) < 2 * size and len(row.words) <= 2
    if BULLET.match(row.text) or LEADER.search(last.text):
        return False
    if NUMBERED.match(row.text) and (paragraph.kind == "item" or not (is_wrapped and is_unfinished)):
        return False
    if is_unfinished:
        is_heading = last.widest.is_bold and row.widest.is_bold
        return is_wrapped or is_heading or row.text[0].islower() or abs(last.right - row.right) < 1
    is_indented = row.left - last.left > 0.8 * size and not (paragraph.kind == "item" and len(paragraph.rows) == 1)
    return is_wrapped and not is_indented


def _interrupted(found: list[PdfParagraph], row: TextRow) -> PdfParagraph | None:
    """The paragraph that the first row of a column goes on with. Footnotes may stand between the two."""
    for paragraph in reversed(found[-_MAX_NOTES_PASSED:]):
        last = paragraph.rows[-1]
        if last.widest.size < 0.95 * row.widest.size:
            continue
        is_open = paragraph.kind in ("text", "item") and not (
            _ENDS_SENTENCE.search(last.text) or LEADER.search(last.text)
        )
        goes_on = row.text[0].islower() or (paragraph.is_full and len(paragraph.rows) > 1)
        return paragraph if is_open and goes_on and _has_same_style(last, row) and not _starts_item(row) else None
    return None


def _has_same_style(first: TextRow, second: TextRow) -> bool:
    sizes = sorted((first.widest.size, second.widest.size))
    if second.text[0].islower():
        return sizes[1] < 1.18 * sizes[0]
    return sizes[1] < 1.12 * sizes[0] and first.widest.is_bold == second.widest.is_bold
