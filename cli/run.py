"""`run` and `forget`, with a run's progress and summary on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console
from rich.text import Text

from ..api import Project, RunSummary, printable
from .options import HERE, ProjectOption
from .terminal import print_message

_STYLES = {"note": "", "skipped": "dim", "attention": "bold yellow"}
_LOG_EVERY_S, _TIMINGS_FROM_S = 30, 10


def run(
    *,
    project: ProjectOption = HERE,
    seeds: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    warc: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    labels: str | None = None,
    spam_labels: str | None = None,
    hops: int | None = None,
    no_crawl: bool = False,
    recluster: bool = False,
    accept_loss: bool = False,
    end_trial: bool = False,
) -> None:
    """Refresh the results once. Flags replace the folder's files for this run.

    Parameters
    ----------
    seeds
        A file or URL: a table, a list, a bookmark export, a directory page, a sitemap or a feed. Repeat it for more.
    warc
        Read the pages of these WARC or ARC files instead of crawling.
    labels
        A table of url and label, instead of labels/topics.csv.
    spam_labels
        A table of host and label, instead of labels/spam.csv.
    hops
        How many links to follow from a seed.
    no_crawl
        Analyse the stored pages again, with no request.
    recluster
        Cluster all pages again, instead of only the new and changed ones.
    accept_loss
        Publish a crawl that loses over half of the pages. What a refused run fetched is not fetched again.
    end_trial
        Bring back the last night's results after a trial, with no request.
    """
    with spinner() as show:
        summary = Project(project).run(
            seeds=seeds,
            warc=warc or (),
            labels=labels,
            spam_labels=spam_labels,
            hops=hops,
            no_crawl=no_crawl,
            recluster=recluster,
            accept_loss=accept_loss,
            end_trial=end_trial,
            on_progress=show,
        )
    print_summary(summary)


def forget(*host_or_url: str, project: ProjectOption = HERE) -> None:
    """Erase hosts or pages from the results, the history and the stored pages, and keep them out, even as seeds.

    Parameters
    ----------
    host_or_url
        A host such as example.org, a domain with its subdomains such as '*.example.org', or the address of one page.
    """
    with spinner() as show:
        erasure = Project(project).forget(*host_or_url, on_progress=show)
    if erasure.run:
        print_summary(erasure.run)
    print_message(str(erasure))


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Shows progress beside a spinner. In a log file, it writes a line from time to time."""
    console = _console()
    started_at = logged_at = time.monotonic()

    def show(text: str) -> None:
        nonlocal logged_at
        if console.is_terminal:
            status.update(Text(text))
        elif time.monotonic() - logged_at >= _LOG_EVERY_S:
            logged_at = time.monotonic()
            console.print(Text(f"Running for {logged_at - started_at:,.0f} s, now at {text}"))

    with console.status("starting") as status:
        yield show


def print_summary(summary: RunSummary) -> None:
    console, total_s = _console(), sum(summary.seconds.values())
    console.print(Text(f"Run {summary.run_id} took {total_s:.1f} s.", "bold"))
    for heading, kind, text in summary.lines():
        console.print(Text.assemble((f"  {heading:<10}", "cyan"), (printable(text), _STYLES[kind])))
    if total_s >= _TIMINGS_FROM_S:
        console.print(Text(f"  {'seconds':<10}{summary.timings(least_s=0.5)}", "dim"))
    console.print(Text(f"Results: {summary.results}\nReport:  {summary.report}"))


def _console() -> Console:
    return Console(stderr=True, highlight=False, soft_wrap=True)
