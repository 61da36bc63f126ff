"""Finds the lines that differ between two revisions, at the speed of comparing memory."""

from collections import Counter

_SMALLEST_STEP = 128


def changed_lines(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """The lines that only `old` has and those that only `new` has, in order. A line that moved has not changed."""
    start = old.rfind(b"\n", 0, _shared_start(old, new)) + 1
    shared = _shared_end(old, new, min(len(old), len(new)) - start)
    line_end = old.find(b"\n", len(old) - shared)
    shared = len(old) - line_end if line_end >= 0 else 0
    old_lines = old[start : len(old) - shared].split(b"\n")
    new_lines = new[start : len(new) - shared].split(b"\n")
    return b"\n".join(_surplus(old_lines, new_lines)), b"\n".join(_surplus(new_lines, old_lines))


def _surplus(lines: list[bytes], others: list[bytes]) -> list[bytes]:
    """The lines that `others` lacks or has fewer times, without blank ones."""
    left = Counter(others) if len(others) > 1 else dict.fromkeys(others, 1)
    surplus = []
    for line in filter(None, lines):
        if left.get(line):
            left[line] -= 1
        else:
            surplus.append(line)
    return surplus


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
