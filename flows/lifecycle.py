"""Around the stages of a run: the lock, tonight's database and workers, and what happens if it fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from ..features.encoder import Encoder
from ..store.errors import UserError
from ..store.generations import building, last_trial_id
from ..store.memory import reuse_freed_memory
from ..store.page_store import PageStore
from ..store.project import ProjectFolder
from ..store.queries import SQL
from ..store.reading import open_results
from .alerts import check_addresses, send_alert
from .budget import MemoryBudget
from .compute import batch_runner_for, workers_for
from .context import RunContext
from .inputs import InputHistory, RunRequest
from .journal import record_side_run, side_runs
from .reminders import Reminders
from .runner import Runner
from .settings import Settings, alert_urls, load_settings
from .stage import disk_errors
from .user_code import check_classifier, load_object


@contextmanager
def open_run(project: ProjectFolder, request: RunRequest, runner: Runner) -> Iterator[RunContext | None]:
    """None for a scheduled run that another run has made unnecessary."""
    with _alert_on_failure(project, request), disk_errors(project):
        settings = load_settings(project)
        _check_before_crawling(project, settings, request)
        with project.locked(wait=request.due_at is not None):
            if _is_unnecessary(project, request):
                yield None
                return
            with _context(project, settings, request, runner) as run:
                yield run


def _check_before_crawling(project: ProjectFolder, settings: Settings, request: RunRequest) -> None:
    """A mistake found here costs no crawl, and a mistyped folder gains no file."""
    check_addresses(settings.alerts.urls)
    InputHistory(project).inputs_for(request, settings.crawl.hops)
    if settings.topics.classifier:
        check_classifier(project.folder, settings.topics.classifier)
    for reference in () if request.erase else settings.pipeline.extra_stages:  # `forget` goes on without them.
        if not callable(load_object(project.folder, reference)):
            raise UserError(f'"{reference}" of [pipeline] extra_stages is no function.')


def _is_unnecessary(project: ProjectFolder, request: RunRequest) -> bool:
    project.restore_link()
    if request.due_at is None or not project.results.exists():
        return request.due_at is not None and request.no_crawl
    with open_results(project) as results:
        return bool(
            results.execute(SQL["runs_since"], {"since": request.due_at, "no_crawl": request.no_crawl}).fetchone()
        )


@contextmanager
def _context(project: ProjectFolder, settings: Settings, request: RunRequest, runner: Runner) -> Iterator[RunContext]:
    started_at, history = datetime.now(UTC), InputHistory(project)
    inputs = history.inputs_for(request, settings.crawl.hops)
    budget = MemoryBudget.of(settings.compute)
    reuse_freed_memory()
    with building(project, history.goes_on_with_trial(inputs, settings.crawl.hops), budget.database_gb) as db:
        side_run_ids = [row["run_id"] for row in side_runs(project)]
        run_id = max(*db.column(SQL["last_run_id"]), last_trial_id(project), *side_run_ids) + 1
        db.carry_over("models", "model_metrics", "remembered")
        try:
            with workers_for(settings.compute, runner) as workers:
                page_store = PageStore(project.page_store)
                encoder = _encoder(project, settings, page_store, runner)
                run = RunContext(
                    project, settings, request, inputs, run_id, started_at, db, page_store, runner, workers, encoder
                )
                yield replace(run, batch_runner=batch_runner_for(workers, budget), reminders=Reminders.load(db))
        except Exception as error:
            times = {"started_at": started_at, "finished_at": datetime.now(UTC)}
            record_side_run(project, {"run_id": run_id, "status": "failed", "message": _message(error), **times})
            raise


def _encoder(project: ProjectFolder, settings: Settings, page_store: PageStore, runner: Runner) -> Encoder | None:
    """It is made before the crawl, so that a model that cannot be used costs none."""
    if not settings.topics.encoder:
        return None
    n_jobs = -1 if settings.compute.dask_address else settings.compute.processes or -1
    return Encoder(settings.topics.encoder, project.folder, page_store.vectors, n_jobs, runner.progress)


@contextmanager
def _alert_on_failure(project: ProjectFolder, request: RunRequest) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with suppress(UserError):  # The alerts' own settings are at fault, or a flag is: then someone is watching.
            if not _is_trial(project, request):
                title = f"crawl-classify: a run of {project.folder.name} failed"
                for problem in send_alert(alert_urls(project), title, _message(error), failure=True):
                    error.add_note(problem)
        raise


def _is_trial(project: ProjectFolder, request: RunRequest) -> bool:
    if not (request.seeds or request.warc or request.hops is not None or request.labels or request.spam_labels):
        return False
    history, hops = InputHistory(project), load_settings(project).crawl.hops
    inputs = history.marked_if_trial(history.inputs_for(request, hops), hops)
    return inputs.trial or inputs.tries_labels


def _message(error: Exception) -> str:
    """The text of an exception that we did not write may quote a secret."""
    if isinstance(error, UserError):
        return str(error)
    return f"A fault in crawl-classify ({type(error).__name__}); see the log."
