"""What a run and the other operations return. It imports little, since the Python interface names these too."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ..store.wording import counted, listed, stage_name


class Note(NamedTuple):
    """One line of a run's summary. Lines of the kind "attention" are also sent as alerts."""

    stage: str
    kind: Literal["note", "skipped", "attention"]
    text: str


@dataclass(frozen=True)
class RunSummary:
    """A finished run. The view `runs` has more about it."""

    run_id: int
    pages: int
    notes: list[Note]
    seconds: dict[str, float]
    """The time that each stage took."""
    results: Path
    report: Path
    repeated: frozenset[Note] = frozenset()
    """The notes that only repeat a reminder of the last run."""

    def lines(self) -> list[tuple[str, str, str]]:
        """The summary as it is shown: a heading, the kind and the text of each note that is no repeat."""
        return [
            (stage_name(note.stage), note.kind, note.text if note.kind == "note" else f"{note.kind}: {note.text}")
            for note in self.notes
            if note not in self.repeated
        ]

    def timings(self, least_s: float = 0) -> str:
        """The seconds of each stage that took at least this long, as one line."""
        return ", ".join(f"{stage_name(stage)} {s:.1f}" for stage, s in self.seconds.items() if s >= least_s)


@dataclass(frozen=True)
class Erasure:
    """What `forget` did. `str()` gives the command's message."""

    entries: list[str]
    """The hosts and addresses, as they are written in `file`."""
    pages: int
    """How many pages were erased."""
    kept_hosts: list[str]
    """Hosts of the same sites that still have pages."""
    file: Path
    run: RunSummary | None
    """The run that wrote the results again. None if there were no results."""

    def __str__(self) -> str:
        text = f"Erased {counted(self.pages, 'page')}. {self.file} keeps out {listed(self.entries, 10)}."
        if self.kept_hosts:
            text += f"\nOther pages of {listed(self.kept_hosts)} are kept. To erase a whole host, give its bare name."
        return text


@dataclass(frozen=True)
class ExportedFile:
    """The file that `export` wrote."""

    path: Path
    contents: str
    """In words, such as "72 pages"."""


@dataclass(frozen=True)
class Classification:
    """What the project's models say of one page. The fields mean the same as in `page_topics` and `results`."""

    source: str
    """The file or the address as it was given, or else such as "page 3"."""
    topic: str | None = None
    best_topic: str | None = None
    confidence: float | None = None
    cluster_name: str | None = None
    cluster_id: int | None = None
    novelty: float | None = None
    title: str | None = None
    quality: str | None = None
    reasons: tuple[str, ...] = ()
    """The sentences that `explain` gives for a topic and a cluster."""
    problem: str | None = None
    """Why the page could not be read. All other fields but `source` are then empty."""


class EditScore(NamedTuple):
    """The result for one wiki edit. `score` is None if the edit's text is hidden or missing."""

    edit_id: str
    score: float | None
    decision: str
    """One of "vandalism", "review" and "ok"."""
    reasons: str


@dataclass(frozen=True)
class EditTraining:
    """What `edits.train` learned from, and which model is now in use."""

    edits: int
    vandal_edits: int
    chosen: str
    candidates: dict[str, dict[str, float]]
    """For each model that was compared, its metrics on held-out edits."""


@dataclass(frozen=True)
class TrainedSpamModel:
    """The model that `spam.train` saved."""

    path: Path
    formula: str | None
    """Only the models "gp" and "gp-ensemble" have one."""
