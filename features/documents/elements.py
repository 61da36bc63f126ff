"""What a start tag means for the text within it."""

import re
import secrets
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import unescape
from itertools import product
from typing import NamedTuple
from zlib import crc32

import numpy as np

from . import html_scan as scan
from .block_kinds import FRAME, HEADING, IN_MAIN, SIDEBAR
from .hiding import Hiding, colour, read_style

IGNORED_CLASS = f"ignored-{secrets.token_hex(8)}"
"""Marks what an ignored selector matched. No page can know it."""

_TAGS = {
    scan.BLOCK: "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav noscript ol option p pre "
    "section summary table tr ul",
    scan.CELL: "td th button label",
    scan.ANCHOR: "a",
    scan.BREAK: "br hr",
    scan.IMAGE: "img",
    scan.EMBED: "area frame iframe",
    scan.LEAF: "base input meta script title",
    scan.NOTHING: "basefont bgsound col embed keygen link noembed noframes param plaintext source style textarea "
    "track wbr xmp",
}
_ROLES = {tag: role for role, tags in _TAGS.items() for tag in tags.split()}
_TAG_NUMBERS = {
    **{f"h{level}": level for level in range(1, 7)},
    **{
        tag: number
        for number, tags in {
            **{scan.P: "p", scan.LI: "li", scan.DD: "dd", scan.DT: "dt summary", scan.PREFORMATTED: "pre"},
            **{scan.QUOTE: "blockquote", scan.TR: "tr", scan.TD: "td", scan.TH: "th", scan.TABLE: "table"},
            **{scan.UL: "ul menu dir", scan.OL: "ol", scan.DIV: "div", scan.SECTION: "section"},
            **{scan.ARTICLE: "article", scan.MAIN: "main", scan.HEADER: "header", scan.FOOTER: "footer"},
            **{scan.NAV: "nav", scan.ASIDE: "aside", scan.FORM: "form", scan.FIGURE: "figure"},
            **{scan.CAPTION: "caption figcaption", scan.BUTTON: "button", scan.LABEL: "label legend"},
            **{scan.SELECT: "select option", scan.TIME: "time", scan.SMALL: "small cite address", scan.SPAN: "span"},
            **{scan.A: "a", scan.STRONG: "b strong", scan.EM: "i em", scan.CODE: "code kbd samp tt"},
            **{scan.SUP: "sup", scan.SUB: "sub", scan.INPUT: "input textarea"},
        }.items()
        for tag in tags.split()
    },
}
_LANDMARKS = {
    **dict.fromkeys(("nav", "navigation", "banner", "contentinfo", "dialog", "search"), FRAME),
    **dict.fromkeys(("header", "footer"), FRAME | scan.IS_MARGIN),
    **dict.fromkeys(("aside", "complementary"), SIDEBAR),
    "main": IN_MAIN,
    "article": IN_MAIN | scan.IS_ARTICLE,
}
_TAG_SETS = {
    **_LANDMARKS,
    **dict.fromkeys(("b", "big", "em", "i", "mark", "strong", "u"), scan.EMPHASIS),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), HEADING),
    "svg": scan.OPAQUE,
    **dict.fromkeys(("rt", "rp"), scan.OPAQUE),  # Readings stand above the words, not between them.
    "template": scan.OPAQUE | scan.NOSCRIPT,  # Nothing in it loads or runs.
    "a": scan.IN_LINK,
    "pre": scan.PRE,
    "noscript": scan.NOSCRIPT | FRAME,
}


def _names(*parts: str) -> list[str]:
    """One word of each part, joined as class names are. A part that ends in ? may be left out."""
    choices = [[*part.rstrip("?").split(), *[""] * part.endswith("?")] for part in parts]
    return [joint.join(filter(None, words)) for words in product(*choices) for joint in ("", "-", "_")]


_PLACES = "site page main top bottom left right global primary secondary sub?"
_FRAME_NAMES = [
    *_names(_PLACES, "nav navbar navigation navheader navfooter menu menubar footer masthead breadcrumb breadcrumbs"),
    *_names("site", "header"),
    *_names("cookie", "banner bar notice consent"),
]
_SIDEBAR_NAMES = [
    *_names(_PLACES, "sidebar side-bar side_bar", "left right 0 1 2 3 4 5 6 7 8 9?"),
    *_names("side aside ad ads advert adverts advertisement advertisements widget-area widget_area trending"),
    *_names("related popular recommended", "posts articles stories products links?"),
]
_REGIONS = dict.fromkeys(_FRAME_NAMES, FRAME) | dict.fromkeys(_SIDEBAR_NAMES, SIDEBAR)
_ATTRIBUTE = re.compile(r' ([^ =]+)="([^"]*)"')
_UNSEEN = {Hiding.NONE: 0, Hiding.PLAIN: scan.UNSEEN, Hiding.CLOAKED: scan.UNSEEN | scan.CLOAKED}
_NEVER_HIDDEN = ("body", "html")  # Pages that a script reveals once it has loaded hide their whole body.
_PICTURE = -1
_RULE = struct.Struct(f"{scan.ROW_SPAN + 1}i")


