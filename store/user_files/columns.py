"""What a kind of table looks like, and which columns a header names."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import OSA

from ..errors import UserError


class TypedRow(NamedTuple):
    cells: list[str]
    written: str
    """Its first line of text. Empty in a workbook."""
    above: str
    """That of the row before it, if there is one."""
    separator: str
    width: int
    """How many columns the table has."""
    place: str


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
    repair: Callable[[list[str], str], list[str]] = lambda cells, separator: cells
    """Corrects the cells of a typed line with no header, where the separator split it wrongly."""
    split: Callable[[list[str], str], list[list[str]]] = lambda cells, separator: []
    """A row for each item of a line that lists several. Empty for any other line."""
    comments: tuple[str, ...] = ()
    """How a row starts that is to be left out."""
    default_label: str = ""
    """In a file with no header, the label of a line that holds only its first cell."""
    spell_checked: tuple[str, ...] = ()
    """Names of optional columns. A header that lacks such a column and nearly has its name is refused."""
    ends_in_prose: str = ""
    """A column of free text. Where it comes last, it takes the rest of the line, separators included."""
    as_meant: Callable[[TypedRow], list[str]] | None = None
    """Where the `headerless` columns come first: a row's true cells, or none for a comment. May refuse the row."""


def column_names(cells: list[str], layout: Layout) -> list[str]:
    """In lower case, with underscores for spaces, and aliases replaced."""
    names = [re.sub(r"[\s-]+", "_", cell.strip(' \t\ufeff\xa0"#').lower()) for cell in cells]
    for name, others in layout.aliases.items():
        if name not in names and (other := next((other for other in others if other in names), None)):
            names[names.index(other)] = name
    return names


def names_a_column(cells: list[str], layout: Layout) -> bool:
    return not {*layout.required, *layout.aliases}.isdisjoint(column_names(cells, layout))


def check_spelling(names: list[str], layout: Layout, place: str) -> None:
    for wanted in layout.spell_checked:
        if column_names([wanted], layout)[0] in names:
            continue
        for name in names:
            if name[:1] == wanted[0] and is_typo(name, wanted):
                raise UserError(
                    f"{place}: the column {name!r} looks like a misspelling of {wanted!r}. "
                    f"Call it {wanted}, or give it a clearly different name if it is something else."
                )


def is_typo(typed: str, meant: str) -> bool:
    """Whether one letter was added, dropped, changed or swapped. Short words and other numbers differ on purpose."""
    is_near = max(len(typed), len(meant)) >= 4 and OSA.distance(typed, meant, score_cutoff=1) == 1
    return is_near and re.findall(r"\d+", typed) == re.findall(r"\d+", meant)
