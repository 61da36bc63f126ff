"""The stage `topics`."""

from .run import Run


def assign_topics(run: Run) -> None:
    run.skip("not built yet")
