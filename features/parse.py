"""A body in, one record out: everything that later stages need of a page's HTML."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import pycld2
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from .block_kinds import FRAME, HEADING, IN_MAIN, LINKS_ONLY, SIDEBAR
from .markup import Link, Markup, read_markup
from .quality import Evidence, quality_of

PARSER_VERSION = 1
"""Raise it with any change to what a record holds: stored bodies are then parsed again."""
MAX_NESTING = 5_000
MAX_FIELD_CHARACTERS = 20_000

# Elements that nest without limit. HTML's tree construction takes quadratic time in their depth.
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:p|li|d[dt]|t[dhr]|tbody|option|a|[bh]r|img|input|meta|link|area|col|wbr|source|param|track|embed|r[pt]"
    r"|path|use|circle|rect|line|polygon|stop)[\s/>])[a-z]",
    re.I,
)
_REFRESH = re.compile(r"""\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)"')
_TRACKING_ID = re.compile(r"""["'=](UA-\d{4,10}|G-[A-Z0-9]{8,12}|GTM-[A-Z0-9]{5,9}|(?:ca-)?pub-\d{10,20})\b""")
_SCRIPT_REDIRECT = re.compile(r"""location(?:(?:\.href)?\s*=|\.replace\(|\.assign\()\s*["'](https?://[^"']+)""")
_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U00010000-\U0010ffff]")
_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, [ng-app], [data-reactroot]"
_RENAMED_LANGUAGES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}


class TooDeepError(Exception):
    """The page nests its elements past `MAX_NESTING`."""


@dataclass(slots=True)
class Record:
    """store/shelves.py describes the fields."""

    title: str = ""
    description: str = ""
    text: str = ""
    block_kinds: bytes = b""
    headings: str = ""
    emphasis: str = ""
    anchor_text: str = ""
    alt_text: str = ""
    hidden_text: str = ""
    class_names: str = ""
    schema_types: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    inline_scripts: list[str] = field(default_factory=list)
    tracking_ids: list[str] = field(default_factory=list)
    redirects_to: str | None = None
    language: str | None = None
    quality: str = "ok"
    noindex: bool = False
    html_characters: int = 0
    compressed_text_bytes: int = 0
    base_href: str | None = None
    links: list[Link] = field(default_factory=list)


def decode(body: bytes, content_type: str | None) -> tuple[str, str]:
    """The encoding that a browser would choose, and the text."""
    return html_to_unicode(content_type, body)


def parse(html: str, ignored_selectors: Sequence[str] = ()) -> Record:
    _check_nesting(html)
    tree = LexborHTMLParser(html, scripting=True)
    markup = read_markup(tree, ignored_selectors)
    _settle_regions(markup)
    pairs = list(zip(markup.blocks, markup.block_kinds, strict=True))
    headings = [block for block, kind in pairs if kind & HEADING]
    content = [block for block, kind in pairs if not kind & (FRAME | SIDEBAR | LINKS_ONLY)]
    record = Record(
        text="\n".join(markup.blocks),
        block_kinds=bytes(markup.block_kinds),
        headings="\n".join(headings),
        emphasis=_field(markup.emphasis),
        anchor_text=" ".join([link.anchor for link in markup.links if not link.hidden]),
        hidden_text="\n".join(filter(None, (" ".join(text.split()) for text in markup.hidden))),
        class_names=" ".join(sorted(set(" ".join(markup.class_names).split())))[:MAX_FIELD_CHARACTERS],
        html_characters=len(html),
        links=markup.links,
    )
    record.compressed_text_bytes = len(zlib.compress(record.text.encode(), 1))
    leaves = _read_leaves(markup, record)
    declared = (tree.root.attributes.get("lang") if tree.root else None) or ""
    record.language = _language(content or markup.blocks, declared)
    record.quality = quality_of(
        Evidence(
            headlines=[record.title, *headings[:1]],
            content=content,
            all_characters=len(record.text),
            scripts=record.scripts,
            has_scripts=bool(record.scripts or record.inline_scripts),
            has_password_field=leaves.has_password_field,
            noscript=leaves.noscript.lower(),
            has_empty_mount=not content and any(not mount.text(strip=True) for mount in tree.css(_MOUNTS)),
            refreshes_at_once=leaves.refreshes_at_once,
        )
    )
    return record


