"""Fetches the intermediate certificate that a server has left out, as Chrome and Safari do."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from cryptography import x509
from scrapy import Request

from ...store.urls import host_of, normalise, origin_of
from ..certificates import issuer_url, verified_issuers
from ..curl_errors import MISSING_ISSUER
from ..outcomes import DownloadError
from ..robots import being_read
from .base import PolicyMiddleware, url_of

if TYPE_CHECKING:
    from ..spider import ShardSpider

_MAX_MISSING = 2
_MAX_BYTES = 64 << 10


class MissingIssuerMiddleware(PolicyMiddleware):
    """A fetched certificate is used only after the whole chain has been verified up to a trusted root."""

    def __init__(self, spider: "ShardSpider") -> None:
        super().__init__(spider)
        self._issuers: dict[str, asyncio.Future[bytes | None]] = {}
        """By origin."""
        self._fetched: dict[str, asyncio.Future[x509.Certificate]] = {}

    def process_request(self, request: Request) -> None:
        issuers = self._issuers.get(origin_of(url_of(request))) if self._issuers else None
        request.meta["issuers"] = issuers.result() if issuers and issuers.done() else None

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        is_missing = isinstance(exception, DownloadError) and MISSING_ISSUER in (exception.detail or "")
        if not is_missing or request.meta.get("issuers") or request.meta.get("only_certificates"):
            return None
        if (origin := origin_of(url_of(request))) not in self._issuers:
            self._issuers[origin] = asyncio.ensure_future(self._find_issuers(request))
        return request.copy() if await self._issuers[origin] else None

    async def _find_issuers(self, request: Request) -> bytes | None:
        with suppress(
            DownloadError, ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType
        ):
            return await self._complete(request)
        return None

    async def _complete(self, request: Request) -> bytes | None:
        response = await self.spider.download(request.replace(meta={"verbatim_url": True, "only_certificates": True}))
        chain = x509.load_pem_x509_certificates(response.body)
        for _ in range(_MAX_MISSING):
            url = normalise(issuer_url(chain[-1]) or issuer_url(chain[0]) or "")
            if url is None or not url.startswith("http:"):  # One over HTTPS could need the very same certificate.
                return None
            if url not in self._fetched:
                self._fetched[url] = asyncio.ensure_future(self._fetch(url))
            chain.append(await self._fetched[url])
            if issuers := verified_issuers(host_of(url_of(request)), chain):
                return issuers
        return None

    async def _fetch(self, url: str) -> x509.Certificate:
        being_read.set((*being_read.get(), url))  # Part of a TLS handshake, to which robots.txt does not apply.
        body = (await self.spider.download(Request(url, meta={"download_maxsize": _MAX_BYTES}))).body
        return (x509.load_pem_x509_certificate if b"-----BEGIN" in body else x509.load_der_x509_certificate)(body)
