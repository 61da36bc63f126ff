"""Giving labels and taking them back, in files that their owner may be editing at the same time."""

import fcntl
import re
import shutil
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field
from rapidfuzz.distance import Postfix, Prefix

from ...store.errors import UserError
from ...store.files import replacing, sync
from ...store.formulas import FORMULA
from ...store.project import ProjectFolder
from ...store.urls import from_typed
from ...store.user_files import edit_labels, spam_labels
from ...store.user_files.forgotten import entry_for
from ...store.user_files.topic_labels import OFF_TOPIC, TOPIC_LABELS
from ...store.wording import counted
from .group_labels import GroupLabels, Origin
from .label_text import Cells, FileFormat, LabelFormat
from .seed_text import ADDED, REFUSED, RefusalFormat, SeedFormat

MAX_LABEL_CHARACTERS = 200
_MAX_UNDO = 500
_ATTEMPTS = 5
_VERDICTS = {"spam": ("spam", "nonspam"), "edits": ("vandalism", "regular"), "seeds": (ADDED,), "refusals": (REFUSED,)}
_FORMULA = re.compile(FORMULA)

LabelFileName = Literal["topics", "spam", "edits"]
File = Literal[LabelFileName, "seeds", "refusals"]


class LabelPaths(NamedTuple):
    topics: Path
    spam: Path
    edits: Path


class Labelling(BaseModel):
    """One action of a person."""

    file: File
    items: list[str] = Field(min_length=1, max_length=1000)
    """Pages, hosts, or the ids of edits."""
    label: str
    wiki: str = ""
    group: str = ""
    """The cluster or proposal that the answer is about. Such an answer never changes a label given by hand."""
    confirms: str | None = None
    """For an answer that only confirms a page's card: the label that the file had when the card was drawn, or ""."""


class SavedLabel(NamedTuple):
    number: int
    """What `Labeller.undo` takes."""
    message: str


class OutdatedPageError(UserError):
    """The labels have changed since the page that sent a request was drawn."""


@dataclass
class _UndoRecord:
    message: str
    path: Path
    form: FileFormat
    rows: dict[Hashable, Cells]
    earlier: dict[Hashable, str]
    earlier_origins: dict[Hashable, Origin | None]
    head: int
    tail: int
    replaced: bytes | None
    """The bytes that were replaced, between the file's unchanged head and tail. None if there was no file."""
    digest: int | None
    """Of the file as it was left. None once the earlier bytes must not come back."""


class _EditedMeanwhileError(Exception):
    pass


