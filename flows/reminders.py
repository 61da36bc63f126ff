"""Advice that stays true from night to night, and that the summary therefore gives only once."""

import hashlib
import json
from dataclasses import dataclass, field

from ..store.database import Database
from ..store.queries import SQL
from .results import Note

_NAME = "reminders"


@dataclass
class Reminders:
    earlier: set[tuple[str, str]] = field(default_factory=set)
    """The key of each reminder of the last run."""
    subjects: dict[Note, str] = field(default_factory=dict)
    """The reminders of this run."""

    @classmethod
    def load(cls, db: Database) -> "Reminders":
        stored = db.column(SQL["remembered"], {"name": _NAME})
        return cls({(stage, digest) for value in stored for stage, digest in json.loads(value)})

    @property
    def repeated(self) -> frozenset[Note]:
        return frozenset(note for note, subject in self.subjects.items() if _key(note, subject) in self.earlier)

    def store(self, db: Database, has_crawled: bool) -> None:
        """A run with no crawl cannot tell whether the crawl's reminders still hold."""
        current = {_key(note, subject) for note, subject in self.subjects.items()}
        current |= {(stage, digest) for stage, digest in self.earlier if stage == "crawl" and not has_crawled}
        db.execute(SQL["remember"], {"name": _NAME, "value": json.dumps(sorted(current))})


def _key(note: Note, subject: str) -> tuple[str, str]:
    """Only a digest is kept, since a subject may name a page that is later forgotten."""
    return note.stage, hashlib.sha256(subject.encode(errors="replace")).hexdigest()[:16]
