"""A `RunContext` that only reads the project, so that it needs no lock."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from ...crawler.workers.local import Workers
from ...store.database import Database
from ...store.errors import UserError
from ...store.page_store import PageStore
from ...store.project import ProjectFolder
from ...store.reading import open_results
from ..context import RunContext
from ..inputs import Inputs, RunRequest
from ..runner import Runner
from ..settings import Settings

HOW_TO_GET_TOPICS = (
    "Label some pages in seeds.csv or labels/topics.csv, or describe your topics in labels/descriptions.csv. Then "
    "run `crawl-classify run`."
)


def check_for_results(project: ProjectFolder) -> None:
    project.restore_link()
    if not project.results.exists():
        raise UserError(f"{project.folder} has no model yet. {HOW_TO_GET_TOPICS}")


@contextmanager
def reading_context(project: ProjectFolder, settings: Settings, workers: Workers) -> Iterator[tuple[RunContext, Path]]:
    """Its database is the published one, also as `previous`. Its page store is in a temporary folder, given too."""
    with (
        closing(open_results(project, name="previous")) as connection,
        tempfile.TemporaryDirectory(prefix="crawl-classify-") as scratch,
    ):
        database, page_store, now = Database(connection), PageStore(Path(scratch)), datetime.now(UTC)
        run = RunContext(project, settings, RunRequest(), Inputs(), 0, now, database, page_store, Runner(), workers)
        yield run, Path(scratch)
