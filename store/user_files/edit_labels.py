"""labels/edits.csv: a person's labels for wiki edits, and for changes of crawled pages."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UserError
from .columns import Layout
from .tables import read_table

_SPELLINGS = {True: "vandalism vandal 1 true yes", False: "regular ok 0 false no"}
_LABELS: dict[str, bool] = {word: label for label, words in _SPELLINGS.items() for word in words.split()}
LAYOUT = Layout(
    required=("edit_id", "label"),
    aliases={"edit_id": ("editid", "rev_id", "revid", "id"), "label": ("labels", "class", "verdict")},
    headerless=("edit_id", "label", "wiki"),
    is_data=lambda cells: len(cells) > 1 and _spelling(cells[1]) in _LABELS,
    comments=("#",),
)


def label_of(text: str) -> bool:
    """True for vandalism."""
    try:
        return _LABELS[_spelling(text)]
    except KeyError:
        raise ValueError(text) from None


def _spelling(text: str) -> str:
    return re.sub(r"^([01])[.,]0+$", r"\1", text.strip().lower())


def edit_id_of(cell: str, place: str) -> str:
    """Undoes what spreadsheets and data frames do to a whole number: `1001.0` and `1,001` are 1001."""
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", cell):
        raise UserError(f"{place}: the edit_id is {cell!r}, which has lost digits. Save the column as text.")
    if grouped := re.fullmatch(r"([1-9]\d{0,2}(?:[,'’\s]\d{3})+)(?:\.0+)?|([1-9]\d{0,2}(?:\.\d{3}){2,})", cell):
        return re.sub(r"\D", "", grouped[1] or grouped[2])
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", cell)


class Totals:
    """Tells a row such as "Total" under a table from its edits, in any language."""

    def __init__(self) -> None:
        self._ids_have_digits: bool | None = None

    def is_total(self, edit_id: str, cells: Iterable[str]) -> bool:
        """Call it for each row in order. A total has words in place of an id, and no letter in `cells`."""
        is_id = " " not in edit_id and bool(re.search(r"\d|://", edit_id))
        rest = "".join(cells).strip()
        is_below_edits = self._ids_have_digits is not None
        if is_below_edits and not is_id and (self._ids_have_digits or not rest) and not any(map(str.isalpha, rest)):
            return True
        self._ids_have_digits = is_id and self._ids_have_digits is not False
        return False


@dataclass
class EditLabels:
    by_edit: dict[tuple[str, str], bool] = field(default_factory=dict)
    """By wiki, in lower case, and id. An empty wiki matches every wiki."""
    conflicts: list[str] = field(default_factory=list)
    """Messages about rows that disagree or were skipped."""

    def of(self, wiki: str, edit_id: str) -> bool | None:
        return self.by_edit.get((wiki.lower(), edit_id), self.by_edit.get(("", edit_id)))

    def of_wiki_edits(self) -> dict[tuple[str, str], bool]:
        """The rest label a crawled page's change: the id is its address, and the wiki `run-` and the run's number."""
        return {key: label for key, label in self.by_edit.items() if "://" not in key[1]}


def read_edit_labels(path: Path) -> EditLabels:
    labels, lines = EditLabels(), {}
    if not path.exists():
        return labels
    table, totals = read_table(path, LAYOUT), Totals()
    labels.conflicts += table.summary(*table.columns)
    for row, cell, text, wiki in zip(table.rows, *map(table.column, LAYOUT.headerless), strict=True):
        if not text:
            continue
        place = f"{path}, {row.place}"
        edit_id = edit_id_of(cell, place)
        if totals.is_total(edit_id, [text]):
            labels.conflicts.append(f"{place} labels no edit, and was skipped: {cell[:40]!r}.")
            continue
        if not edit_id or _spelling(text) not in _LABELS:
            raise UserError(
                f"{place}: the edit_id is {edit_id[:80]!r} and the label {text[:40]!r}. "
                "Each row needs an id, and `vandalism` or `regular`."
            )
        key, label = (wiki.lower(), edit_id), label_of(text)
        if labels.by_edit.get(key, label) != label:
            labels.conflicts.append(f"{path}: lines {lines[key]} and {row.line} differ on {edit_id}; the later counts.")
        labels.by_edit[key], lines[key] = label, row.line
    return labels
