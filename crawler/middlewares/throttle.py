"""Keeps a host's delay between requests, and adapts it to the host's answers."""

import asyncio
import time
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response

from ..contract import Fetch
from ..headers import retry_after_s
from ..hosts import Host
from ..outcomes import UNREACHABLE, DownloadError, Outcome
from ..responses import header
from ..statuses import SLOW_DOWN_STATUSES, is_temporary
from .base import PolicyMiddleware, url_of

_PAUSE_S = 0.5


class _Turn(NamedTuple):
    host: Host
    is_alone: bool
    refusals_before: int


class ThrottleMiddleware(PolicyMiddleware):
    """It must be the last middleware, so that every turn that it begins also ends.

    A rendered page's request (`is_resource`) keeps the delay, but its failure never costs a host its pages.
    """

    async def process_request(self, request: Request) -> None:
        host = self.spider.hosts.of(url_of(request))
        if request.meta.get("is_resource") and _path_of(request) in host.refused_resources:
            raise DownloadError(Outcome.HOST_BLOCKED, "the host has refused it tonight")
        if is_alone := host.takes_one_at_a_time or host.ready_at > time.monotonic():
            await host.turn.acquire()
            while not host.state.given_up and (wait_s := host.ready_at - time.monotonic()) > 0:
                await asyncio.sleep(wait_s)
        request.meta["turn"] = _Turn(host, is_alone, host.state.pace.refusals)
        if given_up := host.state.given_up:
            self._end_turn(request)
            raise DownloadError(given_up.outcome, given_up.detail)

    def process_response(self, request: Request, response: Response) -> Response:
        if not (turn := self._end_turn(request)):  # A cache answered.
            return response
        host, status, meta = turn.host, response.status, request.meta
        pace, headers = host.state.pace, response.headers
        wanted_s = retry_after_s(header(headers, "Retry-After"), header(headers, "Date")) if status >= 400 else None
        if not meta.get("is_resource"):
            self._adapt(turn, status, wanted_s, meta)
        elif status in SLOW_DOWN_STATUSES:
            host.refused_resources.add(_path_of(request))
        host.answered_at = meta["answered_at"]
        rest_s = pace.rest_s(self.spider.policy.delay_s, meta["download_latency"])
        host.ready_at = max(host.ready_at, host.answered_at + rest_s)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if turn := self._end_turn(request):
            turn.host.pause(turn.host.delay_s)
        if not isinstance(exception, DownloadError):
            return
        if not (exception.is_transient or (turn and exception.outcome in UNREACHABLE)):
            return
        host = self.spider.hosts.of(url_of(request))
        if request.meta.get("is_resource"):
            if exception.outcome == Outcome.TIMEOUT:
                host.refused_resources.add(_path_of(request))
        else:
            self._record_failure(host, Fetch("", exception.outcome))
            if exception.is_transient:
                is_lookup = exception.outcome == Outcome.DNS_ERROR
                host.pause(_PAUSE_S * (2 ** min(host.state.failures_in_a_row - 1, 3) if is_lookup else 1))

    def _adapt(self, turn: _Turn, status: int, wanted_s: float | None, meta: dict[str, Any]) -> None:
        host, pace, least_s = turn.host, turn.host.state.pace, self.spider.policy.delay_s
        pace.record_latency(meta["download_latency"], meta["link_was_full"])
        if status in SLOW_DOWN_STATUSES:
            # Requests that were sent together count once, and so does one address that is refused again and again.
            if pace.refusals == turn.refusals_before and not meta.get("is_retry"):
                pace.record_refusal(status, least_s, wanted_s)
        elif status < 500:
            pace.record_answer(least_s)
        if status == 403 or is_temporary(status):
            self._record_failure(host, Fetch("", Outcome.HTTP_ERROR, status))
            if status != 403:
                self._wait_as_told(host, wanted_s)
        else:
            host.state.failures_in_a_row = 0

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


def _path_of(request: Request) -> str:
    return request.url.partition("?")[0]
