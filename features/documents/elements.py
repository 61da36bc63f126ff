"""What a start tag means for the text within it."""

import re
import secrets
import struct
from functools import lru_cache
from html import unescape
from typing import NamedTuple
from zlib import crc32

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
_PLACE = r"(?:(?:site|page|main|top|bottom|left|right|global|primary|secondary|sub)[-_]?)?"
_FRAME_NAME = re.compile(
    rf"{_PLACE}(?:nav|navbar|navigation|navheader|navfooter|menu|menubar|footer|masthead|breadcrumbs?)"
    r"|site[-_]?header|cookie[-_]?(?:banner|bar|notice|consent)",
    re.I,
)
_SIDEBAR_NAME = re.compile(
    rf"{_PLACE}side[-_]?bar(?:[-_]?(?:left|right|\d))?|side|aside|ads?|advert(?:isement)?s?|widget[-_]area|trending"
    r"|(?:related|popular|recommended)(?:[-_]?(?:posts|articles|stories|products|links))?",
    re.I,
)
_ATTRIBUTE = re.compile(r' ([^ =]+)="([^"]*)"')
_UNSEEN = {Hiding.NONE: 0, Hiding.PLAIN: scan.UNSEEN, Hiding.CLOAKED: scan.UNSEEN | scan.CLOAKED}
_PICTURE = -1
_RULE = struct.Struct(f"{scan.ROW_SPAN + 1}i")


class Element(NamedTuple):
    rule: bytes
    """A row of the rules that `html_scan.walk` takes."""
    tag: str
    names: tuple[str, ...]
    """Its classes, and its id as `id_NAME` if that is a short word."""
    item_type: str | None


def attributes_of(start_tag: str) -> dict[str, str]:
    return {name: unescape(value) for name, value in _ATTRIBUTE.findall(start_tag)}


@lru_cache(maxsize=1 << 15)
def element_of(signature: str, hiding: frozenset[tuple[str, Hiding]]) -> Element:
    """`hiding` holds the `.class` and `#id` names that the page's style sheets hide."""
    tag, attributes = signature.partition(" ")[0], attributes_of(signature)
    role, sets = _ROLES.get(tag, scan.INLINE), _TAG_SETS.get(tag, 0)
    names, identifier = attributes.get("class", "").split(), attributes.get("id", "")
    if IGNORED_CLASS in names:
        names.remove(IGNORED_CLASS)
        sets |= scan.IGNORED
    if role == scan.BLOCK and tag != "body" and not sets & HEADING:
        named = names if tag == "section" else [*names, identifier]  # A section's id is often made from its heading.
        region = _LANDMARKS.get(attributes.get("role", "")) or next(filter(None, map(_region, named)), 0)
        sets = sets & ~scan.IS_MARGIN | region if region else sets
    if "rel" in attributes and not {"nofollow", "sponsored", "ugc"}.isdisjoint(attributes["rel"].lower().split()):
        sets |= scan.NOFOLLOW
    if attributes.get("width") in ("0", "1") or attributes.get("height") in ("0", "1"):
        sets |= scan.IS_TINY
    hidden, text_colour, background = read_style(attributes.get("style", ""))
    if hiding:
        how_hidden = _strongest(hiding)
        for selector in (f"#{identifier}", *[f".{name}" for name in names]):
            hidden = max(hidden, how_hidden.get(selector, hidden))
    # React streams a page's content as hidden `S:0` elements, which its script then moves into place.
    if "hidden" in attributes and not identifier.startswith("S:"):
        hidden = max(hidden, Hiding.PLAIN)
    if tag not in ("body", "html"):  # Pages that a script reveals once it has loaded hide their whole body.
        sets |= _UNSEEN[hidden]
    behind = _number(background or colour(attributes.get("bgcolor", "")))
    behind = _PICTURE if "background" in attributes and not background else behind
    ink = _number(text_colour or colour(attributes.get("color", "")))
    number, row_span = attributes.get("start" if tag == "ol" else "colspan"), attributes.get("rowspan")
    counts = _count(number, 30_000) if number else 1, _count(row_span, scan.MAX_COLUMNS) if row_span else 1
    rule = _RULE.pack(role, sets, ink, behind, _TAG_NUMBERS.get(tag, 0), *counts)
    if len(identifier) <= 24 and identifier.replace("-", "").replace("_", "").isalpha():
        names.append(f"id_{identifier}")
    return Element(rule, tag, tuple(names), attributes.get("itemtype"))


def _count(value: str, most: int) -> int:
    return min(int(value), most) if value.isdecimal() and len(value) < 10 else 1


@lru_cache(maxsize=16)
def _strongest(hiding: frozenset[tuple[str, Hiding]]) -> dict[str, Hiding]:
    return dict(sorted(hiding))


@lru_cache(maxsize=1 << 14)
def _region(name: str) -> int:
    return SIDEBAR if _SIDEBAR_NAME.fullmatch(name) else FRAME if _FRAME_NAME.fullmatch(name) else 0


@lru_cache(maxsize=1024)
def _number(colour_name: str) -> int:
    return crc32(colour_name.encode()) >> 1
