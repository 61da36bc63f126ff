"""Refuses a body that broke off, unless the page in it is whole."""

import re

from scrapy import Request
from scrapy.http import Response

from ..outcomes import DownloadError, Outcome

_END_OF_PAGE = re.compile(rb"</html\s*>\s*(?:<!--(?:(?!-->).)*-->\s*)*$", re.I | re.S)
_END_BYTES = 2048


class TruncationMiddleware:
    """Some servers announce a wrong length, or leave out the last chunk. A part of a page would look like a change."""

    def process_response(self, request: Request, response: Response) -> Response:
        if (
            "dataloss" in response.flags
            and response.status < 300
            and not _END_OF_PAGE.search(response.body[-_END_BYTES:])
        ):
            raise DownloadError(Outcome.CONNECTION_ERROR, "the connection broke off", True)
        return response
