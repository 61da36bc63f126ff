"""Allocators keep what was freed, and on a large crawl that is a third of the peak."""

import ctypes

import pyarrow as pa

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "malloc_trim")


def reuse_freed_memory() -> None:
    """For a stream of batches: glibc then keeps the memory of one batch for the next, and does not map it anew.

    Its thresholds for giving memory back follow the largest block that was freed, up to 32 MB.
    """
    bytes(30 << 20)


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if _IS_GLIBC:
        _libc.malloc_trim(0)
