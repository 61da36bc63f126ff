"""The stage `publish`: swaps in tonight's results, and removes what nothing needs any more."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa

from ...store import generations
from ...store.page_store import links_ids
from ...store.queries import SQL
from ..alerts import keep_for_digest
from ..context import RunContext
from ..inputs import InputHistory
from ..journal import record_side_run
from ..stage import stage
from .history import HistoryResult


@dataclass(frozen=True)
class PublishResult:
    results: Path


@stage(transaction=False, may_retry=False)  # It closes the database that a second attempt would need.
def publish(run: RunContext, recorded: HistoryResult) -> PublishResult:
    _write_summary(run)
    models, copies = set(run.db.column(SQL["model_files"])), run.db.execute(SQL["stored_copies"])
    run.page_store.flush()
    InputHistory(run.project).remember(run.inputs)
    keep_for_digest(run)
    generations.publish(run.project, run.db, run.run_id, run.trial)
    if recorded.has_erased or not (run.request.no_crawl or run.request.warc):
        shutil.rmtree(run.project.staged / "trial" if run.trial else run.project.staged, ignore_errors=True)
    if run.trial:
        record_side_run(run.project, recorded.run_row)
    else:
        _prune(run, copies, models, recorded.has_erased)
    return PublishResult(run.project.results)


def _write_summary(run: RunContext) -> None:
    notes = [note._asdict() for note in run.notes]
    if run.request.no_crawl:  # The night's alerts stay in the report, and are not sent again.
        notes += [alert for alert in run.db.rows(SQL["last_alerts"]) if alert not in notes]
    run.db.write("notes", [{"position": position, **note} for position, note in enumerate(notes)])
    run.reminders.store(run.db, has_crawled=not run.request.no_crawl)
    run.db.execute(SQL["finish_run"], {"now": datetime.now(UTC), "run_id": run.run_id})


def _prune(run: RunContext, copies: pa.Table, models: set[str], has_erased: bool) -> None:
    generations.prune_generations(run.project, 1 if has_erased else run.settings.retention.generations)
    for path in run.project.models.glob("*"):
        if path.name not in models:
            path.unlink()
    if not run.project.staged.exists():  # Or a crawl that was cut short still needs what it stored.
        run.page_store.bodies.prune(_ids(copies, "body_id", "source_body_id"), has_erased)
        run.page_store.records.prune(_ids(copies, "record_id"), has_erased)
        run.page_store.links.prune(_links_ids(copies, "record_id", "record_before_vandalism"), has_erased)
        run.page_store.vectors.prune(run.encoder.used if run.encoder else (), has_erased)


def _ids(copies: pa.Table, *columns: str) -> np.ndarray:
    return np.concatenate([copies[name].drop_null().to_numpy() for name in columns])


def _links_ids(copies: pa.Table, *columns: str) -> np.ndarray:
    parts = (copies.select(["url", name]).drop_null().columns for name in columns)
    return np.concatenate([links_ids(urls, record_ids.to_numpy()) for urls, record_ids in parts])
