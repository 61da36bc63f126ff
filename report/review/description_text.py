"""Changing a topic's description in a person's labels/descriptions.csv."""

from collections.abc import Hashable
from dataclasses import dataclass

from ...store.user_files.descriptions import DESCRIPTIONS
from ...store.user_files.tables import parse_table
from ...store.user_files.topic_labels import topic_key
from .label_text import Cells, EditableText, named_rows, rewritten

_NAME_ONLY = " "
"""The text of a row with no words. Unlike an empty text, it keeps the row when an undo writes it back."""


@dataclass(frozen=True)
class DescriptionFormat:
    """A row of `write` has `topic`, and the description as its `label`."""

    def key_of(self, cells: Cells) -> Hashable:
        return topic_key(cells["topic"])

    def by_topic(self, data: bytes, source: str) -> dict[str, str]:
        """The texts of several rows for one topic are joined, as they are in a run."""
        names: dict[Hashable, str] = {}
        texts: dict[str, list[str]] = {}
        for cells in named_rows(parse_table(data, source, DESCRIPTIONS)):
            if key := self.key_of(cells):
                texts.setdefault(names.setdefault(key, cells["topic"]), []).append(cells["description"])
        return {topic: " ".join(" ".join(dict.fromkeys(own)).split()) for topic, own in texts.items()}

    def read(self, data: bytes, source: str) -> dict[Hashable, str]:
        return {topic_key(topic): text or _NAME_ONLY for topic, text in self.by_topic(data, source).items()}

    def write(self, data: bytes, source: str, rows: list[Cells]) -> bytes:
        wanted = {self.key_of(row): {"topic": row["topic"], "description": row["label"]} for row in rows}

        def change(text: str) -> str:
            editable = EditableText(text, parse_table(data, source, DESCRIPTIONS))
            return editable.changed(wanted, self.key_of, "description", is_prose=True)

        def is_right(written: bytes) -> bool:
            expected = self.read(data, source) | {key: cells["description"] for key, cells in wanted.items()}
            found = self.read(written, source)
            return all(found.get(key, "").strip() == expected.get(key, "").strip() for key in found | expected)

        return rewritten(data, source, change, is_right, "Save it as CSV.")
