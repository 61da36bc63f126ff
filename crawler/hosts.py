"""What one worker knows of the hosts that it requests."""

import asyncio
import time
from collections import defaultdict

from ..store.urls import server_of
from .access import Access
from .contract import Fetch, FetchPolicy, HostBatch, HostState
from .outcomes import Outcome

MAX_FAILURES_IN_A_ROW = 20
_FAILURES_BEFORE_ONE_AT_A_TIME = 4


class Host:
    def __init__(self, policy: FetchPolicy) -> None:
        self._policy = policy
        self.state = HostState()
        self.ready_at = self.answered_at = 0.0
        self.refused_resources: set[str] = set()
        """What rendered pages asked for in vain, without the query. It is not requested again."""
        self.turn = asyncio.Lock()
        """Held during a request, unless several may run at once."""
        self.checking = asyncio.Lock()
        """Held while robots.txt is read, or while the host is checked after many failures."""

    @property
    def delay_s(self) -> float:
        return self.state.pace.delay_s(self._policy.delay_s)

    @property
    def takes_one_at_a_time(self) -> bool:
        return self.delay_s > 0 or self.state.failures_in_a_row >= _FAILURES_BEFORE_ONE_AT_A_TIME

    def pause(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + seconds)

    def give_up(self, outcome: Outcome, detail: str) -> None:
        self.state.given_up = self.state.given_up or Fetch("", outcome, detail=detail)

    def give_up_after_failures(self) -> None:
        if (last := self.state.last_failure) and last.http_status:
            detail = f"no more requests after {MAX_FAILURES_IN_A_ROW} refusals in a row (HTTP {last.http_status})"
            self.give_up(Outcome.HOST_BLOCKED, detail)
        self.give_up(Outcome.HOST_DOWN, f"no more requests after {MAX_FAILURES_IN_A_ROW} failures in a row")


class HostRegistry:
    def __init__(self, policy: FetchPolicy) -> None:
        self._hosts: dict[str, Host] = defaultdict(lambda: Host(policy))
        self.access = Access()
        self.access.add(policy.access)

    def of(self, url: str) -> Host:
        """Takes a normalised address."""
        return self._hosts[server_of(url)]

    def begin(self, batch: HostBatch) -> Host:
        host = self._hosts[batch.name]
        batch.host.add(host.state)
        host.state = batch.host
        host.pause(batch.host.wait_s)
        if batch.access:
            self.access.add(batch.access)
        return host

    def end(self, batch: HostBatch) -> HostState:
        """The state to send back."""
        host = self._hosts[batch.name]
        host.state.wait_s = max(0.0, host.ready_at - time.monotonic())
        return host.state.copy()
