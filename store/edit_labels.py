"""labels/edits.csv: what a person said about wiki edits, and about changes of crawled pages."""

from dataclasses import dataclass, field
from pathlib import Path

from .errors import UserError
from .tables import Layout, read_table

_SPELLINGS = {True: "vandalism vandal 1 true yes", False: "regular ok 0 false no"}
_LABELS: dict[str, bool] = {word: label for label, words in _SPELLINGS.items() for word in words.split()}
LAYOUT = Layout(
    required=("edit_id", "label"),
    aliases={"edit_id": ("editid", "rev_id", "revid", "id"), "label": ("class",)},
    headerless=("edit_id", "label", "wiki"),
    is_data=lambda cells: len(cells) > 1 and cells[1].strip().lower() in _LABELS,
)


def label_of(text: str) -> bool:
    """True for vandalism."""
    try:
        return _LABELS[text.strip().lower()]
    except KeyError:
        raise ValueError(text) from None


@dataclass
class EditLabels:
    by_edit: dict[tuple[str, str], bool] = field(default_factory=dict)
    """By wiki, in lower case, and id. An empty wiki stands for any."""
    conflicts: list[str] = field(default_factory=list)

    def of(self, wiki: str, edit_id: str) -> bool | None:
        return self.by_edit.get((wiki.lower(), edit_id), self.by_edit.get(("", edit_id)))

    def of_wiki_edits(self) -> dict[tuple[str, str], bool]:
        """The rest label a crawled page's change: the id is its address, and the wiki `run-` and the run's number."""
        return {key: label for key, label in self.by_edit.items() if "://" not in key[1]}


def read_edit_labels(path: Path) -> EditLabels:
    labels, lines = EditLabels(), {}
    if not path.exists():
        return labels
    table = read_table(path, LAYOUT)
    for row, edit_id, text, wiki in zip(table.rows, *map(table.column, LAYOUT.headerless), strict=True):
        if not text:
            continue
        if not edit_id or text.lower() not in _LABELS:
            raise UserError(
                f"{path}, line {row.line}: the edit_id is {edit_id[:80]!r} and the label {text[:40]!r}. "
                "Each row needs an id, and `vandalism` or `regular`."
            )
        key, label = (wiki.lower(), edit_id), label_of(text)
        if labels.by_edit.get(key, label) != label:
            labels.conflicts.append(f"{path}: lines {lines[key]} and {row.line} differ on {edit_id}; the later counts.")
        labels.by_edit[key], lines[key] = label, row.line
    return labels
