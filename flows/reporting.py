"""The stage `report`."""

from .run import Run


def write_report(run: Run) -> None:
    run.skip("not built yet")
