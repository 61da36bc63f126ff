"""What the benchmarks of whole runs share: a replayed web, and the installed command under a watch."""

import asyncio
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psutil
from replay import Web

COMMAND = str(Path(sys.executable).with_name("crawl-classify"))
_PARSER = "crawl_classify.crawler.workers.page_parser"
_SHARING_EVERY_S = 5
REPLAY_SETTINGS = "[crawl]\ndelay_s = 0\nmax_pages_per_host = 1_000_000\n"


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_gb: float
    """The memory of all processes together, with shared pages counted once (PSS). See `_MemoryMeter`."""
    output: str


@contextmanager
def proxied(web: Web) -> Iterator[None]:
    """Serves the web on loopback, and makes it the proxy of every process started within."""
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(web.handle, "127.0.0.1", 0, backlog=4096))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    os.environ.update(http_proxy=address, https_proxy=address, no_proxy="127.0.0.1,localhost")
    try:
        yield
    finally:
        loop.call_soon_threadsafe(server.close)


def web_of(source: Path) -> Web:
    web = Web()
    web.add(source)
    return web


@contextmanager
def new_project(seeds: Sequence[str] = (), settings: str = REPLAY_SETTINGS) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "crawl-classify.toml").write_text(settings)
        if seeds:
            (folder / "seeds.csv").write_text("\n".join(seeds))
        yield folder


def docs_seeds(folder: Path, count: int) -> list[str]:
    """The header and the first seeds of a web that docs_web.py made. They are in random order."""
    return (folder / "seeds.csv").read_text().splitlines()[: count + 1]


class _MemoryMeter:
    """Reading PSS walks a process's page tables and holds it up, so it is read seldom: every few seconds, and when
    a process has come or gone. In between, the cheap RSS is read, less what was last found to be shared.

    Where the system gives no PSS, this is the sum of RSS.
    """

    def __init__(self) -> None:
        self.peak_bytes = 0
        self._shared_bytes: dict[int, int] = {}
        self._read_at = 0.0

    def sample(self, members: Sequence[psutil.Process]) -> None:
        is_stale = time.monotonic() - self._read_at > _SHARING_EVERY_S
        if is_stale or {member.pid for member in members} != self._shared_bytes.keys():
            self._shared_bytes, self._read_at = (
                {member.pid: _shared_bytes(member) for member in members},
                time.monotonic(),
            )
        resident = sum(member.memory_info().rss for member in members)
        self.peak_bytes = max(self.peak_bytes, resident - sum(self._shared_bytes.values()))


def _shared_bytes(process: psutil.Process) -> int:
    """The part of its RSS that PSS assigns to other processes."""
    with suppress(psutil.Error):
        memory = process.memory_full_info()
        return memory.rss - getattr(memory, "pss", memory.rss)
    return 0


def measured(*command: object, cwd: Path | None = None) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        started_at, before, memory = time.perf_counter(), os.times(), _MemoryMeter()
        parser_cpu_s: dict[int, float] = {}
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output, cwd=cwd)
        while True:
            with suppress(psutil.Error):
                members = [process, *process.children(True)]
                memory.sample(members)
                # Parsers are killed with their worker, so nobody waits for them and os.times() leaves them out.
                parsers = (member for member in members if member.cmdline()[-1:] == [_PARSER])
                parser_cpu_s |= {member.pid: sum(member.cpu_times()[:2]) for member in parsers}
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                status = process.wait(0.2)
                break
        wall_s, after = time.perf_counter() - started_at, os.times()
        output.seek(0)
        said = output.read()
    if status:
        sys.exit(said)
    cpu_s = sum(after[2:4]) - sum(before[2:4]) + sum(parser_cpu_s.values())
    return Cost(wall_s, cpu_s, memory.peak_bytes / 1e9, said)


def run(project: Path, *flags: object) -> Cost:
    return measured(COMMAND, "run", "--project", project, *flags)


def query(project: Path, sql: str) -> list[Any]:
    with duckdb.connect(project / "results.duckdb", read_only=True) as results:
        return results.execute(sql).fetchall()


def stage_seconds(cost: Cost) -> str:
    return next((line.split(None, 1)[1] for line in cost.output.splitlines() if line.startswith("  seconds")), "")


def warm_up() -> None:
    """Numba compiles once after an install; a benchmark times the nights after that."""
    with tempfile.TemporaryDirectory() as folder:
        measured(COMMAND, "demo", folder)
