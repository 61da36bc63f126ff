"""Parses a page's HTML into one record, with everything that later stages need."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from html import unescape
from itertools import compress

import numpy as np
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from ..text.language import detect_language
from .block_features import PageHints
from .block_kinds import FRAME, HEADING, IN_MAIN, LINKS_ONLY, SIDEBAR
from .block_scores import LIKELY, MAIN
from .destinations import Refresh, abridged, read_refresh
from .elements import attributes_of
from .html_scan import MARK_HIDDEN, MARK_NOFOLLOW, nesting
from .main_text import find_main_text
from .markup import Links, Markup, read_markup
from .metadata import Metadata, read_metadata
from .quality import MAX_PLACEHOLDER_CHARACTERS, QualitySignals, quality_of
from .record_limits import (
    MAX_FIELD_CHARACTERS,
    MAX_ITEMS,
    MAX_LINKS,
    MAX_SIDE_TEXT_CHARACTERS,
    both_ends,
    limited_blocks,
    limited_items,
)
from .scripting import is_unstarted_app, script_hint

MAX_NESTING = 20_000
_MAX_SHELL_CHARACTERS = 400

_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)"')
_TRACKING_ID = re.compile(r"""["'=](UA-\d{4,10}|G-[A-Z0-9]{8,12}|GTM-[A-Z0-9]{5,9}|(?:ca-)?pub-\d{10,20})\b""")
_SCRIPT_REDIRECT = re.compile(r"""location(?:(?:\.href)?\s*=|\.replace\(|\.assign\()\s*["'](https?://[^"']+)""")

_BYTES = range(256)
_IS_SEEN = bytes(not mark & MARK_HIDDEN for mark in _BYTES)
_IS_HEADING = bytes(kind & HEADING for kind in _BYTES)
_IS_CONTENT = bytes(not kind & (FRAME | SIDEBAR | LINKS_ONLY) for kind in _BYTES)
_IS_MAIN = bytes(score >= MAIN for score in _BYTES)
_ONLY_MAIN_IS_CONTENT = bytes(kind if kind & (IN_MAIN | SIDEBAR | HEADING) else kind | FRAME for kind in _BYTES)
_ALL_PROSE_IS_CONTENT = bytes(kind if kind & LINKS_ONLY else kind & ~(FRAME | SIDEBAR) for kind in _BYTES)


class TooDeepError(Exception):
    """The page nests its elements past `MAX_NESTING`."""


@dataclass(slots=True)
class Record:
    """store/page_store.py describes the fields."""

    title: str = ""
    description: str = ""
    text: str = ""
    block_kinds: bytes = b""
    block_scores: bytes = b""
    block_shapes: bytes = b""
    spans: bytes = b""
    headings: str = ""
    emphasis: str = ""
    anchor_text: str = ""
    alt_text: str = ""
    hidden_text: str = ""
    cloaked_text: str = ""
    class_names: str = ""
    tag_counts: str = ""
    schema_types: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    inline_scripts: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    handlers: list[str] = field(default_factory=list)
    form_actions: list[str] = field(default_factory=list)
    tracking_ids: list[str] = field(default_factory=list)
    redirects_to: str | None = None
    language: str | None = None
    quality: str = "ok"
    script_hint: int = 0
    noindex: bool = False
    html_characters: int = 0
    compressed_text_bytes: int = 0
    base_href: str | None = None
    metadata: Metadata = field(default_factory=Metadata)
    links: Links = field(default_factory=lambda: Links([], [], b""))


def decode(body: bytes, content_type: str | None) -> tuple[str, str]:
    """The encoding that a browser would choose, and the text."""
    return html_to_unicode(content_type, body)


