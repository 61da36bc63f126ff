"""Reads the headers of Scrapy's responses as a browser does."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.http import Headers, Response

from ..features.documents.destinations import read_refresh
from .statuses import REDIRECTS

Download = Callable[[Request], Awaitable[Response]]

_MAX_REFRESH_S = 10  # A page that stays longer is there to be read.
_PRINTABLE = bytes(range(32, 127))


def header(headers: Headers, name: str) -> str | None:
    """The last line of that name."""
    value = headers.get(name)
    return value.decode(errors="replace") if value else None


def validator(headers: Headers, name: str) -> str | None:
    """Only what can be sent back in a header."""
    value = header(headers, name)
    return value if value and value.isascii() and value.isprintable() and len(value) <= 4096 else None


def redirect_target(response: Response) -> str | None:
    """Bytes outside ASCII are sent back as they came, whatever their encoding."""
    if response.status in REDIRECTS:
        return quote_from_bytes(response.headers.get("Location") or b"", _PRINTABLE) or None
    return None


def refresh_target(response: Response) -> str | None:
    """Where a Refresh header soon takes the visitor."""
    if response.status != 200 or not (value := response.headers.get("Refresh")):
        return None
    refresh = read_refresh(quote_from_bytes(value, _PRINTABLE))
    return refresh.target if refresh and refresh.delay_s <= _MAX_REFRESH_S else None
