"""What `classify` is given: documents in files or in memory, and addresses."""

import os
import re
from collections.abc import Iterable, Iterator
from html import escape
from os import PathLike, fsdecode
from pathlib import Path
from typing import IO, NamedTuple

from ...crawler.sources.seed import Seed
from ...features.documents.formats import format_of
from ...store.errors import UserError
from ...store.files import expand_home
from ...store.urls import from_typed, without_secrets
from ...store.user_files.text import markup
from ...store.user_files.unpacking import open_file, unpacked

Content = str | bytes | PathLike[str] | IO[bytes]
Source = Content | tuple[str, Content]

_ADDRESS = re.compile(r"\s*[a-z]+://[^<\n]*\s*", re.I)
_FILE_NAME = re.compile(r"[^<\n]+\.(?:x?html?|pdf|txt|md)(?:\.(?:gz|bz2|xz|zst))?", re.I)
_TAG = re.compile(r"</[a-z][a-z0-9]*\s*>|<(?:!doctype|html|body|div|p|br)[\s/>]", re.I)
_PLAIN_ENDINGS = {".txt", ".md"}
_SNIFFED_CHARACTERS = 4096
_UTF_8_HTML = "text/html; charset=utf-8"  # This overrules a meta element, which tells how a string was once encoded.


class Document(NamedTuple):
    source: str
    body: bytes
    content_type: str
    url: str | None
    """Where it is said to be from."""


class Unreadable(NamedTuple):
    source: str
    problem: str


def read_sources(sources: Iterable[Source], max_bytes: int) -> Iterator[Document | Seed | Unreadable]:
    for number, source in enumerate(sources, 1):
        if isinstance(source, str) and _ADDRESS.fullmatch(source):
            seed = Seed(source.strip(), "", "", trusted=True)
            yield seed if seed.url else Unreadable(seed.given, "It is not an http or https address.")
            continue
        typed_url, content = source if isinstance(source, tuple) else ("", source)
        if isinstance(content, str) and _FILE_NAME.fullmatch(content):
            content = Path(content)
        name = _name_of(content) or without_secrets(typed_url) or f"page {number}"
        try:
            if not (url := from_typed(typed_url)) and typed_url:
                raise UserError(f"{without_secrets(typed_url)!r} is not an http or https address.")
            yield Document(name, *_as_document(content, name, max_bytes), url)
        except UserError as error:
            yield Unreadable(name, str(error))


def _name_of(content: Content) -> str:
    name = content if isinstance(content, PathLike) else getattr(content, "name", "")
    if not isinstance(name, str | PathLike):
        return ""
    shown = fsdecode(name).encode(errors="replace").decode()
    return shown if os.path.exists(name) else without_secrets(shown)  # noqa: PTH110 - `Path.exists` may raise


def _as_document(content: Content, name: str, max_bytes: int) -> tuple[bytes, str]:
    """A body and its Content-Type. Plain text becomes HTML, with a paragraph for each line."""
    body = _bytes_of(content, name, max_bytes)
    if format_of(body, None) == "pdf":
        return body, "application/pdf"
    if body.startswith((b"WARC/", b"filedesc://")):
        raise UserError("It is an archive of many pages. Read it with `crawl-classify run --warc`.")
    text = body.decode() if isinstance(content, str) else markup(body)
    if not text.strip():
        raise UserError("It is empty.")
    if "\0" in text[:_SNIFFED_CHARACTERS]:
        raise UserError("It is not HTML, PDF or plain text.")
    if (isinstance(content, PathLike) and _PLAIN_ENDINGS & set(Path(name.lower()).suffixes)) or not _TAG.search(text):
        return "".join(f"<p>{escape(line)}</p>" for line in text.splitlines()).encode(), _UTF_8_HTML
    return body, _UTF_8_HTML if isinstance(content, str) else "text/html"


def _bytes_of(content: Content, name: str, max_bytes: int) -> bytes:
    if isinstance(content, PathLike):
        if not os.path.exists(path := expand_home(fsdecode(content))):  # noqa: PTH110
            raise UserError("There is no such file. An address starts with http:// or https://.")
        with open_file(path) as file:
            return _bytes_of(file, name, max_bytes)
    data = read(max_bytes + 1) if (read := getattr(content, "read", None)) else content
    if not isinstance(data, str | bytes):
        raise TypeError(f"A page is a str, bytes, a Path or an open file, and {name} is {type(data).__name__}.")
    body = data.encode(errors="replace") if isinstance(data, str) else data
    if len(body) > max_bytes:
        raise UserError("It is larger than [crawl] max_body_mb.")
    return body if isinstance(data, str) else unpacked(body, name, max_bytes)
