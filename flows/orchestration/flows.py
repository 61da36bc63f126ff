"""The flows. They call the same `refresh` as the command does, with tasks for its stages and shards."""

import atexit
import gc
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from prefect import flow
from prefect.context import FlowRunContext
from prefect.states import Completed, Failed
from pydantic import Field

from ...store.errors import UserError
from ...store.project import ProjectFolder
from ..inputs import RunRequest
from ..pipeline import refresh
from .artifacts import create_artifacts
from .parent_watchdog import exit_with_serve
from .prefect_runner import PrefectRunner


@flow(name="crawl-classify", persist_result=False)
def crawl_classify(
    project: str | Path = ".",
    seeds: str | Path | list[str | Path] | None = None,
    hops: Annotated[int, Field(ge=0)] | None = None,
    no_crawl: bool = False,
    warc: str | Path | list[str | Path] | None = None,
    labels: str | Path | None = None,
    spam_labels: str | Path | None = None,
    accept_loss: bool = False,
    end_trial: bool = False,
) -> Any:
    """Crawls, classifies and publishes results.duckdb. Returns the run's summary.

    Args:
        project: The project's folder. Files below are looked for there first.
        seeds: A file or URL, or a list of them, in place of seeds.csv.
        hops: How many links to follow from a seed, in place of the setting.
        no_crawl: Analyse the stored pages again, with no request.
        warc: One archive or a list, in place of a crawl.
        labels: A file, in place of labels/topics.csv.
        spam_labels: A file, in place of labels/spam.csv.
        accept_loss: Publish a crawl that loses over half of the pages.
        end_trial: Bring back the last night's results after a trial, with no request.
    """
    folder = ProjectFolder(project).folder

    def located(name: str | Path | None) -> str | None:
        return str(folder / name if "://" not in str(name) and (folder / name).is_file() else name) if name else None

    def all_located(names: str | Path | list[str | Path] | None) -> tuple[str, ...]:
        return tuple(filter(None, map(located, names if isinstance(names, list) else [names])))

    files = {"seeds": all_located(seeds), "labels": located(labels), "spam_labels": located(spam_labels)}
    flags = {"no_crawl": no_crawl or end_trial, "accept_loss": accept_loss, "end_trial": end_trial}
    return _refresh(folder, warc=all_located(warc), hops=hops, **flags, **files)


@flow(name="recluster", persist_result=False)
def recluster(project: str | Path = ".") -> Any:
    """Clusters the stored pages again, with no request. Ids and names carry over.

    Args:
        project: The project's folder.
    """
    return _refresh(project, no_crawl=True, recluster=True)


def _refresh(project: str | Path, **flags: Any) -> Any:
    exit_with_serve()
    folder = ProjectFolder(project)
    context = FlowRunContext.get()
    flow_run = context and context.flow_run
    if flow_run and flow_run.deployment_id:  # The process is ours. A last collection would only delay its exit.
        atexit.register(gc.freeze)
    due_at = flow_run.expected_start_time if flow_run and flow_run.auto_scheduled else None
    try:
        with closing(PrefectRunner()) as runner:
            summary = refresh(folder, RunRequest(**flags, due_at=due_at), runner)
    except UserError as error:
        return Failed(message=str(error))
    if summary is None:
        return Completed(name="Skipped", message="A run has begun since this one was due.")
    create_artifacts(folder, summary)
    return summary
