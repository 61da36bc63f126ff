"""Serves the demo's hosts on loopback, as the proxy through which the crawler reaches them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

from .web import DemoWeb


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serving(web: DemoWeb) -> Iterator[None]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            pdf, target = web.pdfs.get(self.path), web.redirects.get(self.path)
            body = b"" if target else pdf or web.pages.get(self.path, "").encode()
            self.send_response(302 if target else web.statuses.get(self.path, 200 if body else 404))
            if target:
                self.send_header("Location", target)
            self.send_header("Content-Type", "application/pdf" if pdf else "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            with patch.dict(os.environ, http_proxy=address, https_proxy=address, no_proxy=""):
                yield
        finally:
            server.shutdown()