class Element(NamedTuple):
    rule: bytes
    """A row of the rules that `html_scan.walk` takes."""
    tag: str
    names: tuple[str, ...]
    """Its classes, and its id as `id_NAME` if that is a short word."""
    item_type: str | None
    identifier: str


def attributes_of(start_tag: str) -> dict[str, str]:
    pairs = _ATTRIBUTE.findall(start_tag)
    return {name: unescape(value) for name, value in pairs} if "&" in start_tag else dict(pairs)


def rules_of(elements: Sequence[Element], hiding: Iterable[tuple[str, Hiding]]) -> np.ndarray:
    """`hiding` holds the `.class` and `#id` names that the page's style sheets hide."""
    rules = np.frombuffer(bytearray().join([element.rule for element in elements]), np.int32).reshape(len(elements), -1)
    if how_hidden := dict(sorted(hiding)):
        classes = {selector[1:] for selector in how_hidden}
        for number, (_, tag, names, _, identifier) in enumerate(elements):
            if (identifier in classes or not classes.isdisjoint(names)) and tag not in _NEVER_HIDDEN:
                for selector in (f"#{identifier}", *[f".{name}" for name in names]):
                    rules[number, scan.SETS] |= _UNSEEN[how_hidden.get(selector, Hiding.NONE)]
    return rules


@lru_cache(maxsize=1 << 15)
def element_of(signature: str) -> Element:
    """Most signatures differ only in their classes and id, so the rest is read apart and remembered."""
    before, _, after = signature.partition(' class="')
    classes, _, after = after.partition('"')
    before, _, after = (before + after).partition(' id="')
    identifier, _, after = after.partition('"')
    if "&" in signature:
        classes, identifier = unescape(classes), unescape(identifier)
    names = classes.split()
    tag, rule, item_type, has_region = _without_names(before + after, identifier.startswith("S:"))
    region = 0
    if has_region:
        named = classes if tag == "section" else f"{classes} {identifier}"  # A section's id may be its heading.
        region = next(filter(None, map(_REGIONS.get, named.lower().split())), 0)
    if region or IGNORED_CLASS in classes:
        role, sets, *rest = _RULE.unpack(rule)
        sets = (sets & ~scan.IS_MARGIN | region if region else sets) | scan.IGNORED * (IGNORED_CLASS in names)
        rule, names = _RULE.pack(role, sets, *rest), [name for name in names if name != IGNORED_CLASS]
    if 0 < len(identifier) <= 24 and identifier.replace("-", "").replace("_", "").isalpha():
        names.append(f"id_{identifier}")
    return Element(rule, tag, tuple(names), item_type, identifier)


@lru_cache(maxsize=1 << 13)
def _without_names(signature: str, is_streamed: bool) -> tuple[str, bytes, str | None, bool]:
    """The tag, its rule, its item type, and whether a name may yet make it a region."""
    tag, attributes = signature.partition(" ")[0], attributes_of(signature)
    role, sets = _ROLES.get(tag, scan.INLINE), _TAG_SETS.get(tag, 0)
    may_be_region = role == scan.BLOCK and tag != "body" and not sets & HEADING
    if region := may_be_region and _LANDMARKS.get(attributes.get("role", "")):
        sets = sets & ~scan.IS_MARGIN | region
    if "rel" in attributes and not {"nofollow", "sponsored", "ugc"}.isdisjoint(attributes["rel"].lower().split()):
        sets |= scan.NOFOLLOW
    if attributes.get("width") in ("0", "1") or attributes.get("height") in ("0", "1"):
        sets |= scan.IS_TINY
    hidden, text_colour, background = read_style(attributes.get("style", ""))
    # React streams a page's content as hidden `S:0` elements, which its script then moves into place.
    if "hidden" in attributes and not is_streamed:
        hidden = max(hidden, Hiding.PLAIN)
    if tag not in _NEVER_HIDDEN:
        sets |= _UNSEEN[hidden]
    behind = _number(background or colour(attributes.get("bgcolor", "")))
    behind = _PICTURE if "background" in attributes and not background else behind
    ink = _number(text_colour or colour(attributes.get("color", "")))
    number, row_span = attributes.get("start" if tag == "ol" else "colspan"), attributes.get("rowspan")
    counts = _count(number, 30_000) if number else 1, _count(row_span, scan.MAX_COLUMNS) if row_span else 1
    rule = _RULE.pack(role, sets, ink, behind, _TAG_NUMBERS.get(tag, 0), *counts)
    return tag, rule, attributes.get("itemtype"), may_be_region and not region


def _count(value: str, most: int) -> int:
    return min(int(value), most) if value.isdecimal() and len(value) < 10 else 1


@lru_cache(maxsize=1024)
def _number(colour_name: str) -> int:
    return crc32(colour_name.encode()) >> 1
