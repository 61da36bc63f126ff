"""Runs the pipeline in this process."""

from collections.abc import Sequence
from dataclasses import replace

from ..flows.forgetting import add_to_forgotten
from ..flows.inputs import RunRequest
from ..flows.pipeline import refresh
from ..flows.results import Erasure, RunSummary
from ..flows.runner import Runner
from ..store.errors import UserError
from ..store.project import ProjectFolder
from ..store.wording import stage_name
from .arguments import OnText


class _ProgressRunner(Runner):
    """Passes on each progress line, with the name of its stage."""

    def __init__(self, on_progress: OnText) -> None:
        self._on_progress, self._stage = on_progress, ""

    def stage_started(self, name: str) -> None:
        self._stage = stage_name(name)
        self.progress("working")

    def progress(self, text: str) -> None:
        self._on_progress(f"{self._stage}: {text}")


def run(folder: ProjectFolder, request: RunRequest, on_progress: OnText) -> RunSummary:
    summary = refresh(folder, request, _ProgressRunner(on_progress))
    assert summary, "only a scheduled run is ever dropped"
    return summary


def forget(folder: ProjectFolder, hosts_or_urls: Sequence[str], on_progress: OnText) -> Erasure:
    if not hosts_or_urls:
        raise UserError("Name a host or the address of a page, as in `crawl-classify forget example.org`.")
    erasure = add_to_forgotten(folder, hosts_or_urls)
    if folder.results.exists():
        try:
            return replace(erasure, run=run(folder, RunRequest(no_crawl=True, end_trial=True, erase=True), on_progress))
        except UserError as error:
            error.add_note("The pages are not erased yet. Fix that and run `forget` again.")
            raise
    return erasure
