"""labels/topics.csv, and the layout that it shares with tables of seeds."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from ..urls import from_typed, without_secrets
from ..wording import listed
from .columns import Layout
from .tables import LabelFile, read_table
from .typed_lines import rejoined, several_addresses, starts_with_url

OFF_TOPIC = "none"
_OFF_TOPIC_NAMES = re.compile(rf"(?i)[\s/]*({OFF_TOPIC}|(off|no)[\W_]*topic)[\s/]*")
URLS_AND_LABELS = Layout(
    required=("url",),
    aliases={
        "url": ("urls", "seed", "seeds", "seed_url", "link", "links", "address", "page_url", "page", "uri", "href",
                "website", "site", "domain", "host"),
        "label": ("labels", "topic", "topics", "category", "categories", "class", "subject", "tag", "folder"),
    },
    headerless=("url", "label"),
    is_data=starts_with_url,
    repair=rejoined,
    split=several_addresses,
    comments=("#", "```"),
    spell_checked=("label", "labels", "topic", "topics", "category", "subject"),
)  # fmt: skip
TOPIC_LABELS = replace(URLS_AND_LABELS, required=("url", "label"))


class Label(NamedTuple):
    given: str
    url: str | None
    label: str
    place: str


def meant_label(name: str) -> str:
    """`OFF_TOPIC` for the words that the review page and the report use for having no topic. Else the name."""
    return OFF_TOPIC if _OFF_TOPIC_NAMES.fullmatch(name) else name


def topic_key(name: str) -> str:
    """What all spellings of one topic share."""
    name = meant_label(name)
    return "/".join(filter(None, (" ".join(part.split()) for part in normalize("NFC", name).casefold().split("/"))))


def read_labels(path: Path) -> LabelFile[Label]:
    """The rows that have both an address and a label, in order."""
    table, labels, incomplete = read_table(path, TOPIC_LABELS), [], []
    for row, typed, label in zip(table.rows, table.column("url"), table.column("label"), strict=True):
        if typed and label:
            labels.append(Label(without_secrets(typed), from_typed(typed), label, f"{path.name}, {row.place}"))
        elif typed or label:
            incomplete.append(row.place)
    remarks = table.summary("url", "label")
    if incomplete:
        remarks.append(f"{path.name}: rows that lack an address or a label were skipped: {listed(incomplete)}")
    return LabelFile(labels, remarks)