def parse(html: str, ignored_selectors: Sequence[str] = (), is_web_page: bool = True) -> Record:
    """The HTML of a document that is no web page is main text from start to end."""
    if not html or html.isspace():  # Not a page that someone emptied, but a server that failed.
        return Record(quality="unavailable")
    tree = _tree_of(html)
    markup = read_markup(tree, ignored_selectors if is_web_page else ())
    blocks, kinds = limited_blocks(markup.text, markup.block_kinds)
    text, kinds = "\n".join(blocks), _corrected_regions(blocks, kinds)
    headings = list(compress(blocks, kinds.translate(_IS_HEADING)))
    record = Record(
        text=text,
        block_kinds=kinds,
        headings="\n".join(headings),
        emphasis=markup.emphasis[:MAX_FIELD_CHARACTERS],
        anchor_text=" ".join(compress(markup.links.anchors, markup.links.marks.translate(_IS_SEEN))),
        alt_text=markup.alt_text[:MAX_FIELD_CHARACTERS],
        hidden_text=markup.hidden_text,
        cloaked_text=markup.cloaked_text,
        class_names=markup.class_names,
        tag_counts=" ".join([f"{tag}:{count}" for tag, count in markup.tag_counts.items()])[:MAX_FIELD_CHARACTERS],
        frames=markup.destinations.frames,
        handlers=markup.destinations.handlers,
        form_actions=markup.destinations.form_actions,
        html_characters=len(html),
        compressed_text_bytes=len(zlib.compress(text.encode(), 1)),
        links=markup.links,
    )
    leaves = _read_leaves(markup, record)
    hints = PageHints(record.title, record.description, record.schema_types, record.links.hrefs)
    main = find_main_text(markup.page, blocks, kinds, hints, is_web_page)
    record.block_scores = main.block_scores
    record.block_shapes, record.spans, record.links.cited = main.block_shapes, main.spans, main.cited
    main_blocks = list(compress(blocks, record.block_scores.translate(_IS_MAIN)))
    content = _content(blocks, kinds, record.block_scores)
    if len(html) > MAX_ITEMS * len("<p on=x>"):  # No smaller page can reach a limit.
        _limit_fields(record)
    declared = (tree.root.attributes.get("lang") if tree.root else None) or ""
    record.language = _language(main_blocks, declared)
    record.metadata = read_metadata(tree, markup, record.title, record.text, record.base_href, record.language)
    record.script_hint = script_hint(tree, record.scripts, record.inline_scripts, content)
    record.quality = quality_of(
        QualitySignals(
            headlines=[record.title, *headings[:1]],
            content=content,
            all_text=record.text,
            scripts=record.scripts,
            has_scripts=bool(record.scripts or record.inline_scripts),
            has_password_field=leaves.has_password_field,
            is_unstarted_app=is_unstarted_app(tree, record.script_hint, content, text),
            leaves_by_script=not blocks and any("location" in code for code in record.inline_scripts),
            refreshes_at_once=any(refresh.delay_s <= 1 for _, refresh in leaves.refreshes),
        )
    )
    return record


def _tree_of(html: str) -> LexborHTMLParser:
    """HTML's tree construction takes quadratic time in the depth, so that is checked first."""
    source = html.encode(errors="replace")
    data = np.frombuffer(source, np.uint8)
    if np.count_nonzero(data == ord("<")) > MAX_NESTING and nesting(data) > MAX_NESTING:
        raise TooDeepError
    return LexborHTMLParser(source)


def _limit_fields(record: Record) -> None:
    for name in ("headings", "anchor_text", "hidden_text", "cloaked_text"):
        setattr(record, name, both_ends(getattr(record, name), MAX_SIDE_TEXT_CHARACTERS))
    for name in ("schema_types", "scripts", "inline_scripts", "frames", "handlers", "form_actions", "tracking_ids"):
        setattr(record, name, limited_items(getattr(record, name)))
    record.redirects_to = record.redirects_to and record.redirects_to[:MAX_FIELD_CHARACTERS]
    links = record.links
    if len(links.hrefs) > MAX_LINKS:
        record.links = Links(
            both_ends(links.hrefs, MAX_LINKS), both_ends(links.anchors, MAX_LINKS), both_ends(links.marks, MAX_LINKS)
        )


def _content(blocks: list[str], kinds: bytes, scores: bytes) -> list[str]:
    """The prose by which quality is judged. On a short page, a notice counts even if it is not the main text."""
    has_text = np.frombuffer(kinds, np.uint8) & LINKS_ONLY == 0
    in_place, scored = np.frombuffer(kinds.translate(_IS_CONTENT), bool), np.frombuffer(scores, np.uint8)
    is_likely = has_text & (scored >= LIKELY)
    content = list(compress(blocks, (in_place | is_likely).tobytes()))
    if sum(map(len, content)) <= MAX_PLACEHOLDER_CHARACTERS:
        return list(compress(blocks, in_place.tobytes())) or content * (sum(map(len, content)) > _MAX_SHELL_CHARACTERS)
    return list(compress(blocks, (is_likely | (in_place & (scored >= MAIN))).tobytes())) or content


def _corrected_regions(blocks: list[str], kinds: bytes) -> bytes:
    """Corrects the regions by where the page's prose turned out to be."""
    prose = [0] * (2 * IN_MAIN)
    for block, kind in zip(blocks, kinds, strict=True):
        prose[kind & ~HEADING] += len(block)
    unmarked, in_main = prose[0], prose[IN_MAIN]
    if in_main > 2 * unmarked:
        return kinds.translate(_ONLY_MAIN_IS_CONTENT)
    if not unmarked + in_main and prose[FRAME] + prose[SIDEBAR] > 1000:
        return kinds.translate(_ALL_PROSE_IS_CONTENT)
    return kinds


