"""Applies a function to batches in parallel, with only a few of them in memory at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class BatchRunner:
    at_once: int = min(os.cpu_count() or 1, 4)
    submit: Callable[[Callable[[], Any]], Any] | None = None
    """Starts a call on another machine, and gives its future. None for threads of this process."""
    waiting: int = 0
    """How many more batches may be read before a thread is free for them."""

    def map(self, function: Callable[[_Batch], _Result], batches: Iterable[_Batch]) -> Iterator[_Result]:
        """The results in order. `batches` is read in the caller's thread, and all but it must be picklable."""
        with ThreadPoolExecutor(self.at_once) as threads:
            submit, running = self.submit or threads.submit, deque()
            for batch in batches:
                running.append(submit(partial(function, batch)))
                del batch
                if len(running) > self.at_once + self.waiting:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
