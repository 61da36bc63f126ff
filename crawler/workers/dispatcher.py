"""Assigns hosts to workers. A host with a delay goes to one worker at a time, so its rate limit holds everywhere."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import NamedTuple

from ...store.urls import host_of, origin_of, server_of, site_of
from ..access import Access
from ..contract import CrawlShard, Fetch, FetchPolicy, HostBatch, HostState, ShardResult, Submit, Task
from ..pace import Pace
from .shared_rates import MAX_REQUESTS_PER_DELAY, SharedRates

_SHARDS_PER_WORKER = 24
_HOSTS_PER_SHARD = 64
_URLS_PER_SHARD = 192
_ANSWERS_BEFORE_SHARING = 32
_EARLY_S = 0.25
_SLOW_S = 2.0
_CROWDED_SLICE_DELAYS = 3
_LONG_QUEUE = 8
_MAX_SLICE_S = 60


@dataclass
class _ServerQueue:
    name: str
    site: str
    host: HostState
    queue: deque[Task] = field(default_factory=deque)
    ready_at: float = 0.0
    running_batches: int = 0
    groups: tuple[str, ...] = ()
    """The site and the addresses whose rate it shares."""


class _HostKind(NamedTuple):
    """A shard waits for its last host, so only hosts of one kind share one."""

    is_crowded: bool
    needs_lookup: bool
    has_answered: bool
    is_slow: bool
    has_long_queue: bool


class Dispatcher:
    def __init__(
        self,
        submit: Submit,
        workers: int,
        policy: FetchPolicy,
        ignored_selectors: tuple[str, ...] = (),
        backoffs_s: Mapping[str, float] | None = None,
    ) -> None:
        """`backoffs_s` has the delays that hosts needed on earlier nights."""
        self._submit, self._workers, self.policy, self._selectors = submit, workers, policy, ignored_selectors
        self._backoffs_s = backoffs_s or {}
        self._servers: dict[str, _ServerQueue] = {}
        self._waiting: dict[str, _ServerQueue] = {}
        self._in_flight: set[str] = set()
        self._attempts: dict[str, int] = {}
        self._shards: dict[Future[ShardResult], CrawlShard] = {}
        self._started_at = time.monotonic()
        self._access: dict[str, Access] = {}
        self._given_hosts = self._idle_hosts = 0
        self._rates = SharedRates()
        self._hosts_in_group: Counter[str] = Counter()
        self.spare_work: list[Callable[[], object]] = []
        """Done in order, one step at a time, instead of waiting for results."""

    def grant(self, access: Access) -> None:
        for name, part in access.by_server().items():
            self._access.setdefault(name, Access()).add(part)

    @property
    def pending(self) -> int:
        return len(self._in_flight) + sum(len(server.queue) for server in self._waiting.values())

    @property
    def is_busy(self) -> bool:
        return bool(self._shards or self._waiting)

    @property
    def has_many_idle_hosts(self) -> bool:
        """Since the tasks were set, a tenth of their hosts have run out of them."""
        return self._idle_hosts > self._given_hosts / 10

    @property
    def hosts(self) -> dict[str, HostState]:
        return {name: server.host for name, server in self._servers.items()}

    def set_tasks(self, tasks: Iterable[Task]) -> None:
        """Replaces the queues. Each host's tasks go out in the order given, and those that failed before go last."""
        for server in self._waiting.values():
            server.queue.clear()
        self._waiting = {}
        by_origin: dict[str, _ServerQueue] = {}
        retries = []
        for task in tasks:
            if task.url not in self._in_flight:
                if (server := by_origin.get(origin := origin_of(task.url))) is None:
                    server = by_origin[origin] = self._server_for(task.url)
                    self._waiting[server.name] = server
                task.attempts = self._attempts.get(task.url, 0)
                if task.attempts:
                    retries.append((server, task))
                else:
                    server.queue.append(task)
        for server, task in retries:
            server.queue.append(task)
        running = sum(len(shard.batches) for shard in self._shards.values())
        self._given_hosts, self._idle_hosts = max(len(self._waiting), running), 0

    def advance(self, timeout_s: float, left_s: float = math.inf) -> list[ShardResult]:
        """Sends out what may go within `left_s`, and waits up to `timeout_s` for results."""
        now = time.monotonic()
        if left_s > 0:
            self._send(now, left_s)
        waits_s = [self._ready_at(server) - now - _EARLY_S for server in self._waiting.values()]
        timeout_s = min([timeout_s, *(max(wait_s, 0.05) for wait_s in waits_s if wait_s > 0)])
        if not self._shards:
            time.sleep(timeout_s if self._waiting else 0)
            return []
        if self.spare_work and not any(future.done() for future in self._shards):
            self.spare_work.pop(0)()
            timeout_s = 0
        done, _ = wait(self._shards, timeout_s, FIRST_COMPLETED)
        return [self._receive(self._shards.pop(future), future.result()) for future in done]

    def fetch_all(self, tasks: Iterable[Task], deadline: float) -> Iterator[Fetch]:
        """Replaces the queues, and gives the answers as they come. No request starts after this monotonic time."""
        self.set_tasks(tasks)
        while self.is_busy:
            if (left_s := deadline - time.monotonic()) <= 0:
                self.set_tasks([])
            for result in self.advance(1.0, left_s):
                yield from result.fetches

    def _server_for(self, url: str) -> _ServerQueue:
        if (name := server_of(url)) not in self._servers:
            host = HostState(pace=Pace(backoff_s=self._backoffs_s.get(name, 0.0)))
            self._servers[name] = _ServerQueue(name, site_of(host_of(url)), host)
        return self._servers[name]

    def _delay_s(self, server: _ServerQueue) -> float:
        return server.host.pace.delay_s(self.policy.delay_s)

    def _ready_at(self, server: _ServerQueue) -> float:
        if server.host.given_up:
            return 0.0
        return max(server.ready_at, self._rates.free_at(server.groups)) if server.groups else server.ready_at

    def _is_ready(self, server: _ServerQueue, now: float) -> bool:
        if server.running_batches == 0:
            return self._ready_at(server) <= now + _EARLY_S
        host = server.host
        shared = not self._delay_s(server) and not host.failures_in_a_row and server.ready_at <= now
        has_room = host.pace.answers >= _ANSWERS_BEFORE_SHARING and server.running_batches < 2 * self._workers
        return shared and has_room and origin_of(server.queue[0].url) in host.robots

    def _kind(self, server: _ServerQueue) -> _HostKind:
        host = server.host
        return _HostKind(
            is_crowded=any(self._hosts_in_group[group] > MAX_REQUESTS_PER_DELAY for group in server.groups),
            needs_lookup=host.addresses is None and self.policy.delay_s > 0,
            has_answered=host.pace.answers > 0,
            is_slow=host.pace.typical_s >= _SLOW_S,
            has_long_queue=self.policy.delay_s > 0 and len(server.queue) >= _LONG_QUEUE,
        )

    def _slice_s(self, kind: _HostKind, now: float) -> float:
        """Short slices answer quickly at the start. Long ones keep the shards few, and lose less time between them."""
        slice_s = min(max((now - self._started_at) / 20, 1.5), _MAX_SLICE_S)
        if kind.is_crowded:  # Others wait for its slots, which it holds until its shard ends.
            return min(slice_s, _CROWDED_SLICE_DELAYS * self.policy.delay_s)
        if kind.has_long_queue and kind.has_answered:
            return min(max(slice_s, _LONG_QUEUE * self.policy.delay_s), _MAX_SLICE_S)
        return slice_s

    def _send(self, now: float, left_s: float) -> None:
        while (free := _SHARDS_PER_WORKER * self._workers - len(self._shards)) > 0:
            ready = [server for server in self._waiting.values() if self._is_ready(server, now)]
            if not ready:
                return
            # More hosts make smaller batches, never fewer: hosts with a delay are quick only side by side.
            # They also keep a shard for long, so some room is left for the hosts that are ready next.
            shards = math.ceil(free / 4) if self.policy.delay_s else free
            hosts_per_shard = min(math.ceil(len(ready) / shards), _HOSTS_PER_SHARD)
            filling: dict[_HostKind, CrawlShard] = {}
            # Longest queue first, since it ends last.
            for server in sorted(ready, key=lambda server: -len(server.queue)):
                if not self._is_ready(server, now):  # Another host has taken the last slot of its group.
                    continue
                if (kind := self._kind(server)) not in filling:
                    if len(self._shards) + len(filling) >= _SHARDS_PER_WORKER * self._workers:
                        continue
                    slice_s = min(self._slice_s(kind, now), left_s)
                    filling[kind] = CrawlShard([], slice_s, self.policy, self._selectors)
                shard = filling[kind]
                max_tasks = max(_URLS_PER_SHARD // hosts_per_shard, _LONG_QUEUE * kind.has_long_queue)
                shard.batches.append(self._take_batch(server, now, shard.slice_s, max_tasks))
                if len(shard.batches) == hosts_per_shard:
                    self._shards[self._submit(shard)] = filling.pop(kind)
            for shard in filling.values():
                self._shards[self._submit(shard)] = shard

    def _take_batch(self, server: _ServerQueue, now: float, slice_s: float, max_tasks: int) -> HostBatch:
        host, delay_s = server.host.copy(), self._delay_s(server)
        origin = origin_of(server.queue[0].url)
        if host.given_up or not isinstance(host.robots.get(origin, ""), str):
            count = _URLS_PER_SHARD
        else:  # Twice what fits, since robots.txt may refuse some.
            count = min(2 * math.ceil(slice_s / delay_s) + 2, max_tasks) if delay_s else max_tasks
        tasks = [server.queue.popleft() for _ in range(min(count, len(server.queue)))]
        if not server.queue:
            del self._waiting[server.name]
        self._in_flight.update(task.url for task in tasks)
        host.wait_s = max(0.0, self._ready_at(server) - now)
        server.running_batches += 1
        if host.given_up:
            self._regroup(server, ())
        self._rates.take(server.groups)
        return HostBatch(server.name, host, tasks, self._access.get(server.name))

    def _receive(self, shard: CrawlShard, result: ShardResult) -> ShardResult:
        now = time.monotonic()
        for sent, returned in zip(shard.batches, result.batches, strict=True):
            server, host = self._servers[sent.name], returned.host
            self._in_flight.difference_update(task.url for task in sent.tasks)
            server.running_batches -= 1
            host.add(server.host)
            server.host, server.ready_at = host, max(server.ready_at, now + host.wait_s)
            self._rates.give_back(server.groups, now + min(host.wait_s, self.policy.delay_s))
            if self.policy.delay_s and host.addresses is not None:
                self._regroup(server, tuple(dict.fromkeys((server.site, *host.addresses))))
            self._attempts.update((task.url, task.attempts) for task in returned.tasks if task.attempts)
            server.queue.extendleft(task for task in reversed(returned.tasks) if not task.attempts)
            server.queue.extend(task for task in returned.tasks if task.attempts)
            if server.queue:
                self._waiting[server.name] = server
            else:
                self._idle_hosts += self.policy.delay_s > 0
        return result

    def _regroup(self, server: _ServerQueue, groups: tuple[str, ...]) -> None:
        if groups != server.groups:
            self._hosts_in_group.subtract(server.groups)
            self._hosts_in_group.update(groups)
            server.groups = groups
