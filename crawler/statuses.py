"""The groups of HTTP statuses that the crawler treats alike."""

PAGE_STATUSES = (200, 203)
PERMANENT_REDIRECTS = (301, 308)
REDIRECTS = (*PERMANENT_REDIRECTS, 302, 303, 307)
MISSING_STATUSES = (404, 410)
SLOW_DOWN_STATUSES = (429, 503)


def is_temporary(status: int) -> bool:
    """Whether the same request may succeed later."""
    return status in (408, 429) or status >= 500
