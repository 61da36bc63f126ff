"""The bytes and the text of a user's file."""

import codecs
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from .unpacking import open_file, read_unpacked

MAX_FILE_BYTES = 1 << 30
WINDOWS = "windows-1252"


def read_bytes(path: Path) -> bytes:
    """The bytes of a user's file, unpacked if it is packed."""
    with open_file(path) as file:
        return read_unpacked(file, str(path), MAX_FILE_BYTES)


def decode(data: bytes, source: str = "A file") -> str:
    return text_and_encoding(data, source)[0]


def markup(data: bytes) -> str:
    """HTML or XML, which declares its own encoding, as a browser reads it."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(None, data)[1]


def text_and_encoding(data: bytes, source: str) -> tuple[str, str]:
    """Reads UTF-8, UTF-16 with a byte-order mark, or Windows-1252. A mixture or another encoding is refused."""
    with suppress(UnicodeDecodeError):  # Most files need no library, which takes long to import.
        return data.decode("utf-8-sig"), "utf-8"
    if data == codecs.BOM_UTF16_LE:  # The library takes an empty result for a failure.
        return "", "utf-16le"
    from bs4 import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=["utf-8", WINDOWS])
    text, encoding = read.unicode_markup or "", read.original_encoding or ""
    if not encoding.startswith("utf"):
        is_utf8 = {number: _is_utf8(line) for number, line in enumerate(data.splitlines(), 1) if not line.isascii()}
        if encoding != WINDOWS or b"\0" in data or any(is_utf8.values()):
            line = min(is_utf8, key=is_utf8.__getitem__)
            raise UserError(
                f"{source}, line {line}: this is not UTF-8, and the whole file is not Windows-1252 either. "
                "Correct the line, and save the file as UTF-8."
            )
    return text, encoding


def _is_utf8(line: bytes) -> bool:
    return line.decode(errors="ignore").encode() == line
