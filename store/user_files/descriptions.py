"""labels/descriptions.csv: a sentence or a few words for each topic."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..wording import listed
from .columns import Layout, TypedRow, names_a_column
from .tables import LabelFile, read_table

_OTHER_SEPARATOR = re.compile(
    r"(?P<of_tables>[\t;|])|(?P<wide>[\uff0c\uff1b])|[,\uff1a]|:(?!/)| [-\u2013\u2014=] "
    r"|^[“„«][^“”»]*$"  # Curly quotation marks protect no comma.
)
_WRAPPED_FROM = 2  # spaces of further indent; one may be a slip

_WITH_HEADER = Layout(
    required=("topic", "description"),
    aliases={
        "topic": ("topics", "label", "labels", "category", "categories", "class", "subject", "name"),
        "description": ("descriptions", "desc", "definition", "keywords", "summary"),
    },
    comments=("# ", "##", "```"),
    ends_in_prose="description",
)


def _is_description(cells: list[str]) -> bool:
    """Whether a line of a file with no header is a topic's name and then some words."""
    is_name = not re.search(r"[\t;|]|: ", cells[0]) and not names_a_column(cells[:1], _WITH_HEADER)
    return is_name and len(re.findall(r"[a-zA-Z\xc0-\u024f]+|[^\x00-\u024f]", " ".join(cells[1:]))) > 1


def _as_meant(row: TypedRow) -> list[str]:
    """Any words can be a topic's name, so a line that was typed in another form would silently become one."""
    name, rest = row.cells[0].strip(), row.cells[1:]
    if not name or row.written.lstrip().startswith('"'):
        return row.cells
    if name.startswith("#") and not "".join(rest).strip():
        return []
    if not row.written:
        return row.cells
    if name.startswith("#"):
        raise UserError(
            f"{row.place} may be a comment or a topic. Put a space after # for a comment, or quotation marks around "
            "the topic's name."
        )
    if row.above and _indent(row.written) >= _indent(row.above) + _WRAPPED_FROM:
        raise UserError(
            f"{row.place} is indented, so it may continue the line above. Join the two lines, or remove the indent."
        )
    return _split_after_name(row)


def _split_after_name(row: TypedRow) -> list[str]:
    """A name with punctuation is taken whole if its row is as a spreadsheet would save it."""
    name, rest = row.cells[0].strip(), row.cells[1:]
    if not (mark := _OTHER_SEPARATOR.search(name)):
        return row.cells
    after = row.written.partition(row.separator)[2]
    is_regular = 1 < len(row.cells) <= row.width and not re.match(r" +\w", after)
    if is_regular and not mark["of_tables"]:
        return row.cells
    if not is_regular and (mark["of_tables"] or mark["wide"]):
        return [name[: mark.start()], row.separator.join([name[mark.end() :], *rest]).strip().strip('"')]
    raise UserError(
        f"{row.place}: it is not clear where the topic's name ends in {name[:60]!r}. Put {row.separator!r} after the "
        "name, or quotation marks around it."
    )


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


DESCRIPTIONS = replace(_WITH_HEADER, headerless=("topic", "description"), is_data=_is_description, as_meant=_as_meant)


class Description(NamedTuple):
    topic: str
    """As it was written. `flows.labels.match_descriptions` spells it as the labels do."""
    text: str
    """May be empty: then the topic's name is all that describes it."""
    place: str


def read_descriptions(path: Path) -> LabelFile[Description]:
    """The rows that name a topic, in order. A missing file has none."""
    if not path.exists():
        return LabelFile([], [])
    table, descriptions, unnamed = read_table(path, DESCRIPTIONS), [], []
    for row, topic, text in zip(table.rows, table.column("topic"), table.column("description"), strict=True):
        if topic:
            descriptions.append(Description(topic, " ".join(text.split()), f"{path.name}, {row.place}"))
        elif text:
            unnamed.append(row.place)
    remarks = table.summary("topic", "description")
    if unnamed:
        remarks.append(f"{path.name}: rows that lack a topic were skipped: {listed(unnamed)}")
    return LabelFile(descriptions, remarks)
