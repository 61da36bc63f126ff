"""Sorts a page's text into blocks and gathers its links."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from . import html_scan as scan
from .blocks import KIND, ScannedPage, find_blocks
from .destinations import Destinations, read_destinations
from .elements import IGNORED_CLASS, element_of, rules_of
from .hiding import hiding_selectors
from .late_content import late_elements
from .record_limits import MAX_FIELD_CHARACTERS

_SHEET = re.compile(rb"<style[^>]*>([^<]*+(?:<!--[^<]*+)?)</style>")
_UNESCAPED_ELEMENT = re.compile(rb"\0(?:xmp|plaintext)")
_ROWS = scan.LINK_MARKS + 1
_LEAF_COLUMNS = np.array([scan.START, scan.END, scan.CONTEXT])
_SCRATCH = np.empty((_ROWS, 1 << 20), np.uint8)


@dataclass(slots=True)
class Links:
    hrefs: list[str]
    anchors: list[str]
    marks: bytes
    """`html_scan.MARK_NOFOLLOW` and `MARK_HIDDEN`."""
    cited: list[int] = field(default_factory=list)
    """Which of them are in the main text, in the order of its spans."""


@dataclass(slots=True)
class Markup:
    text: str
    block_kinds: bytes
    emphasis: str
    alt_text: str
    hidden_text: str
    cloaked_text: str
    links: Links
    class_names: str
    html: bytes
    """As Lexbor writes it."""
    signatures: str
    """Each different start tag, with the attributes that `html_scan.find_tags` keeps."""
    item_types: list[str]
    tag_counts: dict[str, int]
    leaves: list[tuple[str, bool]]
    """The HTML of each title, meta, base, input and script element, and whether it is inside noscript."""
    destinations: Destinations
    page: ScannedPage


def read_markup(tree: LexborHTMLParser, ignored_selectors: Sequence[str] = ()) -> Markup:
    """Under an ignored selector, links still count and nothing else does. One thread at a time."""
    for selector in ignored_selectors:
        for node in tree.css(selector):
            if IGNORED_CLASS not in (names := node.attributes.get("class") or ""):
                node.attrs["class"] = f"{names} {IGNORED_CLASS}"
    html, tags, signatures, leads = _serialised(tree)
    if _UNESCAPED_ELEMENT.search(signatures.data):
        for node in reversed(tree.css("xmp, plaintext")):
            node.replace_with(f" {node.text()} ")
        html, tags, signatures, leads = _serialised(tree)
    data, signature_text = np.frombuffer(html, np.uint8), signatures.tobytes().decode()
    elements = list(map(element_of, signature_text.split("\0")[:-1]))
    _, names, classes, item_types, _ = zip(*elements, strict=True)
    rules = rules_of(elements, chain.from_iterable(map(hiding_selectors, _SHEET.findall(html))))
    rows = _SCRATCH if len(html) + 2 <= _SCRATCH.shape[1] else np.empty((_ROWS, len(html) + 2), np.uint8)
    filled, leaves = scan.walk(data, tags, rules, rows, blank_lines := np.zeros(len(html) + 2, np.uint8))
    may_be_late = "script" in names and (filled[scan.HIDDEN] > 1 or "noscript" in names)
    if may_be_late and (late := late_elements(html, tags, rules)):
        tags[late, scan.SHOWN] = 1
        filled, leaves = scan.walk(data, tags, rules, rows, blank_lines := np.zeros_like(blank_lines))
    text = rows[scan.TEXT, : filled[scan.TEXT]].copy()
    blocks = find_blocks(tags, text)
    raw = [rows[row, 1:length].tobytes() for row, length in enumerate(filled.tolist())]
    tag_counts: dict[str, int] = {}
    for name, count in zip(names, np.bincount(tags[:, scan.SIGNATURE] + 2)[2:].tolist(), strict=True):
        tag_counts[name] = tag_counts.get(name, 0) + count
    hidden_text = _text(raw[scan.HIDDEN]).rstrip("\n")
    hrefs, anchors = _unescaped(raw[scan.HREFS]).split("\n")[:-1], _text(raw[scan.ANCHORS]).split("\n")[:-1]
    inert = scan.IGNORED | scan.NOSCRIPT
    attributes = (
        _unescaped(html[start:end]) for tag, start, end in leads.tolist() if not tags[tag, scan.CONTEXT] & inert
    )
    return Markup(
        text=_text(raw[scan.TEXT]).rpartition("\n")[0],
        block_kinds=blocks[:, KIND].astype(np.uint8).tobytes(),
        emphasis=_text(raw[scan.STRESSED]).rstrip(),
        alt_text=_text(raw[scan.ALTS]).rstrip(),
        hidden_text=hidden_text,
        cloaked_text="\n".join(compress(hidden_text.split("\n"), raw[scan.HIDDEN_KINDS])),
        links=Links(hrefs, anchors, raw[scan.LINK_MARKS]),
        class_names=" ".join(sorted(set().union(*classes)))[:MAX_FIELD_CHARACTERS],
        html=html,
        signatures=signature_text,
        item_types=list(filter(None, item_types)),
        tag_counts=tag_counts,
        leaves=[
            (html[start:end].decode(), bool(context & scan.NOSCRIPT))
            for start, end, context in tags[leaves[:, None], _LEAF_COLUMNS].tolist()
        ],
        destinations=read_destinations(attributes),
        page=ScannedPage(data, tags, rules, signatures, text, blank_lines, blocks),
    )


def _serialised(tree: LexborHTMLParser) -> tuple[bytes, np.ndarray, np.ndarray, np.ndarray]:
    """The page's HTML, and what `html_scan.find_tags` finds in it."""
    html = ((tree.root and tree.root.html) or "<html></html>").encode()
    return html, *scan.find_tags(np.frombuffer(html, np.uint8))


def _text(raw: bytes) -> str:
    return raw.decode(errors="ignore")  # A long anchor may be cut within a character.


def _unescaped(raw: bytes) -> str:
    """Undoes the only escapes that serialising makes."""
    text = raw.decode()
    if "&" not in text:
        return text
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"')
    return text.replace("&nbsp;", "\xa0").replace("&amp;", "&")
