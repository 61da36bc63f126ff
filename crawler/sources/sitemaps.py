"""The addresses in a sitemap, a sitemap index, or an RSS or Atom feed."""

import re
from itertools import islice
from typing import Any, NamedTuple

from ...store.errors import UserError
from ...store.user_files.text import markup
from ...store.user_files.unpacking import unpacked
from ...store.wording import listed

MAX_SITEMAP_BYTES = 64 << 20
_START_CHARACTERS = 16_384
_MAX_FIRST_CHARACTERS = 16 << 20
NO_SITEMAP = "the answer is no sitemap or feed"

_ROOT = re.compile(r"<((?:\w+:)?(?:urlset|sitemapindex|rss|feed)|\w+:RDF(?=[^>]*purl\.org/rss/))(?=[\s>/])[^>]*>")
_LINE = re.compile(r"(?<![^\r\n])[ \t]*+[^#\s][^\r\n]*")
_ENTRY = re.compile(r"<((?:\w+:)?(?:url|sitemap|item|entry))[\s>]")
_REPAIRABLE = re.compile(r"<!\[CDATA\[.*?(?:]]>|\Z)|<!--.*?(?:-->|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x\w+);)", re.S)


class Sitemap(NamedTuple):
    addresses: list[str]
    is_index: bool
    remarks: list[str]


def is_sitemap(text: str) -> bool:
    root = _ROOT.search(text, 0, _START_CHARACTERS)
    return root is not None and "<html" not in text[: root.start()].lower()


def read_sitemap(document: bytes, source: str, max_entries: int | None = None) -> Sitemap:
    """From a response's body, which may be compressed. `max_entries` also bounds the cost of a hostile one."""
    if is_sitemap(text := markup(unpacked(document, source, MAX_SITEMAP_BYTES))):
        return parse_sitemap(_first_entries(text, max_entries) if max_entries else text, source)
    # The protocol also allows a text file with one whole address on each line.
    lines = [line[0].strip() for line in islice(_LINE.finditer(text), max_entries)]
    if not lines or not lines[0].lower().startswith(("http://", "https://")):
        raise UserError(NO_SITEMAP)
    return Sitemap(lines, False, [])


def parse_sitemap(text: str, source: str) -> Sitemap:
    """A bad entry is skipped. A file that lacks its end is refused, since any number of entries may be lost."""
    text = _REPAIRABLE.sub(_repaired, text)
    root = _ROOT.search(text, 0, 2 * _START_CHARACTERS)
    end = root and (root.end() if root[0].endswith("/>") else text.rfind(f"</{root[1]}"))
    if not root or not end or end < 0:
        raise UserError(f"{source} is not a well-formed sitemap or feed: it is cut short.")
    is_index, opening, closing = root[1].endswith("sitemapindex"), root[0].replace("/>", ">"), f"</{root[1]}>"
    if (addresses := _addresses(opening + text[root.end() : end] + closing)) is not None:
        return Sitemap(addresses, is_index, [])
    # libxml2's own recovery changes the addresses that follow a mistake, so each entry is parsed alone.
    entries = list(_ENTRY.finditer(text, root.end(), end))
    addresses, bad_lines = [], []
    line, counted_to = 1, 0
    for entry, stop in zip(entries, [*(entry.start() for entry in entries[1:]), end], strict=False):
        inside = text[entry.start() : stop].partition(f"</{entry[1]}>")[0]
        found = _addresses(f"{opening}{inside}</{entry[1]}>{closing}")
        line, counted_to = line + text.count("\n", counted_to, entry.start()), entry.start()
        addresses += found or []
        bad_lines += [f"line {line}"] * (found is None)
    if not addresses:
        raise UserError(f"{source} is not a well-formed sitemap or feed: none of its entries can be read.")
    remark = f"{source}: entries that are not valid XML were skipped: {listed(bad_lines)}"
    return Sitemap(addresses, is_index, [remark] * bool(bad_lines))


def _first_entries(text: str, count: int) -> str:
    starts = [entry.start() for entry in islice(_ENTRY.finditer(text, 0, _MAX_FIRST_CHARACTERS), count + 1)]
    root = _ROOT.search(text, 0, _START_CHARACTERS)
    if not root or (len(starts) <= count and len(text) <= _MAX_FIRST_CHARACTERS):
        return text
    return f"{text[: max([root.end(), *starts])]}</{root[1]}>"


def _repaired(match: re.Match[str]) -> str:
    """Escapes a bare &, and drops a comment but for its line ends."""
    found = match[0]
    return "&amp;" if found == "&" else "\n" * found.count("\n") if found.startswith("<!--") else found


def _addresses(xml: str) -> list[str] | None:
    from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

    try:
        root = etree.fromstring(xml.encode(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError:
        return None
    entries = [*root.iterchildren("{*}url", "{*}sitemap", "{*}item", "{*}entry"), *root.iterfind("{*}channel/{*}item")]
    return [address for entry in entries if (address := _address(entry).strip())]


def _address(entry: Any) -> str:
    for child in [*entry.iterchildren("{*}loc"), *entry.iterchildren("{*}link")]:
        if child.get("rel", "alternate") == "alternate":
            return child.get("href") or child.text or ""
    guids = (guid.text or "" for guid in entry.iterchildren("guid") if guid.get("isPermaLink", "true") == "true")
    return next((guid for guid in guids if "://" in guid), "")
