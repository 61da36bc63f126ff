"""Allocators keep what was freed, and on a large crawl that is a third of the peak."""

import ctypes

import pyarrow as pa

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "malloc_trim")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From malloc.h.


def reuse_freed_memory() -> None:
    """For a stream of batches. All threads and libraries then share one heap, and one batch's memory serves the next.

    It lasts as long as the process. With a heap for each, the stages of 45,000 pages peak half as high again.
    """
    pa.set_memory_pool(pa.system_memory_pool())
    if _IS_GLIBC:
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 128 << 20)):
            _libc.mallopt(option, value)


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if _IS_GLIBC:
        _libc.malloc_trim(0)
