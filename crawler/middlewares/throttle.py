"""Keeps a host's delay between requests, and adapts it to the host's answers."""

import asyncio
import time
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from ..contract import Fetch
from ..headers import retry_after_s
from ..hosts import MAX_FAILURES_IN_A_ROW, Host
from ..outcomes import UNREACHABLE, DownloadError, Outcome
from ..responses import header
from .base import PolicyMiddleware, url_of

_PAUSE_S = 0.5


class _Turn(NamedTuple):
    host: Host
    is_alone: bool
    refusals_before: int


class ThrottleMiddleware(PolicyMiddleware):
    """It must be the last middleware, so that every turn that it begins also ends."""

    async def process_request(self, request: Request) -> None:
        host = self.spider.hosts.of(url_of(request))
        if is_alone := host.takes_one_at_a_time or host.ready_at > time.monotonic():
            await host.turn.acquire()
            while not host.state.given_up and (wait_s := host.ready_at - time.monotonic()) > 0:
                await asyncio.sleep(wait_s)
        request.meta["turn"] = _Turn(host, is_alone, host.state.pace.refusals)
        if not host.batches and host.state.failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            host.give_up_after_failures()
        if given_up := host.state.given_up:
            self._end_turn(request)
            raise DownloadError(given_up.outcome, given_up.detail)

    def process_response(self, request: Request, response: Response) -> Response:
        if not (turn := self._end_turn(request)):  # A cache answered.
            return response
        host, status, meta = turn.host, response.status, request.meta
        state, pace, least_s = host.state, host.state.pace, self.spider.policy.delay_s
        pace.record_latency(meta["download_latency"], meta["link_was_full"])
        wanted_s = retry_after_s(header(response.headers, "Retry-After")) if status >= 400 else None
        if status in (429, 503):
            # Requests that were sent together are refused together, which counts once.
            if pace.refusals == turn.refusals_before:
                pace.record_refusal(status, least_s, wanted_s)
        elif status < 500:
            pace.record_answer(least_s)
        if status in (403, 408, 429) or status >= 500:
            self._record_failure(host, Fetch("", Outcome.HTTP_ERROR, status))
            if status != 403:
                self._wait_as_told(host, wanted_s)
        else:
            state.failures_in_a_row = 0
        host.answered_at = meta["answered_at"]
        host.ready_at = max(host.ready_at, host.answered_at + pace.rest_s(least_s, meta["download_latency"]))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if turn := self._end_turn(request):
            turn.host.pause(turn.host.delay_s)
        if not isinstance(exception, DownloadError):
            return
        if exception.is_transient or (turn and exception.outcome in UNREACHABLE):
            host = self.spider.hosts.of(url_of(request))
            self._record_failure(host, Fetch("", exception.outcome))
            if exception.is_transient:
                is_lookup = exception.outcome == Outcome.DNS_ERROR
                host.pause(_PAUSE_S * (2 ** min(host.state.failures_in_a_row - 1, 3) if is_lookup else 1))

    def _end_turn(self, request: Request) -> _Turn | None:
        turn: _Turn | None = request.meta.pop("turn", None)
        if turn:
            turn.host.state.pace.record_time(request.meta.get("download_seconds", 0.0))
            if turn.is_alone:
                turn.host.turn.release()
        return turn

    def _record_failure(self, host: Host, failure: Fetch) -> None:
        host.state.failures_in_a_row += 1
        host.state.last_failure = failure

    def _wait_as_told(self, host: Host, wanted_s: float | None) -> None:
        max_delay_s = self.spider.policy.max_delay_s
        if wanted_s is not None and wanted_s > max_delay_s:
            host.give_up(Outcome.MAX_DELAY, f"Retry-After asks for {wanted_s:.0f} s")
        elif host.state.pace.backoff_s > max(max_delay_s, 2 * self.spider.policy.delay_s):
            host.give_up(Outcome.MAX_DELAY, "it refuses requests however slowly they come")
        else:
            host.pause(_PAUSE_S if wanted_s is None else wanted_s)
