"""The stage `vandalism`."""

from .run import Run


def score_vandalism(run: Run) -> None:
    run.skip("not built yet")
