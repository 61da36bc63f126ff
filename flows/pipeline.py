"""The stages of a run, in their order. The command, the Python interface and the Prefect flow all call `refresh`."""

from dataclasses import replace

from ..store.garbage import rare_collections
from ..store.project import ProjectFolder
from .context import RunContext
from .inputs import RunRequest
from .lifecycle import open_run
from .results import RunSummary
from .runner import Runner
from .stages.crawl import crawl


def refresh(project: ProjectFolder, request: RunRequest, runner: Runner | None = None) -> RunSummary | None:
    """None for a scheduled run that another run has made unnecessary."""
    with rare_collections(), open_run(project, request, runner or Runner()) as run:
        return run and run_stages(run)


def run_stages(run: RunContext) -> RunSummary:
    crawled = crawl(run)
    run = replace(run, inputs=crawled.inputs)  # Only the seeds can tell whether this is a trial.

    # Their libraries take a second to load, which the crawl should not wait for.
    from .stages import (
        alerts,
        changes,
        clusters,
        extra,
        features,
        history,
        publish,
        report,
        search,
        spam,
        topics,
        vandalism,
    )

    changed = changes.changes(run, crawled)
    pages = features.features(run, crawled, changed)

    spam_pages = spam.spam(run, crawled, pages)
    page_topics = topics.topics(run, crawled, pages, spam_pages)
    page_clusters = clusters.clusters(run, pages, spam_pages)
    suspects = vandalism.vandalism(run, crawled, changed, spam_pages)
    index = search.search(run, pages, spam_pages)

    recorded = history.history(run, crawled, spam_pages, page_topics, page_clusters, suspects, index)
    if run.settings.pipeline.extra_stages:
        recorded = extra.extra(run, recorded)
    published = publish.publish(run, recorded)
    alerts.alerts(run, report.report(run, published))
    files = published.results, run.project.report
    return RunSummary(run.run_id, len(pages.corpus), run.notes, run.seconds, *files, run.reminders.repeated)