@dataclass(slots=True)
class _Leaves:
    has_password_field: bool = False
    refreshes: list[tuple[bool, Refresh]] = field(default_factory=list)
    """Each with whether it is inside noscript."""
    descriptions: dict[str, str] = field(default_factory=dict)


def _read_leaves(markup: Markup, record: Record) -> _Leaves:
    found = _Leaves()
    record.schema_types = [item_type.rsplit("/", 1)[-1] for item_type in markup.item_types]
    for leaf, in_noscript in markup.leaves:
        start_tag, _, rest = leaf.partition(">")
        tag, attributes, content = start_tag[1:].partition(" ")[0], _attributes(start_tag), rest.rpartition("</")[0]
        if tag == "meta":
            _read_meta(attributes, record, found)
            is_refresh = attributes.get("http-equiv", "").strip().lower() == "refresh"
            if is_refresh and (refresh := read_refresh(attributes.get("content", ""))):
                found.refreshes.append((in_noscript, refresh))
        elif tag == "script":
            _read_script(attributes, content, record)
        elif tag == "title":
            record.title = record.title or _field([unescape(content)])
        elif tag == "base":
            record.base_href = record.base_href or attributes.get("href")
        else:
            found.has_password_field |= attributes.get("type", "").lower() == "password"
    if found.refreshes:
        _follow_refreshes(found.refreshes, record)
    record.description = _field(list(found.descriptions.values()))
    record.schema_types = sorted(set(record.schema_types))
    record.tracking_ids = sorted({identifier.removeprefix("ca-") for identifier in record.tracking_ids})
    return found


def _follow_refreshes(refreshes: list[tuple[bool, Refresh]], record: Record) -> None:
    """Each counts as a link. The soonest takes the visitor away, and one inside noscript only if nothing else does."""
    in_noscript, soonest = min(refreshes, key=lambda pair: (pair[0], pair[1].delay_s))
    record.redirects_to = (in_noscript and record.redirects_to) or soonest.target
    record.links.hrefs += [refresh.target for _, refresh in refreshes]
    record.links.anchors += [""] * len(refreshes)
    record.links.marks += bytes(len(refreshes))


_attributes = lru_cache(maxsize=1024)(attributes_of)


def _read_meta(attributes: dict[str, str], record: Record, found: _Leaves) -> None:
    name = (attributes.get("name") or attributes.get("property") or attributes.get("http-equiv", "")).lower()
    value, links = attributes.get("content", ""), record.links
    if name in ("description", "og:description", "keywords"):
        found.descriptions.setdefault(name.removeprefix("og:"), value)
    elif name in ("og:type", "generator") and value.strip():
        record.schema_types.append(f"{name.removesuffix(':type')}_{value.split()[0].lower()[:40]}")
    elif name in ("robots", "crawl-classify"):
        rules = set(re.split(r"[\s,]+", value.lower()))
        record.noindex |= not rules.isdisjoint({"noindex", "none"})
        if not rules.isdisjoint({"nofollow", "none"}):
            links.marks = bytes(mark | MARK_NOFOLLOW for mark in links.marks)


def _read_script(attributes: dict[str, str], code: str, record: Record) -> None:
    if source := attributes.get("src"):
        record.scripts.append(source.strip())
        record.tracking_ids += _TRACKING_ID.findall(source)
    elif "ld+json" in attributes.get("type", ""):
        record.schema_types += _SCHEMA_TYPE.findall(code)
    elif "json" not in attributes.get("type", "") and (code := code.strip()):
        record.inline_scripts.append(abridged(code))
        record.tracking_ids += _TRACKING_ID.findall(code, 0, MAX_FIELD_CHARACTERS)
        if redirect := _SCRIPT_REDIRECT.search(code):
            record.redirects_to = record.redirects_to or redirect[1]


def _field(parts: list[str]) -> str:
    return " ".join(" ".join(parts).split())[:MAX_FIELD_CHARACTERS]


def _language(blocks: list[str], declared: str) -> str | None:
    """The detected language. Templates often declare a wrong one, so `declared` is used only if none is detected."""
    code = declared.strip().lower().replace("_", "-").partition("-")[0]
    language = code if code.isalpha() and len(code) in (2, 3) else None
    text = " ".join([block for block in blocks[:200] if len(block) > 60] or blocks[:200])
    return detect_language(text, expected=language or "en") or language
