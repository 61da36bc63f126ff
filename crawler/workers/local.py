"""Worker processes on this machine, which are started as they are needed."""

import itertools
import os
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Protocol

from ...store.errors import UserError
from ..contract import CrawlShard, Shard, ShardResult
from .launching import launch_worker
from .shard_splitting import page_count, run_in_parts

# Another process starts once each has this many pages waiting, unless the whole run is too small to gain from it:
# a start takes about as long as 400 small pages do.
_WAITING_PAGES, _PAGES_PER_PROCESS = 100, 400
_SHARED_ATTEMPTS = 2
_MAX_SILENCE_S = 30
_CLOSING_S = 10


class WorkerError(Exception):
    """A bug in a worker, or a worker that cannot start."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def submit(self, shard: Shard) -> Future[ShardResult]: ...

    def stop_idle(self) -> None:
        """Stops the idle processes, to free their memory. New ones start if more work comes."""


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._processes: list[_WorkerProcess] = []
        self._isolated: _WorkerProcess | None = None
        self._isolating = threading.Lock()
        self._numbers = itertools.count()
        self._pages = 0
        self._lock = threading.RLock()
        self._closed = False

    def submit(self, shard: Shard) -> Future[ShardResult]:
        job = _Job(shard)
        self._assign(job)
        return job.future

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._isolated:
                self._isolated.stop()
        self.stop_idle()

    def stop_idle(self) -> None:
        with self._lock:
            processes, self._processes = self._processes, []
        for process in processes:
            process.close_spider()
            process.stop()

    def _assign(self, job: "_Job") -> None:
        with self._lock:
            if self._closed:
                job.future.set_exception(UserError("The run was stopped."))
                return
            process = min(self._processes, key=_WorkerProcess.load, default=None)
            busy = process is not None and process.load() + job.pages > _WAITING_PAGES and process.jobs
            self._pages += job.pages
            if process is None or (busy and len(self._processes) < min(self.count, self._pages / _PAGES_PER_PROCESS)):
                self._processes.append(process := _WorkerProcess())
                threading.Thread(target=self._collect, args=(process,), daemon=True).start()
            number = next(self._numbers)
            process.jobs[number] = job
        process.send(number, job.shard)

    def _collect(self, process: "_WorkerProcess") -> None:
        try:
            while True:
                number, reply = process.receive()
                with self._lock:
                    future = process.jobs.pop(number).future
                if isinstance(reply, ShardResult):
                    future.set_result(reply)
                else:
                    future.set_exception(WorkerError(reply) if isinstance(reply, str) else reply)
        except (EOFError, OSError):
            with self._lock:
                self._processes = [other for other in self._processes if other is not process]
        process.stop_and_describe()
        for job in process.jobs.values():
            job.attempts += 1
            if job.attempts < _SHARED_ATTEMPTS:
                self._assign(job)
            else:
                threading.Thread(target=self._isolate, args=(job,), daemon=True).start()

    def _isolate(self, job: "_Job") -> None:
        """Finds the pages that kill a worker, one shard at a time, in a process that does nothing else."""
        with self._isolating:
            try:
                job.future.set_result(run_in_parts(job.shard, self._run_alone))
            except Exception as error:  # noqa: BLE001 - raised again by whoever waits for the shard
                job.future.set_exception(error)

    def _run_alone(self, shard: Shard) -> ShardResult | None:
        """None if the process died or stalled."""
        with self._lock:
            if self._closed:
                raise UserError("The run was stopped.")
            process = self._isolated = _WorkerProcess()
        reply = None
        with suppress(EOFError, OSError):
            process.send(0, shard)
            _, reply = process.receive()
        exit_message = process.stop_and_describe()
        if isinstance(reply, UserError):
            raise reply
        if isinstance(reply, str) or not process.has_started:
            raise WorkerError(reply or exit_message)
        return reply


class _Job:
    def __init__(self, shard: Shard) -> None:
        self.shard, self.attempts = shard, 0
        self.future: Future[ShardResult] = Future()
        self.pages = page_count(shard)


class _WorkerProcess:
    def __init__(self) -> None:
        self.jobs: dict[int, _Job] = {}
        self._worker = launch_worker()
        self._process, self.connection, self._output = self._worker
        self.has_started = self._has_user_code = False
        self._has_ended = threading.Event()
        self._sending, self._stopping = threading.Lock(), threading.Lock()

    def load(self) -> int:
        return sum(job.pages for job in self.jobs.values())

    def send(self, number: int, shard: Shard) -> None:
        self._has_user_code |= isinstance(shard, CrawlShard) and bool(shard.policy.scrapy_settings)
        with self._sending:
            try:
                self.connection.send((number, shard))
            except OSError:
                self.stop()  # `_collect` gives the job to another process.

    def receive(self) -> tuple[int, ShardResult | UserError | str]:
        """The next reply. A worker that works also sends heartbeats, so silence means that it has stalled."""
        while self.connection.poll(_MAX_SILENCE_S if self.has_started else 10 * _MAX_SILENCE_S):
            message, self.has_started = self.connection.recv(), True
            if message:
                return message
        raise TimeoutError

    def close_spider(self) -> None:
        """Gives a user's middlewares the signal `spider_closed`, and some time to act on it."""
        if self._has_user_code and not self.jobs:
            with suppress(OSError):
                with self._sending:
                    self.connection.send(None)
                self._has_ended.wait(_CLOSING_S)

    def stop(self) -> None:
        with self._stopping:
            if self._process.returncode is None:
                self._worker.kill()
                self._has_ended.set()

    def stop_and_describe(self) -> str:
        """Ends the worker, and gives its exit status and the end of its output."""
        self.stop()
        with self._sending, self._output:
            self.connection.close()
            self._output.seek(0)
            output = self._output.read()[-4000:].decode(errors="replace")
        return f"A worker process died with status {self._process.returncode}.\n{output}"