class Labeller:
    def __init__(
        self, project: ProjectFolder, paths: Callable[[], LabelPaths], seeds_path: Callable[[], Path] | None = None
    ) -> None:
        self.paths, self._project, self._seeds_path = paths, project, seeds_path or (lambda: project.seeds)
        self.groups = GroupLabels(project.state / "group_labels.json")
        self._undo_records: dict[int, _UndoRecord] = {}
        self._numbers = count(1)

    def labels(self, file: File, redirects: Mapping[str, str]) -> dict[Hashable, str]:
        """By page, by host or page, or by wiki and id."""
        path = self._path(file)
        return self._format(file, redirects).read(_read(path) or b"", str(path))

    def give(self, action: Labelling, redirects: Mapping[str, str]) -> SavedLabel:
        """`redirects` lets a row under a page's old address count as that page's."""
        label, path, form = _checked(action), self._path(action.file), self._format(action.file, redirects)
        rows: dict[Hashable, Cells] = {}
        known: dict[Hashable, str] = {}

        def labelled(data: bytes | None) -> bytes:
            nonlocal rows, known
            known = form.read(data or b"", str(path))
            rows = self._rows(action, label, form, known)
            return form.write(data or b"", str(path), list(rows.values()))

        with self._locked():
            before, after = _update(path, labelled)
            origin = [action.group, label] if action.group else None
            origins = self.groups.update(dict.fromkeys(rows, origin)) if action.file == "topics" else {}
            about = counted(len(rows), "page") if action.group or len(rows) > 1 else action.items[0]
            said = {"seeds": f"added to {path.name}, for the next crawl", "refusals": "refused as a seed"}.get(
                action.file
            )
            message, number = f"{said or ('off-topic' if label == OFF_TOPIC else label)}: {about}", next(self._numbers)
            earlier = {key: known.get(key, "") for key in rows}
            head, tail = _common_ends(before or b"", after or b"")
            replaced = before and before[head : len(before) - tail]
            self._undo_records[number] = _UndoRecord(
                message, path, form, rows, earlier, origins, head, tail, replaced, hash(after)
            )
            self._undo_records.pop(number - _MAX_UNDO, None)
        return SavedLabel(number, message)

    def undo(self, number: int) -> str:
        """Takes back one answer. A label that was given or changed since, anywhere, stays."""
        with self._locked():
            if not (record := self._undo_records.get(number)):
                raise OutdatedPageError("There is nothing to undo.")
            later = [other for key, other in self._undo_records.items() if key > number and other.path == record.path]
            for other in later:
                _merge_into_later(record, other)
            _update(record.path, lambda data: _undone(record, data))
            self.groups.update(record.earlier_origins)
            del self._undo_records[number]
        return record.message if record.rows else f"{record.message}. A later answer stays."

    def _rows(
        self, action: Labelling, label: str, form: FileFormat, known: Mapping[Hashable, str]
    ) -> dict[Hashable, Cells]:
        """The rows to write, given the labels that the file has now. A group that has labelled pages renames them."""
        renamed = self.groups.pages(known).get(action.group) if action.group else None
        rows = [_row(action, item) | {"label": label} for item in renamed or action.items]
        rows = [row | {"wiki": action.wiki} for row in rows] if action.file == "edits" else rows
        by_key = {form.key_of(row): row for row in rows}
        if action.group and not renamed:
            by_key = {key: row for key, row in by_key.items() if key not in known}
        if not by_key or any(action.confirms not in (None, known.get(key, "")) for key in by_key):
            raise OutdatedPageError("Not saved: the labels have changed since this card was drawn. Look again.")
        return by_key

    def _path(self, file: File) -> Path:
        if file == "seeds":
            return self._seeds_path()
        return self._project.refused_seeds if file == "refusals" else getattr(self.paths(), file)

    def _format(self, file: File, redirects: Mapping[str, str]) -> FileFormat:
        def followed(url: str | None) -> str | None:
            return redirects.get(url or "", url)

        if file in ("seeds", "refusals"):
            return SeedFormat() if file == "seeds" else RefusalFormat()
        if file == "topics":
            return LabelFormat(TOPIC_LABELS, lambda cells: followed(from_typed(cells["url"])))
        if file == "spam":
            return LabelFormat(spam_labels.LAYOUT, lambda cells: followed(spam_labels.target_of(cells["host"])))
        return LabelFormat(edit_labels.LAYOUT, lambda cells: (cells.get("wiki", "").lower(), cells["edit_id"]))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Against other threads, and other review pages of this project."""
        try:
            with (self._project.state / "labels.lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
        except OSError as error:
            raise UserError(f"Cannot write {error.filename or 'the labels'}: {error.strerror}.") from error


def _checked(action: Labelling) -> str:
    label = " ".join(action.label.split())
    if action.file in _VERDICTS and label not in _VERDICTS[action.file]:
        raise UserError(f"The label must be {' or '.join(_VERDICTS[action.file])}.")
    if (
        not label.strip("/ ")
        or len(label) > MAX_LABEL_CHARACTERS
        or not label.replace("\u200c", "").replace("\u200d", "").isprintable()
    ):
        raise UserError(f"A topic's name takes 1 to {MAX_LABEL_CHARACTERS} printable characters.")
    if _FORMULA.match(label):
        raise UserError(f"A spreadsheet would take a name that starts with {label[0]} for a formula. Choose another.")
    return label


def _row(action: Labelling, item: str) -> dict[str, str]:
    if action.file == "edits":
        if all(text.strip() and text.isprintable() and not _FORMULA.match(text) for text in (item, action.wiki)):
            return {"edit_id": item}
    elif url := from_typed(item if "://" in item else f"http://{item}/"):
        if action.file == "refusals":
            return {"url": url if "://" in item else entry_for(item)}
        if action.file != "spam":
            return {"url": url}
        if "://" in item:
            return {"host": spam_labels.cell_for_page(url)}
        if host := spam_labels.target_of(url):
            return {"host": url if _FORMULA.match(host) else host}
    raise UserError(f"{item[:80]!r} cannot be written as a row of the label file.")


def _merge_into_later(undone: _UndoRecord, later: _UndoRecord) -> None:
    """Rows that a later answer also wrote become that answer's alone, with what they held before both."""
    undone.digest = later.digest = None
    for key in undone.rows.keys() & later.rows.keys():
        if later.earlier[key] == undone.rows.pop(key)["label"]:
            later.earlier[key] = undone.earlier[key]
        if key in undone.earlier_origins:
            later.earlier_origins[key] = undone.earlier_origins.pop(key)


def _undone(record: _UndoRecord, data: bytes | None) -> bytes | None:
    if data is None:
        return None
    if hash(data) == record.digest:
        head, tail = data[: record.head], data[len(data) - record.tail :]
        return None if record.replaced is None else head + record.replaced + tail
    now = record.form.read(data, str(record.path))
    rows = [row | {"label": record.earlier[key]} for key, row in record.rows.items() if now.get(key) == row["label"]]
    return record.form.write(data, str(record.path), rows) if rows else data


def _common_ends(before: bytes, after: bytes) -> tuple[int, int]:
    head = Prefix.similarity(before, after)
    return head, Postfix.similarity(before[head:], after[head:])


def _update(path: Path, change: Callable[[bytes | None], bytes | None]) -> tuple[bytes | None, bytes | None]:
    """Starts again if the file is saved by someone else meanwhile. Returns its bytes before and after."""
    path = path.resolve()
    for _ in range(_ATTEMPTS):
        before = _read(path)
        if (after := change(before)) is None:
            path.unlink(missing_ok=True)
            return before, after
        with suppress(_EditedMeanwhileError):
            with replacing(path) as scratch:
                scratch.write_bytes(after)
                if before is not None:
                    shutil.copymode(path, scratch)
                sync(scratch)  # The slow part comes before the last check.
                if _read(path) != before:
                    raise _EditedMeanwhileError
            return before, after
    raise UserError(f"{path} keeps changing, so the label was not written. Try again.")


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
