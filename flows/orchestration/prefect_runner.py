"""Runs the stages, their steps and the crawl's shards as Prefect tasks."""

import logging
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing
from typing import Any

from prefect import State, get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.runtime import flow_run
from prefect.utilities.annotations import quote

from ...crawler.contract import Shard, ShardResult, Submit
from ..runner import Result, Runner
from .shard_tasks import ShardTasks
from .task_factory import as_task

_LOG_EVERY_S = 30
_PROGRESS_EVERY_S = 5
_REDUNDANT_LOGS = ("Finished in state Completed", "Task run failed with state")


class PrefectRunner(Runner):
    def __init__(self) -> None:
        self._shard_tasks = ShardTasks()
        self._logged_at = self._progressed_at = time.monotonic()
        self._made_by: list[tuple[object, State]] = []
        self._last_step: list[State] = []
        self._progress_id: Any = None
        self._flow_run_id = flow_run.id
        logging.getLogger("prefect.task_runs").addFilter(self._is_worth_logging)

    def stage(self, name: str, work: Callable[[], Result], inputs: Sequence[object], may_retry: bool) -> Result:
        results: list[Result] = []  # Prefect would walk through a task's parameters and result, and keep them.

        def attempt() -> None:
            with closing(ShardTasks()) as self._shard_tasks:
                results.append(work())

        upstream = [state for result, state in self._made_by if any(result is given for given in inputs)]
        self._last_step = []
        state = as_task(attempt, name=name, retries=int(may_retry))(wait_for=upstream, return_state=True)
        state.result()
        result = results.pop()
        self._made_by.append((result, state))
        if name == "crawl" and self._progress_id:
            update_progress_artifact(self._progress_id, 100, "The crawl is complete")
        return result

    def step(self, work: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
        # That module loads every model's libraries. Unless a user has imported it, they have changed no task in it.
        tasks = sys.modules.get(f"{__package__}.tasks")
        task = getattr(tasks, work.__name__) if tasks and work.__name__ in tasks.__all__ else as_task(work)
        quoted = {name: quote(value) for name, value in kwargs.items()}  # Or Prefect would walk through them.
        state = task(*map(quote, args), **quoted, wait_for=self._last_step, return_state=True)
        self._last_step = [state]
        return state.result()

    def shards(self, submit: Submit) -> Submit:
        def submit_in_task(shard: Shard) -> Future[ShardResult]:
            self._shard_tasks.add(shard, future := submit(shard))
            return future

        return submit_in_task

    def dask_client(self, address: str, **options: Any) -> Any:
        from prefect_dask.client import PrefectDaskClient

        return PrefectDaskClient(address, **options)

    def crawl_progress(self, done: int, waiting: int) -> None:
        super().crawl_progress(done, waiting)
        percent = 100 * done / max(done + waiting, 1)
        description = f"{done:,} addresses done and {waiting:,} waiting. Each hop finds more."
        if self._progress_id is None:
            self._progress_id = create_progress_artifact(percent, "crawl-classify-progress", description)
        elif time.monotonic() - self._progressed_at >= _PROGRESS_EVERY_S:
            update_progress_artifact(self._progress_id, percent, description)
            self._progressed_at = time.monotonic()

    def progress(self, text: str) -> None:
        if time.monotonic() - self._logged_at >= _LOG_EVERY_S:
            self.log(text)

    def log(self, text: str) -> None:
        self._logged_at = time.monotonic()
        get_run_logger().info("%s", text)

    def close(self) -> None:
        logging.getLogger("prefect.task_runs").removeFilter(self._is_worth_logging)

    def _is_worth_logging(self, record: logging.LogRecord) -> bool:
        """Prefect logs the end of every task, and a refusal twice, which would bury the summary."""
        is_ours = getattr(record, "flow_run_id", None) == self._flow_run_id
        return not (is_ours and record.getMessage().startswith(_REDUNDANT_LOGS))
