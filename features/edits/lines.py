"""Finds the lines that differ between two revisions. Their common start and end are skipped first, for speed."""

from itertools import compress, filterfalse

from ..text.unordered_diff import unmatched

_SMALLEST_STEP = 128


def changed_lines(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """The lines that only `old` has and those that only `new` has, in order. A line that moved has not changed."""
    start = old.rfind(b"\n", 0, _shared_start(old, new)) + 1
    shared = _shared_end(old, new, min(len(old), len(new)) - start)
    line_end = old.find(b"\n", len(old) - shared)
    shared = len(old) - line_end if line_end >= 0 else 0
    old_lines = list(filter(None, old[start : len(old) - shared].split(b"\n")))
    new_lines = list(filter(None, new[start : len(new) - shared].split(b"\n")))
    return _only_in(old_lines, new_lines), _only_in(new_lines, old_lines)


def _only_in(lines: list[bytes], others: list[bytes]) -> bytes:
    if len(set(lines)) == len(lines):  # the usual case, and much faster
        return b"\n".join(filterfalse(set(others).__contains__, lines))
    return b"\n".join(compress(lines, unmatched(lines, others)))


def _shared_start(old: bytes, new: bytes) -> int:
    """The length of the common prefix, or a little less."""
    view, low, high = memoryview(old), 0, min(len(old), len(new))
    while high - low > _SMALLEST_STEP:
        middle = (low + high) // 2
        if new.startswith(view[low:middle], low):
            low = middle
        else:
            high = middle
    return low


def _shared_end(old: bytes, new: bytes, limit: int) -> int:
    """The length of the common suffix, or a little less, up to `limit`."""
    view, low, high = memoryview(old), 0, limit
    while high - low > _SMALLEST_STEP:
        middle = (low + high) // 2
        if new.startswith(view[len(old) - middle : len(old) - low], len(new) - middle):
            low = middle
        else:
            high = middle
    return low
