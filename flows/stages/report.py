"""The stage `report`: the exports that the settings name, and report.html."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...report.document import render_report
from ...report.exports.kinds import KINDS, export, export_query
from ...report.exports.selection import Selection
from ...store.errors import UserError
from ...store.files import expand_home, replacing
from ...store.reading import open_results
from ..budget import MemoryBudget
from ..context import RunContext
from ..stage import stage
from .publish import PublishResult


@dataclass(frozen=True)
class ReportResult:
    report: Path


@stage(transaction=False)
def report(run: RunContext, _: PublishResult) -> ReportResult:
    _write_exports(run)
    later_notes = [note._asdict() for note in run.notes if note.stage == run.stage]
    memory_gb = MemoryBudget.of(run.settings.compute).report_gb
    with open_results(run.project, memory_gb) as connection, replacing(run.project.report) as scratch:
        scratch.write_text(render_report(run.project, connection, later_notes), encoding="utf-8")
    return ReportResult(run.project.report)


def _write_exports(run: RunContext) -> None:
    """The results are published already, so an export that fails stops neither the others nor the run."""
    exports = list(_exports(run))
    if exports and run.trial:
        run.skip("a trial leaves the files of [exports] as the last night wrote them")
        return
    for name, write in exports:
        run.runner.progress(f"writing {name}")
        try:
            contents = write(run.project.folder / expand_home(name))
            run.note(f"wrote {name}" + (f": {contents}" if contents else ""))
        except UserError as error:
            advice = " If the old file is still there, it may hold erased pages. Delete it." * run.request.erase
            run.attention(f"{name} of [exports] was not written: {error}{advice}")


def _exports(run: RunContext) -> Iterator[tuple[str, Callable[[Path], str]]]:
    settings, memory_gb = run.settings.exports, MemoryBudget.of(run.settings.compute).export_gb()
    for kind in KINDS:
        if name := getattr(settings, kind):
            options = settings.model_dump(include={"markdown", "include_opt_outs"}) if kind == "dataset" else {}
            yield (
                name,
                partial(export, run.project, memory_gb, kind, selection=Selection(where=settings.where), **options),
            )
    for name, query in settings.queries.items():
        yield name, partial(export_query, run.project, memory_gb, query)
