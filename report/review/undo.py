"""What it takes to undo one answer."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from rapidfuzz.distance import Postfix, Prefix

from ...store.label_origins import Origin
from .label_text import Cells, FileFormat


class ReplacedBytes(NamedTuple):
    """The part of a file that an answer replaced, between an unchanged head and tail."""

    head: int
    tail: int
    replaced: bytes | None
    """None if there was no file."""
    digest: int
    """Of the file as it was left."""

    @classmethod
    def between(cls, before: bytes | None, after: bytes) -> Self:
        earlier = before or b""
        head = Prefix.similarity(earlier, after)
        tail = Postfix.similarity(earlier[head:], after[head:])
        return cls(head, tail, before and before[head : len(before) - tail], hash(after))

    def restored(self, data: bytes) -> bytes | None:
        return None if self.replaced is None else data[: self.head] + self.replaced + data[len(data) - self.tail :]


@dataclass
class UndoRecord:
    message: str
    path: Path
    form: FileFormat
    rows: dict[Hashable, Cells]
    earlier: dict[Hashable, str]
    earlier_origins: dict[Hashable, Origin | None]
    exact: ReplacedBytes | None
    """None once the earlier bytes must not come back."""

    def hand_over_to(self, later: Self) -> None:
        """Rows that a later answer also wrote become that answer's alone, with what they held before both."""
        self.exact = later.exact = None
        for key in self.rows.keys() & later.rows.keys():
            if later.earlier[key] == self.rows.pop(key)["label"]:
                later.earlier[key] = self.earlier[key]
            if key in self.earlier_origins:
                later.earlier_origins[key] = self.earlier_origins.pop(key)

    def undone(self, data: bytes | None) -> bytes | None:
        """The file without this answer. If it has changed since, only rows that still hold the answer go back."""
        if data is None:
            return None
        if self.exact and hash(data) == self.exact.digest:
            return self.exact.restored(data)
        now = self.form.read(data, str(self.path))
        unchanged = [key for key, row in self.rows.items() if now.get(key, "").strip() == row["label"]]
        rows = [self.rows[key] | {"label": self.earlier[key]} for key in unchanged]
        return self.form.write(data, str(self.path), rows) if rows else data
