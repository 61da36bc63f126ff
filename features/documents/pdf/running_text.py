"""Removes running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise

from .layout import PageLayout, TextRow, rows_of

_MARGIN_SHARE = 0.18
_MAX_ROWS = 3
_MIN_REPEATS = 3
_NUMBER = r"\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(
    rf"\W*(?:(?:page|seite|página|pagina|p\.) )?(?:{_NUMBER})(?: ?(?:/|of|von|de|sur) ?\d+)?\W*", re.I
)
_ANY_NUMBER = re.compile(rf"\b(?:{_NUMBER})\b")


def remove_running_text(pages: list[PageLayout], body_size: float) -> None:
    """Such a row stands apart in a margin. It repeats at that height on other pages, or counts along with them."""
    rows = [rows_of(page.runs) for page in pages]
    candidates = [(n, row) for n, page in enumerate(pages) for row in _margin_rows(rows[n], page.height, body_size)]
    pages_with: dict[Hashable, set[int]] = defaultdict(set)
    for number, row in candidates:
        for key in _keys(number, row):
            pages_with[key].add(number)
    needed = max(2, min(_MIN_REPEATS, len(pages) - 1))
    running = [
        (number, row)
        for number, row in candidates
        if _PAGE_NUMBER.fullmatch(row.text)
        or any(
            len(pages_with[key]) >= needed
            and not pages_with[key].isdisjoint((number - 2, number - 1, number + 1, number + 2))
            for key in _keys(number, row)
        )
    ]
    # A heading such as "Examples" may start several pages, but then other pages have content at that height.
    all_at, running_at = (
        Counter(_height(row) for page in rows for row in page),
        Counter(_height(row) for _, row in running),
    )
    for number, row in running:
        if 2 * running_at[_height(row)] >= all_at[_height(row)]:
            removed = {run.number for run in row.runs}
            pages[number].runs = [run for run in pages[number].runs if run.number not in removed]


def _height(row: TextRow) -> int:
    return round(row.widest.baseline / 4)


def _margin_rows(rows: list[TextRow], height: float, body_size: float) -> Iterator[TextRow]:
    margin = _MARGIN_SHARE * height
    for edge, inwards in ((0, rows), (height, rows[::-1])):
        apart = 0
        for place, (row, following) in enumerate(pairwise(inwards[: _MAX_ROWS + 1]), 1):
            run = row.widest
            if abs(run.baseline - edge) > margin or run.size > 1.25 * body_size:
                break
            if abs(following.widest.baseline - run.baseline) > 1.7 * run.size:
                apart = place
        yield from inwards[:apart]
    if len(rows) == 1 and _PAGE_NUMBER.fullmatch(rows[0].text):
        yield rows[0]


def _keys(page_number: int, row: TextRow) -> Iterator[Hashable]:
    height = _height(row)
    # A sentence that differs in its numbers is content, such as "The total is 12."
    yield height, row.text if row.text.endswith(".") else _ANY_NUMBER.sub("0", row.text)
    for run in (row.runs[0], row.runs[-1]):
        if len(run.words) == 1 and (text := run.words[0].text).isdecimal() and len(text) <= 4:
            yield height, int(text) - page_number
