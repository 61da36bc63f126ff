"""Answers that break HTTP's rules, or stretch them, in ways that real servers do."""

import gzip
import zlib

BODY = b"<title>odd</title><p>The whole text arrived.</p></html>"
TEXT = "The whole text arrived."
_HTML = b"Content-Type: text/html\r\n"
_GZIP = gzip.compress(BODY, mtime=0)
_CHUNKED = b"Transfer-Encoding: chunked\r\n"


def _answer(headers=b"", body=BODY, status=b"HTTP/1.1 200 OK", length=b"%d", kind=_HTML):
    length = b"Content-Length: " + length.replace(b"%d", b"%d" % len(body)) + b"\r\n" if length else b""
    return status + b"\r\n" + kind + headers + length + b"\r\n" + body


def _encoded(name, body):
    return _answer(b"Content-Encoding: " + name + b"\r\n", body)


def _chunks(size=b"%x", end=b"0\r\n\r\n", newline=b"\r\n", headers=_CHUNKED, length=b""):
    return _answer(headers, size % len(BODY) + newline + BODY + newline + end, length=length)


def _redirect(headers=b"", body=b"", length=b"%d"):
    return _answer(b"Location: /plain\r\n" + headers, body, b"HTTP/1.1 302 Found", length)


ODD_ANSWERS = {
    "plain": _answer(),
    "header-of-9-kb": _answer(b"Link: " + b"x" * 9_000 + b"\r\n"),
    "header-of-90-kb": _answer(b"Link: " + b"x" * 90_000 + b"\r\n"),
    "140-headers": _answer(b"".join(b"X-%d: 1\r\n" % number for number in range(140))),
    "2000-headers": _answer(b"".join(b"X-%d: 1\r\n" % number for number in range(2000))),
    "length-twice": _answer(length=b"%d\r\nContent-Length: %d"),
    "length-as-list": _answer(length=b"%d, %d"),
    "length-no-number": _answer(length=b"unknown"),
    "length-negative": _answer(length=b"-1"),
    "length-empty": _answer(length=b" "),
    "no-length": _answer(length=b""),
    "bytes-after-body": _answer() + b"\r\n<!-- cached in 0.1 s -->",
    "space-in-name": _answer(b"X Powered By: PHP\r\n"),
    "space-before-colon": _answer(b"X-Powered-By : PHP\r\n"),
    "line-without-colon": _answer(b"nosniff\r\n"),
    "no-name": _answer(b": x\r\n"),
    "second-status-line": _answer(b"HTTP/1.1 200 OK\r\n"),
    "folded-header": _answer(b"X-Policy: a;\r\n  b\r\n"),
    "latin-1-header": _answer(b"X-Caf\xe9: caf\xe9\r\n"),
    "control-in-value": _answer(b"X-Id: a\x01\x7fb\r\n"),
    "bare-return-in-value": _answer(b"X-Id: a\rb\r\n"),
    "bare-newlines": _answer().replace(b"\r\n", b"\n"),
    "no-reason": _answer(status=b"HTTP/1.1 200"),
    "latin-1-reason": _answer(status=b"HTTP/1.1 200 Tr\xe8s bien"),
    "two-spaces-in-status": _answer(status=b"HTTP/1.1  200  OK"),
    "lower-case-version": _answer(status=b"http/1.1 200 OK"),
    "version-1.0": _answer(status=b"HTTP/1.0 200 OK", length=b""),
    "version-2.0": _answer(status=b"HTTP/2.0 200 OK"),
    "newline-before-status": b"\r\n" + _answer(),
    "continue-first": b"HTTP/1.1 100 Continue\r\n\r\n" + _answer(),
    "early-hints": b"HTTP/1.1 103 Early Hints\r\nContent-Type: image/png\r\n\r\n" + _answer(),
    "chunks-and-length": _chunks(length=b"7"),
    "chunk-extension": _chunks(size=b"%x;a=b"),
    "chunk-size-with-space": _chunks(size=b"%x  "),
    "chunk-bare-newlines": _chunks(newline=b"\n", end=b"0\n\n"),
    "chunk-trailer": _chunks(end=b"0\r\nX-Time: 1\r\n\r\n"),
    "chunked-twice": _chunks(headers=_CHUNKED * 2),
    "chunked-upper-case": _chunks(headers=_CHUNKED.upper()),
    "transfer-identity": _answer(b"Transfer-Encoding: identity\r\n"),
    "transfer-unknown": _answer(b"Transfer-Encoding: binary\r\n"),
    "gzip-twice": _encoded(b"gzip, gzip", gzip.compress(_GZIP)),
    "gzip-then-junk": _encoded(b"gzip", _GZIP + b"\n<!-- cached -->"),
    "gzip-without-checksum": _encoded(b"gzip", _GZIP[:-8]),
    "x-gzip": _encoded(b"x-gzip", _GZIP),
    "raw-deflate": _encoded(b"deflate", zlib.compress(BODY)[2:-4]),
    "encoding-utf-8": _encoded(b"UTF-8", BODY),
    "encoding-none": _encoded(b"none", BODY),
    "encoding-empty": _encoded(b"", BODY),
    "no-type": _answer(kind=b""),
    "type-twice": _answer(kind=b"Content-Type: text/plain\r\n" + _HTML),
    "type-upper-case": _answer(kind=b"content-type:TEXT/HTML;CHARSET=UTF8\r\n"),
    "redirect-with-short-body": _redirect(body=b"moved", length=b"500"),
    "redirect-with-false-gzip": _redirect(b"Content-Encoding: gzip\r\n", b"moved"),
    "redirect-with-broken-chunks": _redirect(_CHUNKED, b"moved", length=b""),
    "location-twice": _redirect(b"Location: /plain\r\n"),
    "refresh-header": _answer(b"Refresh: 0; url=/plain\r\n", b""),
    "length-too-long": _answer(length=b"5000"),
    "chunks-without-end": _chunks(end=b""),
}
"""The server closes the connection after each."""

REFUSED_BY_LIBCURL = {
    *("length-no-number", "length-negative", "length-empty", "line-without-colon", "second-status-line"),
    *("bare-return-in-value", "two-spaces-in-status", "newline-before-status", "transfer-unknown"),
}
