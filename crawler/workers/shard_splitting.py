"""Runs a shard that kills its worker in ever smaller parts, until only the pages that do so are lost."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from ...store import page_store
from ..contract import CrawlShard, Fetch, HostBatch, ParseShard, Shard, ShardResult
from ..outcomes import Outcome

Attempt = Callable[[Shard], ShardResult | None]
"""None if the worker died or stalled."""


def page_count(shard: Shard) -> int:
    return len(shard.responses) if isinstance(shard, ParseShard) else sum(len(batch.tasks) for batch in shard.batches)


def run_in_parts(shard: Shard, attempt: Attempt) -> ShardResult:
    if isinstance(shard, CrawlShard):  # The worker that died may just have made a request to each host.
        shard = replace(shard, batches=[_after_delay(batch, shard.policy.delay_s) for batch in shard.batches])
    if result := attempt(shard):
        return result
    if page_count(shard) <= 1:
        return _lost(shard)
    if isinstance(shard, ParseShard):
        return _joined([run_in_parts(replace(shard, responses=half), attempt) for half in _halves(shard.responses)])
    if len(shard.batches) > 1:
        return _joined([run_in_parts(replace(shard, batches=half), attempt) for half in _halves(shard.batches)])
    (batch,), parts = shard.batches, []
    for tasks in _halves(batch.tasks):
        parts.append(run_in_parts(replace(shard, batches=[replace(batch, tasks=tasks)]), attempt))
        batch = parts[-1].batches[0]
    result = _joined(parts)
    return replace(result, batches=[replace(batch, tasks=[task for part in result.batches for task in part.tasks])])


def _after_delay(batch: HostBatch, delay_s: float) -> HostBatch:
    return replace(batch, host=replace(batch.host, wait_s=max(batch.host.wait_s, batch.host.pace.delay_s(delay_s))))


def _halves(items: list) -> tuple[list, list]:
    return items[: len(items) // 2], items[len(items) // 2 :]


def _lost(shard: Shard) -> ShardResult:
    batches = [] if isinstance(shard, ParseShard) else shard.batches
    pages = shard.responses if isinstance(shard, ParseShard) else [task for batch in batches for task in batch.tasks]
    return ShardResult(
        [Fetch(page.url, Outcome.WORKER_DIED, detail="its worker process died or stalled") for page in pages],
        page_store.BODIES.empty_table(),
        page_store.RECORDS.empty_table(),
        page_store.LINKS.empty_table(),
        [replace(batch, tasks=[]) for batch in batches],
    )


def _joined(parts: list[ShardResult]) -> ShardResult:
    return ShardResult(
        [fetch for part in parts for fetch in part.fetches],
        pa.concat_tables(part.bodies for part in parts),
        pa.concat_tables(part.records for part in parts),
        pa.concat_tables(part.links for part in parts),
        [batch for part in parts for batch in part.batches],
    )
