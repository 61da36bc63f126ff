"""Shards on a Dask cluster. Each Dask worker hands them to processes of its own, as one machine does."""

import secrets
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ...store.errors import UserError
from ..contract import Shard, ShardResult
from .local import LocalWorkers

_IDLE_S = 20


class DaskWorkers:
    def __init__(self, client: Any) -> None:
        self._client, self._run = client, secrets.token_hex(8)
        self._running: dict[Any, Future[ShardResult]] = {}
        self.count = 1
        """The cluster's threads, which whoever watches it keeps up to date."""

    def submit(self, shard: Shard) -> Future[ShardResult]:
        future: Future[ShardResult] = Future()
        # Wrapped, or Dask would walk through the shard, and quote it with its secrets when a task fails.
        remote = self._client.submit(_run_shard, self._run, _OpaqueShard(shard), key=f"shard-{secrets.token_hex(8)}")
        self._running[remote] = future
        remote.add_done_callback(self._collect)
        return future

    def call(self, work: Callable[[], Any]) -> Any:
        """Runs it in a worker's own process, and gives Dask's future."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # Workers share no disk with the run.
            return self._client.submit(work, key=f"batch-{secrets.token_hex(8)}")

    def stop_idle(self) -> None:
        """Each Dask worker ends its idle processes itself."""

    def fail(self, error: Exception) -> None:
        for remote in list(self._running):
            if future := self._running.pop(remote, None):
                future.set_exception(error)

    def close(self) -> None:
        self.fail(UserError("The run was stopped."))

    def _collect(self, remote: Any) -> None:
        try:
            result = remote.result()
        except Exception as error:  # noqa: BLE001 - raised again by whoever waits for the shard
            result = error
        if future := self._running.pop(remote, None):
            future.set_exception(result) if isinstance(result, Exception) else future.set_result(result)


class _OpaqueShard:
    def __init__(self, shard: Shard) -> None:
        self.shard = shard


@dataclass
class _Pool:
    workers: LocalWorkers
    shards: int = 0
    used_at: float = 0.0


_pools: dict[str, _Pool] = {}
"""On a Dask worker: the processes of each run. What one run may reach, another may not."""
_lock = threading.Lock()


def _run_shard(run: str, opaque: _OpaqueShard) -> ShardResult:
    from distributed import get_worker, secede

    with _lock:
        if run not in _pools:
            _pools[run] = _Pool(LocalWorkers(get_worker().state.nthreads))
            threading.Thread(target=_close_when_idle, args=(run,), daemon=True).start()
        pool = _pools[run]
        pool.shards += 1
    secede()  # This thread only waits, and one process serves many shards at once.
    try:
        return pool.workers.submit(opaque.shard).result()
    finally:
        with _lock:
            pool.shards, pool.used_at = pool.shards - 1, time.monotonic()


def _close_when_idle(run: str) -> None:
    """Closes a run's processes when they are idle, since a run that was killed cannot close them."""
    while True:
        time.sleep(1)
        with _lock:
            if not _pools[run].shards and time.monotonic() - _pools[run].used_at > _IDLE_S:
                _pools.pop(run).workers.close()
                return
