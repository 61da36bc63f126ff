"""Allocators keep what was freed, and on a large crawl that is a third of the peak."""

import ctypes

import pyarrow as pa

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "malloc_trim")
_M_MMAP_THRESHOLD = -3


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if _IS_GLIBC:
        _libc.malloc_trim(0)


def favour_memory_over_speed() -> None:
    """From now on each large array goes back to the system as it is freed, and costs page faults when it is made."""
    if _IS_GLIBC:
        pa.set_memory_pool(pa.system_memory_pool())
        _libc.mallopt(_M_MMAP_THRESHOLD, 4 << 20)
