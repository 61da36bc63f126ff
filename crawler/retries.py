"""How often a request that failed is tried again."""

from scrapy.http import Response

from .outcomes import DownloadError, Outcome
from .statuses import SLOW_DOWN_STATUSES, is_temporary

_RETRIES = 1
_RETRIES_WHEN_TOLD_TO_WAIT = 3


def error_retries(error: DownloadError) -> int:
    if not error.is_transient:
        return 0
    return _RETRIES_WHEN_TOLD_TO_WAIT if error.outcome == Outcome.DNS_ERROR else _RETRIES


def status_retries(response: Response) -> int:
    if not is_temporary(response.status):
        return 0
    is_told_to_wait = response.status in SLOW_DOWN_STATUSES or "Retry-After" in response.headers
    return _RETRIES_WHEN_TOLD_TO_WAIT if is_told_to_wait else _RETRIES
