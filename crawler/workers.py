"""Where shards run: worker processes on this machine, started as the work calls for them."""

import itertools
import os
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from multiprocessing.connection import Connection
from typing import Protocol

from ..store.errors import UserError
from .contract import ParseShard, Shard, ShardResult

# A process takes about as long to start as this many pages take.
_PAGES_WORTH_A_PROCESS = 100
_ATTEMPTS = 3


class WorkerError(Exception):
    """A fault of ours in a worker, or a worker that keeps dying."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def submit(self, shard: Shard) -> Future[ShardResult]: ...

    def rest(self) -> None:
        """Gives back the memory of idle processes. Others start if more work comes."""


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._processes: list[_Process] = []
        self._numbers = itertools.count()
        self._lock = threading.RLock()
        self._closed = False

    def submit(self, shard: Shard) -> Future[ShardResult]:
        job = _Job(shard)
        self._assign(job)
        return job.future

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.rest()

    def rest(self) -> None:
        with self._lock:
            processes, self._processes = self._processes, []
        for process in processes:
            process.stop()

    def _assign(self, job: "_Job") -> None:
        with self._lock:
            if self._closed:
                job.future.set_exception(UserError("The run was stopped."))
                return
            process = min(self._processes, key=_Process.load, default=None)
            busy = process is not None and process.load() + job.pages > _PAGES_WORTH_A_PROCESS and process.jobs
            if process is None or (busy and len(self._processes) < self.count):
                self._processes.append(process := _Process())
                threading.Thread(target=self._collect, args=(process,), daemon=True).start()
            number = next(self._numbers)
            process.jobs[number] = job
        process.send(number, job.shard)

    def _collect(self, process: "_Process") -> None:
        try:
            while True:
                number, reply = process.connection.recv()
                with self._lock:
                    future = process.jobs.pop(number).future
                if isinstance(reply, str):
                    future.set_exception(WorkerError(reply))
                else:
                    future.set_result(reply)
        except (EOFError, OSError):
            with self._lock:
                self._processes = [other for other in self._processes if other is not process]
        farewell = process.last_words()
        for job in process.jobs.values():
            job.attempts += 1
            if job.attempts < _ATTEMPTS:
                self._assign(job)
            else:
                job.future.set_exception(WorkerError(farewell))


class _Job:
    def __init__(self, shard: Shard) -> None:
        self.shard, self.attempts = shard, 0
        self.future: Future[ShardResult] = Future()
        self.pages = (
            len(shard.responses) if isinstance(shard, ParseShard) else sum(len(lease.tasks) for lease in shard.leases)
        )


class _Process:
    def __init__(self) -> None:
        self.jobs: dict[int, _Job] = {}
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        self._sending = threading.Lock()
        ours, theirs = socket.socketpair()
        with theirs:
            # -P: a user's own `models.py` or `secrets.py` in the current folder must not be imported.
            command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
            environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
            self._process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=self._output, stderr=self._output, env=environment
            )
        self.connection = Connection(ours.detach())

    def load(self) -> int:
        return sum(job.pages for job in self.jobs.values())

    def send(self, number: int, shard: Shard) -> None:
        with self._sending:
            try:
                self.connection.send((number, shard))
            except OSError:
                self._process.kill()  # Its collector hands the job on.

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def last_words(self) -> str:
        self.stop()
        with self._sending, self._output:
            self.connection.close()
            self._output.seek(0)
            output = self._output.read()[-4000:].decode(errors="replace")
        return f"A worker process died with status {self._process.returncode}.\n{output}"
