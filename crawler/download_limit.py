"""Lets as many downloads run at once as the link and the open files allow."""

import asyncio
import time
from collections import Counter, deque
from enum import Enum, auto

_MIN_DOWNLOADS = 8
_MIN_WINDOW_BYTES = 1 << 20
_OVERHEAD_BYTES = 2 << 10
_QUEUE_SHARE_OF_TIMEOUT = 0.1
_RATE_HISTORY_S = 10
_SMOOTHING = 1 / 8


class DownloadKind(Enum):
    """Downloads of one kind are taken to be about equally large."""

    SITE_FILE = auto()
    """Such as robots.txt."""
    PAGE = auto()
    KNOWN_PAGE = auto()
    """It may answer 304."""


class DownloadLimit:
    """The bytes that running downloads are expected to bring must fit in a window, as in TCP.

    The window is what the link has lately carried in a few seconds, plus twice the time that hosts take to answer.
    So it grows quickly on a free link, and on a full one no download has to wait for long.
    """

    def __init__(self, max_downloads: int, timeout_s: float) -> None:
        self._max_downloads, self._timeout_s = max_downloads, timeout_s
        self._waiting: deque[tuple[DownloadKind, asyncio.Future[None]]] = deque()
        self._running = 0
        self._expected: Counter[DownloadKind] = Counter()
        """By kind, how many running downloads are expected to bring bytes."""
        self._typical_bytes = dict.fromkeys(DownloadKind, 64e3) | {DownloadKind.SITE_FILE: 4e3}
        self._latency_s = 0.0
        self._bytes_by_second: deque[int] = deque([0], maxlen=_RATE_HISTORY_S)
        self._second = int(time.monotonic())

    @property
    def window_s(self) -> float:
        return _QUEUE_SHARE_OF_TIMEOUT * self._timeout_s + min(2 * self._latency_s, self._timeout_s / 2)

    @property
    def is_link_full(self) -> bool:
        if self._expected.total() < _MIN_DOWNLOADS:
            return False
        expected = sum(count * self._typical_bytes[kind] for kind, count in self._expected.items())
        return expected >= _MIN_WINDOW_BYTES and expected >= max(self._bytes_by_second) * self.window_s

    async def start(self, kind: DownloadKind) -> None:
        """Waits for room."""
        if self._waiting or not self._has_room():
            self._waiting.append((kind, turn := asyncio.get_running_loop().create_future()))
            await turn
        else:
            self._admit(kind)

    def count(self, received_bytes: int) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._bytes_by_second.extend([0] * min(second - self._second, _RATE_HISTORY_S))
            self._second = second
        self._bytes_by_second[-1] += received_bytes

    def record(self, kind: DownloadKind, size_bytes: int, latency_s: float) -> None:
        """Learns from an answer."""
        self.count(_OVERHEAD_BYTES)
        typical = self._typical_bytes[kind]
        self._typical_bytes[kind] = typical + _SMOOTHING * (size_bytes + _OVERHEAD_BYTES - typical)
        self._latency_s += _SMOOTHING * (latency_s - self._latency_s)

    def expect_nothing(self, kind: DownloadKind) -> None:
        """Gives up a download's part of the window: it has ended, or its host is silent."""
        self._expected[kind] -= 1
        self._admit_waiting()

    def end(self) -> None:
        self._running -= 1
        self._admit_waiting()

    def _has_room(self) -> bool:
        return self._running < self._max_downloads and not self.is_link_full

    def _admit(self, kind: DownloadKind) -> None:
        self._running += 1
        self._expected[kind] += 1

    def _admit_waiting(self) -> None:
        while self._waiting and self._has_room():
            kind, turn = self._waiting.popleft()
            if not turn.cancelled():
                self._admit(kind)
                turn.set_result(None)
