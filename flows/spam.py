"""The stage `spam`."""

from .run import Run


def find_spam(run: Run) -> None:
    run.skip("not built yet")
