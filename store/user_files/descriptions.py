"""labels/descriptions.csv: a sentence or a few words for each topic."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..wording import listed
from .columns import Layout, names_a_column
from .tables import LabelFile, read_table

_WITH_HEADER = Layout(
    required=("topic", "description"),
    aliases={
        "topic": ("topics", "label", "labels", "category", "categories", "class", "subject", "name"),
        "description": ("descriptions", "desc", "definition", "keywords", "summary"),
    },
    comments=("#", "```"),
    ends_in_prose="description",
)


def _is_description(cells: list[str]) -> bool:
    """Whether a line of a file with no header is a topic's name and then some words."""
    is_name = not re.search(r"[\t;|]|: ", cells[0]) and not names_a_column(cells[:1], _WITH_HEADER)
    return is_name and len(re.findall(r"[a-zA-Z\xc0-\u024f]+|[^\x00-\u024f]", " ".join(cells[1:]))) > 1


DESCRIPTIONS = replace(_WITH_HEADER, headerless=("topic", "description"), is_data=_is_description)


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
