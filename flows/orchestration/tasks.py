"""Stages, steps and shards as Prefect tasks."""

import contextvars
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Failed

from ...crawler.contract import CrawlShard, Shard, ShardResult, Submit
from ...store.errors import UserError
from ..runner import Result, Runner

_SHARDS_AT_ONCE = 4096  # Threads start only as they are needed, and the dispatcher bounds them.
_LOG_EVERY_S = 30


class PrefectRunner(Runner):
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_SHARDS_AT_ONCE)
        self._logged_at = time.monotonic()

    def stage(self, name: str, work: Callable[[], None]) -> None:
        # Publishing closes the database that a second attempt would need.
        _as_task(name, work, retries=0 if name == "publish" else 1)

    def step(self, name: str, work: Callable[[], Result]) -> Result:
        return _as_task(name, work, retries=0)

    def shards(self, submit: Submit) -> Submit:
        def submit_as_task(shard: Shard) -> Future[ShardResult]:
            name = "crawl shard" if isinstance(shard, CrawlShard) else "parse shard"
            work = partial(_as_task, name, lambda: submit(shard).result(), retries=1)
            return self._pool.submit(contextvars.copy_context().run, work)

        return submit_as_task

    def dask_client(self, address: str, **options: Any) -> Any:
        from prefect_dask.client import PrefectDaskClient

        return PrefectDaskClient(address, **options)

    def progress(self, text: str) -> None:
        if time.monotonic() - self._logged_at >= _LOG_EVERY_S:
            self.log(text)

    def log(self, text: str) -> None:
        self._logged_at = time.monotonic()
        get_run_logger().info("%s", text)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _as_task(name: str, work: Callable[[], Result], retries: int) -> Result:
    """Data stays out of the task's parameters and result, which Prefect would walk through, hash and keep."""
    results: list[Result] = []
    refusals: list[UserError] = []

    def call() -> Any:
        try:
            results.append(work())
        except UserError as error:  # Neither a second attempt nor a traceback helps with these.
            refusals.append(error)
            return Failed(message=str(error))
        return None

    options: dict[str, Any] = {
        "retries": retries,
        "retry_delay_seconds": 2,
        "cache_policy": NO_CACHE,
        "persist_result": False,
    }
    state = task(name=name, **options)(call)(return_state=True)
    if refusals:
        raise refusals[0]
    state.result()
    return results.pop()
