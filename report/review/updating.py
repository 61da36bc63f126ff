"""Replacing a file that its owner may be saving at the same time."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...store.errors import UserError
from ...store.files import replacing, sync

_ATTEMPTS = 5


class _EditedMeanwhileError(Exception):
    pass


def update(path: Path, change: Callable[[bytes | None], bytes | None]) -> tuple[bytes | None, bytes | None]:
    """Returns the file's bytes before and after; None is no file. Starts again if someone else saves it meanwhile."""
    path = path.resolve()
    for _ in range(_ATTEMPTS):
        before = contents(path)
        if (after := change(before)) is None:
            path.unlink(missing_ok=True)
            return before, after
        with suppress(_EditedMeanwhileError):
            with replacing(path) as scratch:
                scratch.write_bytes(after)
                if before is not None:
                    shutil.copymode(path, scratch)
                sync(scratch)  # The slow part comes before the last check.
                if contents(path) != before:
                    raise _EditedMeanwhileError
            return before, after
    raise UserError(f"{path} keeps changing, so the label was not written. Try again.")


def contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
