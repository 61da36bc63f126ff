"""The rate that the hosts of one site, or of one address, share."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable

MAX_REQUESTS_PER_DELAY = 8


class SharedRates:
    """Each site and each address has eight slots, and a host needs one of each while a worker has it.

    A host makes one request for each delay, and its slots stay empty for one delay after its last request.
    """

    def __init__(self) -> None:
        self._free_at: dict[str, list[float]] = defaultdict(lambda: [0.0] * MAX_REQUESTS_PER_DELAY)

    def free_at(self, groups: Iterable[str]) -> float:
        """Infinite if a group has no slot until some host returns one."""
        return max([slots[0] if (slots := self._free_at[group]) else math.inf for group in groups], default=0.0)

    def take(self, groups: Iterable[str]) -> None:
        for group in groups:
            heapq.heappop(self._free_at[group])

    def give_back(self, groups: Iterable[str], free_at: float) -> None:
        for group in groups:
            heapq.heappush(self._free_at[group], free_at)
