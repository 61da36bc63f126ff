"""The HTTP headers that the crawler and the wiki client both use: User-Agent and Retry-After."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from string import punctuation
from urllib.parse import quote

PRODUCT_TOKEN = "crawl-classify"
"""The name that robots.txt and X-Robots-Tag use for this crawler."""


def user_agent(contact: str) -> str:
    """The whole User-Agent header. A header holds only ASCII, so other letters are escaped as in a URL."""
    suffix = f"; +{quote(contact, safe=punctuation + ' ')}" if contact else ""
    return f"{PRODUCT_TOKEN}/{version('crawl-classify')} (a crawler that classifies pages{suffix})"


def retry_after_s(retry_after: str | None, date: str | None = None) -> float | None:
    """The seconds to wait. None if the header is absent or malformed. A date counts from the server's own `date`."""
    if retry_after and retry_after.strip().isdecimal():
        return float(retry_after)
    moment = _moment(retry_after)
    return moment and max(0.0, (moment - (_moment(date) or datetime.now(UTC))).total_seconds())


def _moment(date: str | None) -> datetime | None:
    with suppress(TypeError, ValueError, OverflowError):
        moment = parsedate_to_datetime(date or "")
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None
