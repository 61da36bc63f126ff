"""Starts worker processes. It imports nothing heavy, so a run can start one before it loads its own libraries."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import Connection
from typing import IO, NamedTuple

# The memory of a large page goes back to the system at once. That of small pages is kept for the next.
_ALLOCATOR = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class LaunchedWorker(NamedTuple):
    process: subprocess.Popen[bytes]
    connection: Connection
    output: IO[bytes]

    def kill(self) -> None:
        """Ends the worker and its parsers."""
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses if all have ended.
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


_early: ContextVar[list[LaunchedWorker] | None] = ContextVar("early workers", default=None)


def launch_worker() -> LaunchedWorker:
    """The one that was started early, if that is still free."""
    return early.pop() if (early := _early.get()) else _launch()


@contextmanager
def early_worker() -> Iterator[None]:
    """Starts the first worker of the run within, so that both load their code at the same time."""
    token = _early.set(early := [])
    try:
        with suppress(OSError):  # The run tries again, and reports it.
            early.append(_launch())
        yield
    finally:
        stop_early_worker()
        _early.reset(token)


def stop_early_worker() -> None:
    """Unless `launch_worker` has taken it."""
    if early := _early.get():
        worker = early.pop()
        with worker.connection, worker.output:
            worker.kill()


def _launch() -> LaunchedWorker:
    output = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
    ours, theirs = socket.socketpair()
    with theirs:
        # -P: a user's own `models.py` or `secrets.py` in the current folder must not be imported.
        command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
        environment = {**_ALLOCATOR, **os.environ, "OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(
            command, stdin=theirs.fileno(), stdout=output, stderr=output, env=environment, process_group=0
        )
    return LaunchedWorker(process, Connection(ours.detach()), output)
