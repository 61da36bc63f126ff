"""A page as the crawl hands it to the analysis."""

from datetime import datetime
from typing import NamedTuple

NO_ADDRESS = "http://no-address.invalid/"
"""The address of a document that was handed in without one."""


class PageEntry(NamedTuple):
    url: str
    record_id: int
    hop: int | None
    quality: str
    forbidden_by_header: bool
    """X-Robots-Tag says noindex."""
    first_seen: datetime
    media_type: str = "text/html"
    canonical_by_header: str | None = None
    noai_by_header: bool = False
    tdm_by_header: bool | None = None
