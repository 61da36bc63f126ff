"""A web server on loopback that can stall, break off, lie and throttle."""

import math
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay_s: float = 0


def redirect(location, status=302, **headers):
    return Reply("", status, {"Location": location, **{name.replace("_", "-"): v for name, v in headers.items()}})


def raw(answer):
    """Bytes that go out as they are, after which the connection closes."""

    def send(handler):
        handler.wfile.write(answer)

    return send


def rate_limited(every_s, reply, status=429):
    """Refuses a request that comes sooner than this after the last one that it served."""
    served_at = -math.inf

    def limit(handler):
        nonlocal served_at
        if time.monotonic() - served_at < every_s:
            return Reply("slow down", status)
        served_at = time.monotonic()
        return reply(handler) if callable(reply) else reply

    return limit


class Link:
    """A line of fixed bandwidth, which all answers share packet by packet."""

    def __init__(self, bytes_per_s):
        self._bytes_per_s, self._free_at, self._lock = bytes_per_s, 0.0, threading.Lock()
        self.sent_bytes = 0

    def send(self, body, file):
        for start in range(0, len(body), 4096):
            packet = body[start : start + 4096]
            with self._lock:
                self._free_at = arrives_at = max(self._free_at, time.monotonic()) + len(packet) / self._bytes_per_s
                self.sent_bytes += len(packet)
            time.sleep(max(arrives_at - time.monotonic(), 0))
            file.write(packet)


class LoggedRequest(NamedTuple):
    url: str
    headers: dict
    at: float
    status: int | None


class Web(dict):
    """A server that is also the proxy for any host. Keys are whole addresses, or paths of the server itself.

    A value is HTML, a Reply, or a function of the request handler that returns one (None: it answered itself).
    `link` limits the bandwidth, and `tls` has an SSL context for each host that the proxy serves over HTTPS.
    """

    def __init__(self, tls=None, address="127.0.0.1"):
        super().__init__()
        self.reset()
        self._server = _Server((address, 0), _Handler)
        self._server.web, self.port = self, self._server.server_port
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def reset(self):
        self.clear()
        self.log = []
        self.dead_hosts = set()
        self.etags = True
        self.link = None
        self.tls = {}
        self.otherwise = lambda handler: Reply("no such page", 404)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def asked(self):
        """The addresses requested so far, but for robots.txt and tdmrep.json."""
        return [entry.url for entry in self.log if not entry.url.endswith(("/robots.txt", "/tdmrep.json"))]


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    tunnel = ""

    def do_GET(self):
        web, at = self.server.web, time.monotonic()
        log = web.log  # A reply that stalls may end during a later test, which has another log.
        self.path = self.tunnel + self.path
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = None if self.headers.get("Host") in web.dead_hosts else web.get(self.path, web.otherwise)
        reply = reply(self) if callable(reply) else reply
        if reply is None:
            log.append(LoggedRequest(self.path, dict(self.headers), at, None))
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        status, body = reply.status, reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": "text/html; charset=utf-8", **reply.headers}
        if web.etags and status == 200:
            headers["ETag"] = f'"{zlib.crc32(body + headers["Content-Type"].encode())}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                status, body = 304, b""
        log.append(LoggedRequest(self.path, dict(self.headers), at, status))
        time.sleep(reply.delay_s)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            for line in value if isinstance(value, list) else [value]:
                self.send_header(name, str(line))
        self.end_headers()
        web.link.send(body, self.wfile) if web.link else self.wfile.write(body)

    do_POST = do_GET

    def do_CONNECT(self):
        """Ends the tunnel here, with the host's certificate."""
        host = self.path.removesuffix(":443")
        if host not in self.server.web.tls:
            self.send_error(501)
            return
        self.send_response(200)
        self.end_headers()
        self.request = self.server.web.tls[host].wrap_socket(self.request, server_side=True)
        self.tunnel, self.close_connection = f"https://{host}", False
        self.setup()

    def log_message(self, *_):
        pass
