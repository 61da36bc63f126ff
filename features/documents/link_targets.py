"""Resolves a page's links to addresses, as a browser does."""

import codecs
import re
import string
from functools import lru_cache
from itertools import compress, repeat
from typing import Any
from urllib.parse import quote, quote_from_bytes

from ...store.urls import normalise, origin_of
from .html_scan import MARK_HIDDEN, MARK_NOFOLLOW
from .markup import Links
from .record_limits import MAX_TEXT_BYTES

_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_SAFE_IN_QUERY = string.punctuation.replace("#", "")
_MAX_FRAGMENT_CHARACTERS = 500
_LACKS_MARK = [bytes(not marks & mark for marks in range(256)) for mark in (MARK_NOFOLLOW, MARK_HIDDEN)]
_normalise = lru_cache(maxsize=1 << 16)(normalise)


def resolve_links(links: Links, url: str, base_href: str | None, encoding: str) -> tuple[Any, ...]:
    """The columns of `page_store.LINKS`. A target comes once, and has a mark only if every link to it has."""
    base = (base_href and normalise(_with_encoded_query(base_href, encoding), url)) or url
    hrefs = [href.partition("#")[0] for href in links.hrefs]
    resolved = list(map(_targets(hrefs, base, encoding).get, hrefs, repeat("")))
    anchors = dict.fromkeys(resolved, "")
    named = list(compress(zip(resolved, links.anchors, strict=True), links.anchors))
    anchors.update(reversed(named))  # The first anchor with text wins.
    anchors.pop("", None)
    anchors.pop(url, None)
    unmarked = (set(compress(resolved, links.marks.translate(lacks))) for lacks in _LACKS_MARK)
    flags = ([target not in targets for target in anchors] for targets in unmarked)
    return list(anchors), list(anchors.values()), *flags, _cited(links, resolved, url)


def _targets(hrefs: list[str], base: str, encoding: str) -> dict[str, str]:
    """Leaves out those that are no web address."""
    origin, folder = origin_of(base), base[: base.partition("?")[0].rindex("/") + 1]
    targets: dict[str, str] = {}
    room = 2 * MAX_TEXT_BYTES  # A long base address is repeated in every target.
    for written in dict.fromkeys(hrefs):
        href = written if written.isascii() else _with_encoded_query(written, encoding)
        # Results are remembered under as little of the base as the link depends on.
        if href.startswith(("http://", "https://")):
            target = _normalise(href)
        elif href[:1] > " " and href[0] != "?":
            target = _normalise(href, origin if href[0] == "/" else folder)
        else:
            target = _normalise(href or base, base)
        if target:
            if (room := room - len(target)) < 0:
                break
            targets[written] = target
    return targets


def _cited(links: Links, resolved: list[str], url: str) -> str:
    """A link to a place on the page itself gets an empty line, like one that is no web address."""
    lines, room = [], 2 * MAX_TEXT_BYTES
    for number in links.cited:
        target = resolved[number] if number < len(resolved) else ""
        if not target or target == url or (room := room - len(target)) < 0:
            target = ""
        elif "#" in (href := links.hrefs[number]) and "#" not in target:
            target += _fragment(href[href.index("#") :][:_MAX_FRAGMENT_CHARACTERS])
        lines.append(target)
    return "\n".join(lines)


@lru_cache(maxsize=1 << 14)
def _fragment(written: str) -> str:
    return quote(written.rstrip(), "#%/?:@!$&'()*+,;=")


def _with_encoded_query(href: str, encoding: str) -> str:
    """The URL standard writes a query in the page's encoding. The path, and all of a UTF-16 page's link, is UTF-8."""
    if encoding.startswith("utf"):
        return href
    path, mark, query = href.partition("?")
    query = _NOT_ASCII.sub(lambda run: quote_from_bytes(run[0].encode(encoding, "url_query"), _SAFE_IN_QUERY), query)
    return path + mark + query


def _character_references(error: Any) -> tuple[str, int]:
    return "".join(f"%26%23{ord(character)}%3B" for character in error.object[error.start : error.end]), error.end


codecs.register_error("url_query", _character_references)
