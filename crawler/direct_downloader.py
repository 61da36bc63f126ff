"""Passes a request through the downloader middlewares to the download handler, without Scrapy's engine."""

from collections.abc import Iterable
from inspect import iscoroutine
from typing import Any

from scrapy import Request
from scrapy.http import Response

from .responses import Download


class DirectDownloader:
    """Calls the middlewares as Scrapy does, at half the cost of a request.

    It has none of the engine's slots, delays and signals, so it serves only where the user has set nothing for Scrapy.
    """

    def __init__(self, middlewares: Iterable[object], handler: Download) -> None:
        self._handler, middlewares = handler, list(middlewares)
        self._outward = [method for each in middlewares if (method := getattr(each, "process_request", None))]
        self._inward = [
            (getattr(each, "process_response", None), getattr(each, "process_exception", None))
            for each in reversed(middlewares)
        ]

    async def download(self, request: Request) -> Response:
        result: Any = None
        try:
            for process_request in self._outward:  # None of ours answers in place of the server.
                if (waiting := process_request(request)) is not None:
                    await waiting
            result = await self._handler(request)
        except Exception as error:  # noqa: BLE001 - raised below, unless a middleware handles it
            result = error
        for process_response, process_exception in self._inward:
            if method := process_exception if isinstance(result, Exception) else process_response:
                try:
                    answer = method(request, result)
                    result = (await answer if iscoroutine(answer) else answer) or result
                except Exception as error:  # noqa: BLE001 - as above
                    result = error
                if isinstance(result, Request):
                    return await self.download(result)
        if isinstance(result, Exception):
            raise result
        result.request = request
        return result