def _check_nesting(html: str) -> None:
    if len(html) < 3 * MAX_NESTING or html.count("<") - 2 * html.count("</") < MAX_NESTING > html.count("</") // 4:
        return  # Up to 20,000 levels that all close cost a second at most.
    depth = 0
    for closing in _NESTING_TAG.findall(html):
        depth += -(depth > 0) if closing else 1
        if depth > MAX_NESTING:
            raise TooDeepError


def _settle_regions(markup: Markup) -> None:
    """Corrects the regions by where the page's prose turned out to be."""
    prose = [0] * (2 * IN_MAIN)
    for block, kind in zip(markup.blocks, markup.block_kinds, strict=True):
        prose[kind & ~HEADING] += len(block)
    unmarked, in_main = prose[0], prose[IN_MAIN]
    if in_main > 2 * unmarked:
        table = [kind if kind & (IN_MAIN | SIDEBAR | HEADING) else kind | FRAME for kind in range(256)]
    elif not unmarked + in_main and prose[FRAME] + prose[SIDEBAR] > 1000:
        table = [kind if kind & LINKS_ONLY else kind & ~(FRAME | SIDEBAR) for kind in range(256)]
    else:
        return
    markup.block_kinds = markup.block_kinds.translate(bytes(table))


@dataclass(slots=True)
class _Leaves:
    has_password_field: bool = False
    refreshes_at_once: bool = False
    noscript: str = ""


def _read_leaves(markup: Markup, record: Record) -> _Leaves:
    found = _Leaves()
    descriptions: dict[str, str] = {}
    alts: list[str] = []
    types = [item_type.rsplit("/", 1)[-1] for item_type in markup.item_types]
    for tag, attributes, node in markup.leaves:
        if tag == "img":
            alts.append(attributes.get("alt") or "")
        elif tag == "meta":
            name = (attributes.get("name") or attributes.get("property") or attributes.get("http-equiv") or "").lower()
            value = attributes.get("content") or ""
            if name in ("description", "og:description", "keywords"):
                descriptions.setdefault(name.removeprefix("og:"), value)
            elif name == "og:type":
                types.append(f"og_{value}")
            elif name in ("robots", "crawl-classify"):
                rules = set(re.split(r"[\s,]+", value.lower()))
                record.noindex |= not rules.isdisjoint({"noindex", "none"})
                if not rules.isdisjoint({"nofollow", "none"}):
                    for link in record.links:
                        link.nofollow = True
            elif name == "refresh" and (refresh := _REFRESH.match(value)):
                record.redirects_to = refresh[2].strip()
                record.links.append(Link(refresh[2], "", nofollow=False, hidden=False))
                found.refreshes_at_once = refresh[1] in ("0", "1")
        elif tag == "script":
            if source := attributes.get("src"):
                record.scripts.append(source.strip())
                record.tracking_ids += _TRACKING_ID.findall(source)
            elif "ld+json" in (attributes.get("type") or ""):
                types += _SCHEMA_TYPE.findall(node.text())
            elif "json" not in (attributes.get("type") or "") and (code := node.text()[:MAX_FIELD_CHARACTERS].strip()):
                record.inline_scripts.append(code[:300])
                record.tracking_ids += _TRACKING_ID.findall(code)
                if redirect := _SCRIPT_REDIRECT.search(code):
                    record.redirects_to = record.redirects_to or redirect[1]
        elif tag == "title":
            record.title = record.title or _field([node.text()])
        elif tag == "base":
            record.base_href = record.base_href or attributes.get("href")
        elif tag == "input":
            found.has_password_field |= (attributes.get("type") or "").lower() == "password"
        elif tag == "noscript":
            found.noscript += node.text()[:300]
    record.description, record.alt_text = _field(list(descriptions.values())), _field(alts)
    record.schema_types = sorted(set(types))
    record.tracking_ids = sorted({identifier.removeprefix("ca-") for identifier in record.tracking_ids})
    return found


def _field(parts: list[str]) -> str:
    return " ".join(" ".join(parts).split())[:MAX_FIELD_CHARACTERS]


def _language(blocks: list[str], declared: str) -> str | None:
    """What the text is written in. Templates often declare a wrong language, so that only settles a doubt."""
    sample = " ".join([block for block in blocks[:200] if len(block) > 60] or blocks[:200])[:600]
    reliable, _, ((_, code, _, _), *_) = pycld2.detect(_CONTROL.sub(" ", sample), isPlainText=True)
    if reliable and code != "un":
        return _RENAMED_LANGUAGES.get(code, code)
    declared = declared.strip().lower().replace("_", "-").partition("-")[0]
    return declared if declared.isalpha() and len(declared) in (2, 3) else None
