"""Serving on loopback, to this application's own page alone."""

import secrets
import socket

import uvicorn
from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...store.errors import UserError

DEFAULT_PORT = 8750
MAX_BODY_BYTES = 1 << 20
TOKEN_HEADER = "x-review-token"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # The page's own policy says the rest.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # The page's address holds the token.
    "Cache-Control": "no-store",
}


class TokenGuard:
    """Refuses requests without the token. Other accounts, and any site that the user visits, can reach loopback.

    The token is never put in a cookie, which a browser would send to every port of 127.0.0.1.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if host.partition(":")[0] not in _LOOPBACK_NAMES:  # Any port, for the near end of an SSH tunnel.
            return PlainTextResponse("Open this page as 127.0.0.1 or localhost.", 403)
        opens_page = scope["method"] in ("GET", "HEAD") and scope["path"] == "/"
        is_foreign = headers.get("origin", f"http://{host}") != f"http://{host}" or (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
            and not (opens_page and headers.get("sec-fetch-dest") == "document")
        )
        if is_foreign:
            return PlainTextResponse("Other pages may not use this one.", 403)
        token = QueryParams(scope["query_string"]).get("token") if opens_page else headers.get(TOKEN_HEADER)
        if scope["path"].startswith("/scripts/"):  # A script's request can carry no header.
            token = scope["path"].split("/")[2]
        if not secrets.compare_digest((token or "").encode(), self._token.encode()):
            return PlainTextResponse(
                "Open the whole address that `crawl-classify review` printed. Its token is new at each start.", 403
            )
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"A request must state its length, of at most {MAX_BODY_BYTES:,} bytes.", 413)
        return None


def listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise UserError(f"--port is {port}, and must be from 0 to 65535.")
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise UserError(f"Cannot listen on port {port}: {error.strerror}. Give another --port.") from error


def address_of(listener: socket.socket, token: str) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    """It leaves the process's logging as it is."""
    return uvicorn.Server(
        uvicorn.Config(
            app, lifespan="off", ws="none", proxy_headers=False, loop="asyncio", log_config=None, log_level="warning"
        )
    )
