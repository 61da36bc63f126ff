"""Runs a function on untrusted input in a child process, so that a crash, a stall or runaway memory costs one call.

Calls share one process, under tight limits. A call that fails there is tried again in a process of its own, under
the full limits, while the others go on. crawler/workers/sandbox_child.py is the other side.
"""

import asyncio
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from ..outcomes import Outcome
from .sandbox_child import REPLY, REQUEST

MAX_CPU_S = 10
"""For both tries of a call together. A process's start-up does not count."""
MAX_MEMORY_BYTES = 10**9
_WATCH_EVERY_S = 0.025
_POLLS_PER_LOOK_AT_SHORT_CALLS = 10
_MAX_IDLE_S = 10
_STARTS = 3
_BUFFER_BYTES = 1 << 20
_READ_BYTES = 1 << 18
_MAX_WAITING_BYTES = 64 << 20
_LONG_QUEUE = 8
_SHORT_CALL_S, _MAX_GATHER_S = 0.0004, 0.04


class _ResourceLimits(NamedTuple):
    cpu_s: float
    memory_bytes: int


# An honest page of 16 MB takes about 0.7 s and 0.5 GB, and a second try costs two new processes.
_SHARED = _ResourceLimits(2, MAX_MEMORY_BYTES * 3 // 4)
_ISOLATED = _ResourceLimits(MAX_CPU_S - _SHARED.cpu_s, MAX_MEMORY_BYTES)


class Failure(NamedTuple):
    """The result of a call that failed twice."""

    outcome: Outcome
    detail: str


class _Call(NamedTuple):
    arguments: tuple[object, ...]
    result: asyncio.Future[Any]


class Sandbox:
    def __init__(self, module: str) -> None:
        """`module` is run as a program, and calls `sandbox_child.serve`. Needs a running event loop."""
        self._module = module
        self._calls: deque[_Call] = deque()
        self._shared = _SandboxProcess(module, _SHARED)
        self._waiting_bytes, self._has_room = 0, asyncio.Event()
        self._has_room.set()
        self._retrying = asyncio.Lock()
        self._retries: set[asyncio.Task[None]] = set()
        self._reading = asyncio.create_task(self._read_results())

    def submit(self, *arguments: object) -> asyncio.Future[Any]:
        """The function's result, or a `Failure`. Raises only if the process cannot start."""
        if self._reading.done():
            self._reading.result()
        call = _Call(arguments, asyncio.get_running_loop().create_future())
        self._calls.append(call)
        self._shared.send(call.arguments)
        size = sum(len(argument) for argument in arguments if isinstance(argument, bytes))
        self._count(size)
        call.result.add_done_callback(lambda _: self._count(-size))
        return call.result

    async def room(self) -> None:
        """Waits while the unanswered calls hold too many bytes."""
        await self._has_room.wait()

    def _count(self, size: int) -> None:
        self._waiting_bytes += size
        if self._waiting_bytes < _MAX_WAITING_BYTES:
            self._has_room.set()
        else:
            self._has_room.clear()

    async def _read_results(self) -> None:
        try:
            while True:
                await self._shared.start()
                while not isinstance(result := await self._shared.receive(), Failure):
                    self._calls.popleft().result.set_result(result)
                if self._calls:  # Calls run in order, so it was the first that failed.
                    self._retries.add(retry := asyncio.create_task(self._retry(self._calls.popleft())))
                    retry.add_done_callback(self._retries.discard)
                self._shared = _SandboxProcess(self._module, _SHARED)
                for call in self._calls:
                    self._shared.send(call.arguments)
        except OSError as error:
            for call in self._calls:
                call.result.set_exception(error)
            raise

    async def _retry(self, call: _Call) -> None:
        async with self._retrying:
            process = _SandboxProcess(self._module, _ISOLATED)
            process.send(call.arguments)
            try:
                await process.start()
                call.result.set_result(await process.receive())
                await process.stop()
            except OSError as error:
                call.result.set_exception(error)


class _SandboxProcess:
    """One child process. It enforces the CPU limit itself; a thread here watches its memory and that it works."""

    _child: subprocess.Popen[bytes]
    _socket: socket.socket

    def __init__(self, module: str, limits: _ResourceLimits) -> None:
        self._module, self._limits = module, limits
        self._unsent: deque[tuple[object, ...]] = deque()
        self._unanswered = self._answered = 0
        self._has_unsent = asyncio.Event()
        self._writing: asyncio.Task[None] | None = None
        self._received = bytearray()
        self._killed_for: Failure | None = None

    async def start(self) -> None:
        for _ in range(_STARTS):
            self._socket, theirs = socket.socketpair()
            with theirs:
                for end in (self._socket, theirs):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
                self._child = subprocess.Popen([sys.executable, "-P", "-m", self._module], stdin=theirs.fileno())
            self._socket.setblocking(False)
            if await asyncio.get_running_loop().sock_recv(self._socket, 1):
                self._writing = asyncio.create_task(self._write())
                threading.Thread(target=self._watch, daemon=True).start()
                return
            await self.stop()
        raise ChildProcessError(f"{self._module} ended with status {self._child.returncode} as it started.")

    def send(self, arguments: tuple[object, ...]) -> None:
        self._unsent.append(arguments)
        self._unanswered += 1
        self._has_unsent.set()

    async def receive(self) -> Any:
        """The next result. After a `Failure` the process has ended."""
        try:
            size, has_raised = REPLY.unpack(await self._read(REPLY.size))
            result = pickle.loads(await self._read(size))
        except (EOFError, OSError):
            await self.stop()
            return self._killed_for or _failure_of(self._child.returncode)
        self._unanswered -= 1
        self._answered += 1
        if has_raised:
            await self.stop()
            return Failure(Outcome.PARSE_ERROR, f"the parser raised {result}")
        return result

    async def stop(self) -> None:
        self._child.kill()
        if self._writing:
            self._writing.cancel()
        await asyncio.to_thread(self._child.wait)
        self._socket.close()

    async def _read(self, size: int) -> bytearray:
        if not self._received and self._unanswered > _LONG_QUEUE:
            # The two processes mostly share a core, and each switch between them empties its caches.
            await asyncio.sleep(min(self._unanswered * _SHORT_CALL_S, _MAX_GATHER_S))
        while len(self._received) < size:
            if not (more := await asyncio.get_running_loop().sock_recv(self._socket, _READ_BYTES)):
                raise EOFError
            self._received += more
        data = self._received[:size]
        del self._received[:size]
        return data

    async def _write(self) -> None:
        with suppress(OSError):  # Reading finds out why.
            while await self._has_unsent.wait():
                data = bytearray()
                while self._unsent and len(data) < _BUFFER_BYTES:  # Calls that wait are not copied yet.
                    arguments = pickle.dumps(self._unsent.popleft())
                    data += REQUEST.pack(len(arguments), self._limits.cpu_s)
                    data += arguments
                if not self._unsent:
                    self._has_unsent.clear()
                await asyncio.get_running_loop().sock_sendall(self._socket, data)

    def _watch(self) -> None:
        """Polls, since macOS enforces no limit on memory. Counts polls, so that time spent suspended is left out."""
        with suppress(psutil.NoSuchProcess):
            process, polls, idle_polls = psutil.Process(self._child.pid), 0, 0
            cpu_times = process.cpu_times()
            while self._child.returncode is None and not self._killed_for:
                answered = self._answered
                time.sleep(_WATCH_EVERY_S)
                polls += 1
                if not self._unanswered or (self._answered != answered and polls % _POLLS_PER_LOOK_AT_SHORT_CALLS):
                    idle_polls = 0
                    continue
                before, cpu_times = cpu_times, process.cpu_times()
                idle_polls = idle_polls + 1 if cpu_times == before else 0
                if process.memory_info().rss > self._limits.memory_bytes:
                    self._killed_for = Failure(Outcome.MAX_PARSE_MEMORY, f"over {MAX_MEMORY_BYTES / 1e9:g} GB to parse")
                elif idle_polls * _WATCH_EVERY_S > _MAX_IDLE_S:
                    self._killed_for = Failure(Outcome.MAX_PARSE_TIME, "the parser stopped working")
            self._child.kill()


def _failure_of(status: int) -> Failure:
    if status == -signal.SIGPROF:
        return Failure(Outcome.MAX_PARSE_TIME, f"over {MAX_CPU_S} s to parse")
    return Failure(Outcome.PARSE_ERROR, f"the parser crashed with status {status}")
