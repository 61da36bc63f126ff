"""Splits a stream into batches of a bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], max_items: int, max_size: int, size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """A batch ends with the item that reaches either limit."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= max_items or size >= max_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
