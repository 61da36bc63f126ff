"""Joins the review page to the pipeline: which files hold the labels, and how to learn from them."""

from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette

from ..report.review.app import make_app
from ..report.review.labelling import Labeller, LabelPaths
from ..store.errors import UserError
from ..store.project import ProjectFolder
from ..store.reading import open_results
from ..store.urls import without_secrets
from .budget import reader_gb
from .inputs import InputHistory, RunRequest
from .runner import Runner

_LONG_STAGES = ("crawl", "features", "spam", "topics", "clusters", "vandalism", "publish", "report")


class _Reporting(Runner):
    """Tells what a run is doing, and how far it has come."""

    def __init__(self, tell: Callable[[str, float], None]) -> None:
        self._tell, self._stage = tell, _LONG_STAGES[0]

    def stage_started(self, name: str) -> None:
        if name in _LONG_STAGES:
            self._stage = name
            self.progress("")

    def progress(self, text: str) -> None:
        doing = "reading labels" if self._stage == "crawl" else self._stage
        self._tell(f"{doing}: {text}" if text else doing, _LONG_STAGES.index(self._stage) / len(_LONG_STAGES))


def review_app(project: ProjectFolder, token: str) -> Starlette:
    def label_paths() -> LabelPaths:
        """The files that `--no-crawl` will read, which are those of the last run's flags if it had any."""
        inputs = InputHistory(project).inputs_for(RunRequest(no_crawl=True), hops_setting=0)
        return LabelPaths(
            project.folder / (inputs.labels or project.topic_labels),
            project.folder / (inputs.spam_labels or project.spam_labels),
            project.edit_labels,
        )

    def seeds_path() -> Path:
        """The list that the next crawl will read. A new seeds.csv would take the place of any other."""
        history = InputHistory(project)
        if not (history.nightly and history.nightly.seeds):
            return project.seeds
        sources = history.inputs_for(RunRequest(), hops_setting=0).seeds
        if files := [project.folder / source for source in sources if "://" not in source]:
            return project.seeds if project.seeds in files else files[0]
        raise UserError(
            f"The seeds come from {without_secrets(sources[0])}, which cannot be changed from here. List that "
            "address in seeds.csv, if it is a sitemap or a feed, and more seeds can be added beside it."
        )

    def learn(tell: Callable[[str, float], None]) -> None:
        from . import pipeline

        pipeline.refresh(project, RunRequest(no_crawl=True), _Reporting(tell))

    with open_results(project):  # Says at once if there are no results.
        return make_app(project, Labeller(project, label_paths, seeds_path), learn, token, reader_gb(project))
