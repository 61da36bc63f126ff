"""One walk over a page's tree, which sorts its text into blocks and gathers its links."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .block_kinds import FRAME, HEADING, IN_MAIN, LINKS_ONLY, SIDEBAR
from .hiding import colour, hiding_selectors, read_style

# The walk's context adds these bits to a block's kind.
_IN_LINK = 32
_UNSEEN = 64
_IGNORED = 128

_INLINE, _BLOCK, _CELL, _ANCHOR, _EMPHASIS, _HEADING, _BREAK, _LEAF, _PRE = range(9)
_TAGS = {
    _BLOCK: "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup legend li main menu nav ol option p section summary table tr ul",
    _CELL: "td th button label",
    _ANCHOR: "a",
    _EMPHASIS: "b big em i mark strong u",
    _HEADING: "h1 h2 h3 h4 h5 h6",
    _BREAK: "br hr",
    _LEAF: "area base frame iframe img input link meta noembed noframes noscript script style svg template textarea title",
    _PRE: "pre",
}
_ROLES = {tag: role for role, tags in _TAGS.items() for tag in tags.split()}
_REGIONS = {
    **dict.fromkeys(("nav", "navigation", "header", "banner", "footer", "contentinfo", "dialog", "search"), FRAME),
    **dict.fromkeys(("aside", "complementary"), SIDEBAR),
    **dict.fromkeys(("main", "article"), IN_MAIN),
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


@dataclass(slots=True)
class Link:
    href: str
    anchor: str
    nofollow: bool
    hidden: bool


@dataclass(slots=True)
class Markup:
    blocks: list[str] = field(default_factory=list)
    block_kinds: bytearray = field(default_factory=bytearray)
    emphasis: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    class_names: set[str] = field(default_factory=set)
    item_types: list[str] = field(default_factory=list)
    leaves: list[tuple[str, dict[str, str | None], LexborNode]] = field(default_factory=list)
    """Elements that hold no visible text: tag, attributes and node."""


def read_markup(tree: LexborHTMLParser, ignored_selectors: Sequence[str] = ()) -> Markup:
    """Under an ignored selector, links still count and nothing else does.

    This is the hottest loop of a run: hence one function, local names, and a stack in place of recursion.
    """
    markup = Markup()
    blocks, kinds, links, class_names = markup.blocks, markup.block_kinds, markup.links, markup.class_names
    ignored = {node.mem_id for selector in ignored_selectors for node in tree.css(selector)}
    hiding = frozenset().union(*(hiding_selectors(sheet.text()) for sheet in tree.tags("style")))
    pieces: list[str] = []
    block_start = link_characters = context = 0
    background = None
    stack = []
    role_of = _ROLES.get

    def end_block(preformatted: bool = False) -> None:
        nonlocal block_start, link_characters
        raw = "".join(pieces[block_start:])
        for line in raw.split("\n") if preformatted else (raw,):
            if text := " ".join(line.split()):
                blocks.append(text)
                all_link = context & _IN_LINK or 10 * link_characters >= 7 * len(text)
                kinds.append(context & 31 | (LINKS_ONLY if all_link else 0))
        pieces.append(" ")
        block_start, link_characters = len(pieces), 0

    node = tree.root
    while node is not None:
        tag = node.tag
        if tag == "-text":
            text = node.text_content or ""
            if len(pieces) > block_start or not text.isspace():
                pieces.append(text)
        elif (role := role_of(tag or "", _INLINE)) == _BREAK:
            if context < _UNSEEN and len(pieces) > block_start:
                end_block()
            else:
                pieces.append(" ")
        else:
            attributes = node.attributes
            inner, behind = context, background
            if role == _BLOCK and (region := _REGIONS.get(tag or "")):
                inner = _entered(inner, region, tag)
            if attributes:
                names = attributes.get("class")
                if names:
                    class_names.add(names)
                if role == _BLOCK and tag != "body":
                    region = _region(names, attributes.get("id"), attributes.get("role"))
                    inner = _entered(inner, region, "") if region else inner
                if len(attributes) > 1 or hiding or not (names or role == _ANCHOR):
                    unseen, behind = _appearance(attributes, hiding, background)
                    # Pages that a script reveals once it has loaded hide their whole body.
                    inner |= _UNSEEN if unseen and tag not in ("body", "html") else 0
                    if item_type := attributes.get("itemtype"):
                        markup.item_types.append(item_type)
            if ignored and node.mem_id in ignored:
                inner |= _IGNORED
            if role == _LEAF:
                if not inner & _IGNORED:
                    markup.leaves.append((tag or "", attributes, node))
                if tag == "img":
                    if context & _IN_LINK and (alt := attributes.get("alt")) and stack[-1][1] == _ANCHOR:
                        stack[-1][5].setdefault("title", alt)
                elif tag in ("area", "frame", "iframe") and (href := attributes.get("href") or attributes.get("src")):
                    tiny = attributes.get("width") in ("0", "1") or attributes.get("height") in ("0", "1")
                    hidden = (tiny or inner >= _UNSEEN) and not inner & _IGNORED
                    links.append(Link(href, attributes.get("alt") or "", _nofollow(attributes), hidden))
            else:
                child = node.first_child
                if role == _INLINE and inner == context and behind == background:
                    if child is not None:
                        stack.append((node, _INLINE))
                        node = child
                        continue
                else:
                    if role == _ANCHOR:
                        inner |= _IN_LINK if "href" in attributes else 0
                    elif role == _CELL:
                        pieces.append(" ")
                    elif role != _EMPHASIS and role != _INLINE:
                        inner |= HEADING if role == _HEADING else 0
                        if inner < _UNSEEN and len(pieces) > block_start:
                            end_block()
                    stack.append((node, role or -1, context, background, len(pieces), attributes))
                    context, background = inner, behind
                    if child is not None:
                        node = child
                        continue
                    node = None
        node = node.next if node is not None else None
        while node is None and stack:
            entry = stack.pop()
            if entry[1]:
                _, role, outer, background, start, attributes = entry
                if role == _ANCHOR:
                    if (href := attributes.get("href")) is not None:
                        anchor = " ".join("".join(pieces[start : start + 200]).split())
                        link_characters += len(anchor) if context < _UNSEEN else 0
                        hidden = context & (_UNSEEN | _IGNORED) == _UNSEEN
                        nofollow = "rel" in attributes and _nofollow(attributes)
                        links.append(Link(href, anchor or attributes.get("title") or "", nofollow, hidden))
                elif context >= _UNSEEN:
                    pieces.append(" ")
                elif role == _EMPHASIS:
                    markup.emphasis.extend(pieces[start : start + 20])
                elif role == _CELL:
                    pieces.append(" ")
                elif role > 0 and len(pieces) > block_start:
                    end_block(role == _PRE)
                if context ^ outer >= _UNSEEN:
                    if not context & _IGNORED:
                        markup.hidden.append("".join(pieces[start:]))
                    del pieces[start:]
                context = outer
            node = entry[0].next
    end_block()
    return markup


def _entered(context: int, region: int, tag: str | None) -> int:
    if region == IN_MAIN:
        # An article in a sidebar is a teaser, but `main` is the content whatever its wrappers are called.
        return context | IN_MAIN if tag == "article" else context & ~(FRAME | SIDEBAR) | IN_MAIN
    return context if context & IN_MAIN and tag in ("header", "footer") else context | region


@lru_cache(maxsize=8192)
def _region(class_names: str | None, identifier: str | None, role: str | None) -> int:
    if role in _REGIONS:
        return _REGIONS[role]
    for name in f"{class_names or ''} {identifier or ''}".split():
        if _SIDEBAR_NAME.fullmatch(name):
            return SIDEBAR
        if _FRAME_NAME.fullmatch(name):
            return FRAME
    return 0


def _appearance(
    attributes: dict[str, str | None], hiding: frozenset[str], background: str | None
) -> tuple[bool, str | None]:
    """Whether the element is hidden, and the colour behind it."""
    # React streams a page's content as hidden `S:0` elements, which its script then moves into place.
    unseen = "hidden" in attributes and not (attributes.get("id") or "").startswith("S:")
    text_colour = None
    if "bgcolor" in attributes:
        background = colour(attributes["bgcolor"] or "")
    if "background" in attributes:
        background = None
    if "color" in attributes:
        text_colour = colour(attributes["color"] or "")
    if style := attributes.get("style"):
        hides, styled_text, styled_background = read_style(style)
        unseen, text_colour, background = unseen or hides, styled_text or text_colour, styled_background or background
    if hiding and not unseen:
        names = (attributes.get("class") or "").split()
        unseen = f"#{attributes.get('id')}" in hiding or any(f".{name}" in hiding for name in names)
    return unseen or (text_colour is not None and text_colour == background), background


def _nofollow(attributes: dict[str, str | None]) -> bool:
    return not {"nofollow", "sponsored", "ugc"}.isdisjoint((attributes.get("rel") or "").lower().split())
