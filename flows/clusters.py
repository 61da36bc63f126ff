"""The stage `clusters`."""

from .run import Run


def cluster_pages(run: Run) -> None:
    run.skip("not built yet")
