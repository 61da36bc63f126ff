"""Giving labels and taking them back, in files that their owner may be editing at the same time."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ...store.errors import UserError
from ...store.label_origins import CHECKED, LabelOrigins
from ...store.project import ProjectFolder
from ...store.urls import from_typed
from ...store.user_files import edit_labels, spam_labels
from ...store.user_files.topic_labels import OFF_TOPIC, TOPIC_LABELS
from ...store.wording import counted
from .answers import File, Labelling, row_for
from .description_text import DescriptionFormat
from .label_text import Cells, FileFormat, LabelFormat
from .seed_text import RefusalFormat, SeedFormat
from .undo import ReplacedBytes, UndoRecord
from .updating import contents, update

_MAX_UNDO = 500


class LabelPaths(NamedTuple):
    topics: Path
    spam: Path
    edits: Path


class SavedLabel(NamedTuple):
    number: int
    """What `Labeller.undo` takes."""
    message: str


class OutdatedPageError(UserError):
    """The labels have changed since the page that sent a request was drawn."""


class Labeller:
    def __init__(
        self, project: ProjectFolder, paths: Callable[[], LabelPaths], seeds_path: Callable[[], Path] | None = None
    ) -> None:
        self.paths, self._project, self._seeds_path = paths, project, seeds_path or (lambda: project.seeds)
        self.origins = LabelOrigins(project)
        self._undo_records: dict[int, UndoRecord] = {}
        self._numbers = count(1)

    def labels(self, file: File, redirects: Mapping[str, str]) -> dict[Hashable, str]:
        """By page, by host or page, or by wiki and id."""
        path = self._path(file)
        return self._format(file, redirects).read(contents(path) or b"", str(path))

    def descriptions(self) -> dict[str, str]:
        """By topic, as the file spells it."""
        path = self._project.descriptions
        return DescriptionFormat().by_topic(contents(path) or b"", str(path))

    def give(self, action: Labelling, redirects: Mapping[str, str]) -> SavedLabel:
        """`redirects` lets a row under a page's old address count as that page's."""
        path, form = self._path(action.file), self._format(action.file, redirects)
        rows: dict[Hashable, Cells] = {}
        known: dict[Hashable, str] = {}

        def labelled(data: bytes | None) -> bytes:
            nonlocal rows, known
            known = form.read(data or b"", str(path))
            rows = self._rows(action, form, known)
            return form.write(data or b"", str(path), list(rows.values()))

        with self._locked():
            before, after = update(path, labelled)
            origin = action.group or (action.is_check and CHECKED)
            origins = {key: [origin, row["label"]] if origin else None for key, row in rows.items()}
            saved = SavedLabel(next(self._numbers), _message(action, list(rows.values()), path))
            self._undo_records[saved.number] = UndoRecord(
                saved.message,
                path,
                form,
                rows,
                earlier={key: known.get(key, "") for key in rows},
                earlier_origins=self.origins.update(origins) if action.file == "topics" else {},
                exact=ReplacedBytes.between(before, after or b""),
            )
            self._undo_records.pop(saved.number - _MAX_UNDO, None)
        return saved

    def undo(self, number: int) -> str:
        """Takes back one answer. A label that was given or changed since, anywhere, stays."""
        with self._locked():
            if not (record := self._undo_records.get(number)):
                raise OutdatedPageError("There is nothing to undo.")
            for key, other in self._undo_records.items():
                if key > number and other.path == record.path:
                    record.hand_over_to(other)
            update(record.path, record.undone)
            self.origins.update(record.earlier_origins)
            del self._undo_records[number]
        return record.message if record.rows else f"{record.message}. A later answer stays."

    def _rows(self, action: Labelling, form: FileFormat, known: Mapping[Hashable, str]) -> dict[Hashable, Cells]:
        """The rows to write, given the labels that the file has now. A group that has labelled pages renames them."""
        renamed = self.origins.pages(known).get(action.group) if action.group else None
        rows = [row_for(action, item) for item in renamed or [*action.items, *action.besides]]
        by_key = {form.key_of(row): row for row in rows}
        if action.group and not renamed:
            by_key = {key: row for key, row in by_key.items() if key not in known}
        seen = {form.key_of(row_for(action, item)): label for item, label in action.seen.items()}
        if not by_key or any(known.get(key, "").strip() != label for key, label in seen.items()):
            what = "description has" if action.file == "descriptions" else "labels have"
            raise OutdatedPageError(f"Not saved: the {what} changed in the meantime. Look again.")
        return by_key

    def _path(self, file: File) -> Path:
        if file == "seeds":
            return self._seeds_path()
        fixed = {"refusals": self._project.refused_seeds, "descriptions": self._project.descriptions}
        return fixed.get(file) or getattr(self.paths(), file)

    def _format(self, file: File, redirects: Mapping[str, str]) -> FileFormat:
        def followed(url: str | None) -> str | None:
            return redirects.get(url or "", url)

        formats: dict[File, FileFormat] = {
            "topics": LabelFormat(TOPIC_LABELS, lambda cells: followed(from_typed(cells["url"]))),
            "spam": LabelFormat(spam_labels.LAYOUT, lambda cells: followed(spam_labels.target_of(cells["host"]))),
            "edits": LabelFormat(edit_labels.LAYOUT, lambda cells: (cells.get("wiki", "").lower(), cells["edit_id"])),
            "descriptions": DescriptionFormat(),
            "seeds": SeedFormat(),
            "refusals": RefusalFormat(),
        }
        return formats[file]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Against other threads, and other review pages of this project."""
        try:
            with self._project.locked("labels", wait=True):
                yield
        except OSError as error:
            raise UserError(f"Cannot write {error.filename or 'the labels'}: {error.strerror}.") from error


def _message(action: Labelling, rows: list[Cells], path: Path) -> str:
    label = rows[0]["label"]
    if action.file == "descriptions":
        return f"{'The' if label else 'The removal of the'} description of {action.items[0]}"
    said = {
        "seeds": f"added to {path.name}, for the next crawl",
        "refusals": "refused as a seed",
    }.get(action.file, "off-topic" if label == OFF_TOPIC else label)
    about = counted(len(rows), "page") if action.group or len(action.items) > 1 else action.items[0]
    return "; ".join([f"{said}: {about}", *(f"{label}: {item}" for item, label in action.besides.items())])
