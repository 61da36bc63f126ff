"""`classify`: the project's current models, applied to any page. It writes nothing in the project."""

from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING

from ...crawler.workers.local import LocalWorkers, usable_cores
from ...store.errors import UserError
from ...store.project import ProjectFolder
from ..results import Classification
from ..settings import load_settings

if TYPE_CHECKING:
    from .sources import Source


def classify(project: ProjectFolder, pages: Iterable["Source"]) -> list[Classification]:
    """One result for each page, in their order."""
    settings = load_settings(project)
    with closing(LocalWorkers(settings.compute.processes or usable_cores())) as workers:
        workers.start()  # It loads its code while this process loads the rest.
        from .context import reading_context
        from .pages import PageLoader
        from .sources import read_sources
        from .verdicts import Classifier

        while True:
            published = project.results.resolve()
            with reading_context(project, settings, workers) as (run, scratch):
                try:
                    classifier = Classifier(run)
                except UserError:
                    if project.results.resolve() == published:
                        raise
                    continue  # A run has just replaced the models.
                given = read_sources(pages, int(settings.crawl.max_body_mb * 2**20))
                return [row for batch in PageLoader(run, scratch).batches(given) for row in classifier.classify(batch)]
