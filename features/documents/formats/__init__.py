"""The kinds of document that can be read. Each module here is one, and defines `FORMAT`.

A module's name is its name in `[crawl] documents`. It imports its libraries only when a body is read, since the
settings and the crawler load this package too.
"""

import re
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Literal, NamedTuple

# The first three are those for which the MIME Sniffing standard has a browser look at the body.
_UNKNOWN_TYPES = ("*/*", "unknown/unknown", "application/unknown", "")
_DOWNLOAD_TYPES = (
    *("application/octet-stream", "binary/octet-stream"),
    *("application/download", "application/force-download", "application/x-download"),
)


class Format(NamedTuple):
    media_types: tuple[str, ...]
    """The first is the value of `pages.media_type`."""
    endings: tuple[str, ...]
    """Of addresses that are not requested unless this format is wanted."""
    signature: re.Pattern[bytes]
    """Matches the start of a body."""
    to_html: Callable[[bytes, str | None], tuple[str, str]]
    """From a body and its Content-Type to the encoding of its links and its HTML. May raise `UnreadableError`."""
    is_web_page: bool = False
    """It may have menus and adverts. The HTML of any other format is content from start to end."""


class UnreadableError(Exception):
    """A document gives no text. The arguments are a value of `fetches.outcome` and the cause in words."""

    def __init__(self, outcome: Literal["scanned_document", "locked_document", "broken_document"], detail: str) -> None:
        super().__init__(outcome, detail)


@cache
def formats() -> dict[str, Format]:
    return {module.name: import_module(f".{module.name}", __name__).FORMAT for module in iter_modules(__path__)}


def media_types(wanted: Collection[str]) -> list[str]:
    return [media_type for name in wanted for media_type in formats()[name].media_types]


def may_be_document(content_type: str | None, wanted: Collection[str]) -> bool:
    """Whether a body of this type is worth downloading."""
    media_type = _media_type(content_type)
    if media_type in _DOWNLOAD_TYPES:
        return any(not formats()[name].is_web_page for name in wanted)
    return media_type in _UNKNOWN_TYPES or media_type in media_types(wanted)


def format_of(body: bytes, content_type: str | None) -> str | None:
    """The first bytes count for more than the declared type. As in a browser, a download is never a web page."""
    media_type = _media_type(content_type)
    declared = next((name for name, known in formats().items() if media_type in known.media_types), None)
    if declared or media_type in _UNKNOWN_TYPES or media_type in _DOWNLOAD_TYPES:
        for name, known in formats().items():
            if known.signature.match(body) and not (known.is_web_page and media_type in _DOWNLOAD_TYPES):
                return name
    return declared


def _media_type(content_type: str | None) -> str:
    """Empty if the header is absent or names no type."""
    found = re.match(r"\s*([^\s/;,]+/[^\s;,]+)", content_type or "")
    return found[1].lower() if found else ""
