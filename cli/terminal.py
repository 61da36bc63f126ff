"""Bold text on standard output; messages and a status line on standard error."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..api import printable

_CLEAR_LINE = "\r\x1b[K"


def bold(text: str) -> str:
    """As it is, unless standard output is a terminal."""
    return f"\x1b[1m{text}\x1b[0m" if sys.stdout.isatty() else text


def replace_missing_characters() -> None:
    """Pages hold characters that a terminal's encoding may lack."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def print_message(text: str) -> None:
    print((_CLEAR_LINE if sys.stderr.isatty() else "") + printable(text), file=sys.stderr, flush=True)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Each text replaces the last. Nothing is shown outside a terminal."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")
