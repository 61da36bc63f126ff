"""Looks up the addresses of host names."""

import asyncio
import socket
import time

from .outcomes import DownloadError, Outcome

_CACHE_S = 300
_MAX_ADDRESSES = 16
_NO_SUCH_NAME = (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME))


class Resolver:
    def __init__(self) -> None:
        self._known: dict[str, tuple[float, tuple[str, ...]]] = {}

    async def addresses(self, name: str) -> tuple[str, ...]:
        """While the name server gives no answer, its last one counts."""
        expires_at, addresses = self._known.get(name, (0.0, ()))
        if expires_at > time.monotonic():
            return addresses
        try:
            answers = await asyncio.get_running_loop().getaddrinfo(name.strip("[]"), None, type=socket.SOCK_STREAM)
        except UnicodeError:
            raise DownloadError(Outcome.INVALID_URL, "the address cannot be requested") from None
        except OSError as error:
            if error.errno in _NO_SUCH_NAME:
                raise DownloadError(Outcome.DNS_ERROR, "the host name does not resolve") from None
            if not addresses:
                raise DownloadError(Outcome.DNS_ERROR, "the name server gave no answer", True) from None
        else:
            addresses = tuple(dict.fromkeys(str(answer[4][0]) for answer in answers))[:_MAX_ADDRESSES]
        self._known[name] = (time.monotonic() + _CACHE_S, addresses)
        return addresses
