"""`classify`: the project's current models, applied to any page. It writes nothing in the project."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain, pairwise

from ...crawler.workers.local import LocalWorkers
from ...store.errors import UserError
from ...store.project import ProjectFolder
from ..budget import MemoryBudget
from ..results import Classification
from ..settings import load_settings
from .context import check_for_results, reading_context
from .pages import PageLoader, submitted
from .sources import Source, read_sources


def classify(project: ProjectFolder, pages: Iterable[Source]) -> list[Classification]:
    """One result for each page, in their order."""
    settings = load_settings(project)
    check_for_results(project)
    with closing(LocalWorkers(MemoryBudget.of(settings.compute).processes)) as workers:
        given = read_sources(pages, settings.crawl.max_body_bytes)
        batches = submitted(given, workers, settings.crawl.ignore_selectors)
        # The workers stay a batch ahead. So they parse while this process loads its libraries, and while it scores.
        first = next(batches, None)
        from .verdicts import Classifier

        while True:
            published = project.results.resolve()
            with reading_context(project, settings, workers) as (run, scratch):
                try:
                    classifier, loader = Classifier(run), PageLoader(run, scratch)
                except UserError:
                    if project.results.resolve() == published:
                        raise
                    continue  # A run has just replaced the models.
                ahead = pairwise(chain([first], batches, [None]))
                return [row for batch, _ in ahead if batch for row in classifier.classify(loader.pages_of(batch))]
