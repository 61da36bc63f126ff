"""A Dask cluster on loopback, with each part in a process of its own."""

import json
import os
from contextlib import ExitStack, contextmanager

from .processes import background, wait_for


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack, self.workers = folder, stack, []
        file = folder / "scheduler.json"
        arguments = ("--host", "127.0.0.1", "--port", 0, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        self.scheduler = self._start("scheduler", *arguments, "--scheduler-file", file)
        self.address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]

    def add_worker(self):
        arguments = ("--host", "127.0.0.1", "--nthreads", 1, "--no-nanny", "--no-dashboard")
        self.workers.append(self._start("worker", self.address, *arguments))

    def _start(self, role, *arguments):
        log = self._folder / f"{role}{len(self.workers)}.log"
        return self._stack.enter_context(background(log, "dask", role, *arguments, cwd=self._folder, env=os.environ))


@contextmanager
def dask_cluster(folder):
    with ExitStack() as stack:
        yield Cluster(folder, stack)
