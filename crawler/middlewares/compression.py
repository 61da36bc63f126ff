"""Scrapy's decompression, with an outcome for each way in which it fails."""

from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import DecompressionError, IgnoreRequest
from scrapy.http import Response

from ..outcomes import DownloadError, Outcome


class CompressionMiddleware(HttpCompressionMiddleware):
    async def process_response(self, request: Request, response: Response) -> Request | Response:  # pyright: ignore[reportIncompatibleMethodOverride]
        if b"Content-Encoding" not in response.headers:
            return response
        try:
            return await super().process_response(request, response)
        except IgnoreRequest:
            raise DownloadError(Outcome.MAX_BODY, "too large when it is unpacked") from None
        except DecompressionError:
            if response.status >= 400:  # Its status says all.
                return response.replace(body=b"")
            raise DownloadError(
                Outcome.BAD_RESPONSE, "the answer cannot be decoded", "dataloss" in response.flags
            ) from None
