#!/usr/bin/env python3
"""Serve stored pages under their own host names, as an HTTP proxy on loopback.

    replay.py --port 8099 DATA/webkb/pages.warc.gz DOCS_FOLDER
    export http_proxy=http://127.0.0.1:8099 https_proxy=$http_proxy no_proxy=127.0.0.1,localhost

A source is a gzipped WARC file, or a folder with one subfolder for each host. Nothing is ever
forwarded: an unknown URL gets 404 and CONNECT gets 403. Pages carry an ETag and honour
If-None-Match. Needs only the standard library.
"""

import argparse
import asyncio
import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote


@dataclass
class Reply:
    body: bytes | Path = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "text/html"})
    delay_s: float = 0.0

    def etag(self) -> str:
        """A file's comes from its size and time, as on real servers, so a 304 does not read it."""
        if isinstance(self.body, bytes):
            return f'"{zlib.crc32(self.body):08x}"'
        about = self.body.stat()
        return f'"{about.st_size:x}-{about.st_mtime_ns:x}"'

    def read(self) -> bytes:
        if isinstance(self.body, bytes):
            return self.body
        with self.body.open("rb", buffering=0) as file:
            return file.readall()


def read_warc(path: Path) -> Iterator[tuple[str, Reply]]:
    with gzip.open(path) as stream:
        while stream.readline():
            fields = dict(line.decode().strip().split(": ", 1) for line in iter(stream.readline, b"\r\n"))
            head, _, body = stream.read(int(fields["Content-Length"])).partition(b"\r\n\r\n")
            stream.read(4)
            if fields["WARC-Type"] == "response":
                kind = re.search(rb"(?im)^content-type: ([^\r]+)", head)
                headers = {"Content-Type": kind[1].decode()} if kind else {}
                yield fields["WARC-Target-URI"], Reply(body, int(head.split()[1]), headers)


def read_folder(root: Path) -> Iterator[tuple[str, Reply]]:
    for page in root.glob("*/**/*.html"):
        if page.is_file():
            yield f"http://{page.relative_to(root).as_posix()}", Reply(page)


class Web(dict[str, Reply]):
    """Replies by percent-decoded URL."""

    def add(self, source: Path) -> None:
        pages = read_folder(source) if source.is_dir() else read_warc(source)
        self.update((unquote(url), reply) for url, reply in pages)

    def reply(self, url: str) -> Reply:
        key = unquote(url)
        if key in self:
            return self[key]
        if key.endswith("/") and key + "index.html" in self:
            return self[key + "index.html"]
        if key + "/" in self or key + "/index.html" in self:
            return Reply(status=301, headers={"Location": url + "/"})
        return Reply(b"Not found", 404)

    def served(self, url: str, status: int) -> None:
        """Called once for each request; override it to keep a log."""

    async def send(self, writer: asyncio.StreamWriter, answer: bytes) -> None:
        writer.write(answer)
        await writer.drain()

    async def handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                request = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
                method, url, _ = request.split(" ", 2)
                if url.startswith("/") and (host := re.search(r"(?im)^host: *([^\r]+)", request)):
                    url = f"http://{host[1]}{url}"
                reply = Reply(status=403) if method == "CONNECT" else self.reply(url)
                status, headers = reply.status, dict(reply.headers)
                if status == 200:
                    headers["ETag"] = reply.etag()
                    if headers["ETag"] in request:
                        status = 304
                body = b"" if status == 304 else reply.read()
                self.served(url, status)
                if reply.delay_s:
                    await asyncio.sleep(reply.delay_s)
                headers["Content-Length"] = str(len(body))
                head = f"HTTP/1.1 {status} -\r\n" + "".join(f"{k}: {v}\r\n" for k, v in headers.items())
                await self.send(writer, head.encode("latin-1") + b"\r\n" + (b"" if method == "HEAD" else body))
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, ConnectionError, ValueError):
            writer.close()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--port", type=int, default=8099, help="0 picks a free one")
    args = parser.parse_args()
    web = Web()
    for source in args.sources:
        web.add(source)
    server = await asyncio.start_server(web.handle, "127.0.0.1", args.port, backlog=1024)
    print(f"{len(web)} pages at http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
