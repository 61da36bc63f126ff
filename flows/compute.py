"""Where a run's shards go."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..crawler.workers import LocalWorkers, Workers, usable_cores
from .settings.operations import ComputeSettings


@contextmanager
def workers_for(settings: ComputeSettings) -> Iterator[Workers]:
    with closing(LocalWorkers(settings.processes or usable_cores())) as workers:
        yield workers
