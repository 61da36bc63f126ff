"""Reads the data sets' WARC files, and writes those that benchmarks give to `run --warc`."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

UTF8_HTML = "text/html; charset=utf-8"


def read_responses(path: Path) -> Iterator[tuple[str, str | None, bytes]]:
    """Each response's address, content type and body."""
    with path.open("rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type == "response":
                url, content_type = record.rec_headers["WARC-Target-URI"], record.http_headers["Content-Type"]
                yield url, content_type, record.content_stream().read()


def write_responses(path: Path, responses: Iterable[tuple[str, str, bytes]]) -> Path:
    """Each response is an address, a content type and a body."""
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    with path.open("wb") as file:
        for url, content_type, body in responses:
            block = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode() + body
            head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: {now}\r\n"
            file.write(f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n")
    return path


class GzippedArchive:
    """The responses of an archive by address. Each is gzipped alone, so any choice of them is an archive too."""

    def __init__(self, path: Path) -> None:
        self.records, content = {}, path.read_bytes()
        with path.open("rb") as file:
            for record in (records := ArchiveIterator(file)):
                if record.rec_type == "response":
                    url, start = record.rec_headers["WARC-Target-URI"], records.get_record_offset()
                    self.records[url] = content[start : start + records.get_record_length()]

    def write(self, path: Path, urls: Iterable[str]) -> Path:
        path.write_bytes(b"".join(self.records[url] for url in sorted(urls)))
        return path
