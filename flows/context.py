"""What every stage is given beside its inputs: the project, its settings, and the places to write to."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import ParamSpec, TypeVar

from ..crawler.workers.local import Workers
from ..features.encoder import Encoder
from ..models.common.parallel import BatchRunner
from ..store.database import Database
from ..store.memory import release_memory
from ..store.model_store import ModelStore
from ..store.page_store import PageStore
from ..store.project import ProjectFolder
from .inputs import Inputs, RunRequest
from .reminders import Reminders
from .results import Note
from .runner import Result, Runner
from .settings import Settings

Arguments = ParamSpec("Arguments")
_Batch = TypeVar("_Batch")


@dataclass(frozen=True)
class RunContext:
    project: ProjectFolder
    settings: Settings
    request: RunRequest
    inputs: Inputs
    run_id: int
    started_at: datetime
    db: Database
    """Tonight's, with the last published one attached as `previous`. All but `UPDATED_IN_PLACE` starts empty."""
    page_store: PageStore
    runner: Runner
    workers: Workers
    encoder: Encoder | None = None
    """None unless [topics] encoder names one."""
    batch_runner: BatchRunner = field(default_factory=BatchRunner)
    stage: str = ""
    notes: list[Note] = field(default_factory=list)
    reminders: Reminders = field(default_factory=Reminders)
    seconds: dict[str, float] = field(default_factory=dict)
    """How long each finished stage took."""

    @property
    def trial(self) -> bool:
        """A trial records no loss, sends no alert and prunes nothing, and no night builds on it."""
        return self.inputs.trial or self.inputs.tries_labels

    @property
    def models(self) -> ModelStore:
        return ModelStore(self.project, self.db, self.run_id)

    def step(self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        """Calls a part of a stage, such as a model's training. Under Prefect it is a task, named as its function."""
        self.runner.progress(work.__name__.strip("_").replace("_", " "))
        result = self.runner.step(work, *args, **kwargs)
        release_memory()
        return result

    def map(self, function: Callable[[_Batch], Result], batches: Iterable[_Batch]) -> Iterator[Result]:
        """The results in order, from this machine's cores or the Dask cluster. The function must be picklable."""
        return self.batch_runner.map(function, batches)

    def note(self, text: str) -> None:
        """A line of the summary."""
        self.notes.append(Note(self.stage, "note", text))

    def remind(self, text: str, subject: str = "") -> None:
        """A line that is not shown if the last run had it too. Give a `subject` if its numbers change each night."""
        self.note(text)
        self.reminders.subjects[self.notes[-1]] = subject or text

    def skip(self, reason: str) -> None:
        """Says why this stage did nothing, and what would turn it on. It counts as a reminder."""
        self.notes.append(Note(self.stage, "skipped", reason))
        self.reminders.subjects[self.notes[-1]] = reason

    def attention(self, text: str) -> None:
        """A line of the summary that also goes into the alert digest."""
        self.notes.append(Note(self.stage, "attention", text))

    def record_metrics(self, task: str, model: str, metrics: Mapping[str, float | None], chosen: bool) -> None:
        common = {"run_id": self.run_id, "task": task, "model": model, "chosen": bool(chosen)}
        self.db.append(
            "model_metrics",
            [
                common | {"metric": name, "value": float(value) if value is not None and math.isfinite(value) else None}
                for name, value in metrics.items()
            ],
        )

    def queue_for_review(self, kind: str, entries: Iterable[tuple[str, str, float]]) -> None:
        """Each entry is an item, the reason and a priority from 0 to 1."""
        rows = [{"kind": kind, "item": item, "reason": why, "priority": float(rank)} for item, why, rank in entries]
        self.db.append("review_queue", rows)
