"""Shows the crawl's shards as Prefect tasks.

A task costs the flow and the server about 35 ms, and a fast crawl has a shard for every ten pages. So the shards that
are sent within a few seconds share one task.
"""

import contextvars
import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from ...crawler.contract import CrawlShard, Shard, ShardResult
from .task_factory import as_task

_GROUP_S = 5


@dataclass
class _ShardGroup:
    running: set[Future[ShardResult]] = field(default_factory=set)
    errors: list[BaseException] = field(default_factory=list)

    def add(self, future: Future[ShardResult]) -> None:
        self.running.add(future)
        future.add_done_callback(self._remove)

    def _remove(self, future: Future[ShardResult]) -> None:
        """A result holds whole pages, so it is not kept."""
        if not future.cancelled() and (error := future.exception()):
            self.errors.append(error)
        self.running.discard(future)


class ShardTasks:
    """Of one attempt at a stage. If a shard fails, the stage fails too, and it is the stage that is tried again."""

    def __init__(self) -> None:
        self._open: dict[str, _ShardGroup] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._is_over = threading.Event()

    def add(self, shard: Shard, future: Future[ShardResult]) -> None:
        name = "crawl shard" if isinstance(shard, CrawlShard) else "parse shard"
        with self._lock:
            if name not in self._open:
                self._open[name] = _ShardGroup()
                thread = threading.Thread(target=contextvars.copy_context().run, args=(self._run_task, name))
                self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
                thread.start()
            self._open[name].add(future)

    def close(self) -> None:
        self._is_over.set()
        for thread in self._threads:
            thread.join()

    def _run_task(self, name: str) -> None:
        as_task(lambda: self._wait_for_group(name), name=name)(return_state=True)

    def _wait_for_group(self, name: str) -> None:
        self._is_over.wait(_GROUP_S)
        with self._lock:
            group = self._open.pop(name)
        while group.running and not self._is_over.is_set():
            wait(group.running.copy(), timeout=0.2)
        if group.errors:
            raise group.errors[0]
