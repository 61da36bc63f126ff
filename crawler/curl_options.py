"""Turns a Scrapy request into libcurl's options.

Besides Scrapy's own keys, a request's `meta` may have:

- `addresses`: where to connect. The address guard sets it for every request that goes through no proxy.
- `redirect_cookies`: lines as in a cookies.txt. A redirect that sets cookies changes them.
- `login`: its cookies are sent too, and never join those.
- `issuers`: verified certificates, as PEM, to trust in place of the usual ones.
- `only_certificates`: send no request, and give the server's certificates as the body, unverified.
"""

import re
import ssl
from collections.abc import Iterator
from typing import Any

import pycurl
from ada_url import normalize_url
from scrapy import Request

from .access import Cookies
from .address_guard import endpoint_of
from .certificates import trusted_file
from .outcomes import DownloadError, Outcome

_KEEP_ALIVE_S = 20
_LINE_BREAK = re.compile(rb"[\r\n\0]")
_PROXY_WITH_PASSWORD = re.compile(r"(\w+://)?(.*)@(.*)", re.S)


def common_options(verifies_certificates: bool) -> dict[int, Any]:
    system = ssl.get_default_verify_paths()
    return {
        pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
        pycurl.SSL_VERIFYPEER: verifies_certificates,
        pycurl.SSL_VERIFYHOST: 2 * verifies_certificates,
        pycurl.CAINFO: trusted_file(),
        pycurl.PROXY_CAINFO: trusted_file(),
        pycurl.CAPATH: None if system.cafile else system.capath,  # With a folder, each connection reads the file.
        pycurl.SSL_OPTIONS: pycurl.SSLOPT_NATIVE_CA,  # pyright: ignore[reportAttributeAccessIssue]
        pycurl.NOPROXY: "",  # The proxy middleware decides.
        pycurl.COOKIEFILE: "",
        pycurl.MAXAGE_CONN: _KEEP_ALIVE_S,
        pycurl.BUFFERSIZE: 64 << 10,
    }


def request_options(request: Request) -> Iterator[tuple[int, Any]]:
    meta = request.meta
    yield pycurl.URL, (url := normalize_url(request.url))  # So that libcurl reads the host that the guard did.
    yield from _header_options(request)
    if not (proxy := meta.get("proxy")):
        addresses = ",".join(f"[{address}]" if ":" in address else address for address in meta["addresses"])
        host, port = endpoint_of(url)
        yield pycurl.RESOLVE, [f"+{host}:{port}:{addresses}"]
    elif parts := _PROXY_WITH_PASSWORD.fullmatch(proxy):  # People leave a / or an @ in a password unescaped.
        proxy = (parts[1] or "") + parts[3]
        yield pycurl.PROXYUSERPWD, parts[2].encode()
    yield pycurl.PROXY, (proxy or "").encode()
    if issuers := meta.get("issuers"):
        yield pycurl.CAINFO_BLOB, issuers
    if meta.get("only_certificates"):
        yield from ((option, True) for option in (pycurl.CONNECT_ONLY, pycurl.OPT_CERTINFO, pycurl.HTTPPROXYTUNNEL))
        yield pycurl.SSL_VERIFYPEER, False
    if request.method == "HEAD":
        yield pycurl.NOBODY, True
    elif request.method != "GET":
        yield pycurl.CUSTOMREQUEST, request.method
        yield pycurl.POSTFIELDS, request.body
    for line in (*_login_cookies(request), *meta.get("redirect_cookies", ())):
        yield pycurl.COOKIELIST, line


def cookies_to_pass_on(curl: pycurl.Curl, request: Request) -> Cookies:
    """After a download: the cookies of its chain of redirects."""
    logins = set(map(_name_and_value, _login_cookies(request)))
    lines: Any = curl.getinfo_raw(pycurl.INFO_COOKIELIST)
    return tuple(sorted(line for line in lines if _name_and_value(line) not in logins))


def _header_options(request: Request) -> Iterator[tuple[int, Any]]:
    headers, proxy_headers = [b"Expect:"], []
    for name, values in request.headers.items():
        if _LINE_BREAK.search(b"".join([name, *values])):
            raise DownloadError(Outcome.INVALID_URL, "a header of the request holds a line break")
        if name == b"Cookie":  # libcurl joins these to its own, in one header.
            yield pycurl.COOKIE, b"; ".join(values)
        else:
            (proxy_headers if name == b"Proxy-Authorization" else headers).extend(name + b": " + one for one in values)
    yield pycurl.HTTPHEADER, headers
    if proxy_headers:
        yield pycurl.PROXYHEADER, proxy_headers


def _login_cookies(request: Request) -> Cookies:
    return login.cookies if (login := request.meta.get("login")) else ()


def _name_and_value(line: bytes) -> tuple[bytes, ...]:
    return tuple(line.split(b"\t")[5:])
