"""How often a request that failed is tried again."""

from scrapy.http import Response

from .outcomes import DownloadError, Outcome

_RETRIES = 1
_RETRIES_WHEN_TOLD_TO_WAIT = 3


def error_retries(error: DownloadError) -> int:
    if not error.is_transient:
        return 0
    return _RETRIES_WHEN_TOLD_TO_WAIT if error.outcome == Outcome.DNS_ERROR else _RETRIES


def status_retries(response: Response) -> int:
    status = response.status
    if status not in (408, 429) and status < 500:
        return 0
    return _RETRIES_WHEN_TOLD_TO_WAIT if status in (429, 503) or "Retry-After" in response.headers else _RETRIES
