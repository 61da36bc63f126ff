"""Allocators keep what was freed, and on a large crawl that is a third of the peak."""

import ctypes

import pyarrow as pa

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # Only glibc has it.


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if _trim:
        _trim(0)
