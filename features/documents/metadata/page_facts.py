"""Gathers the elements that may hold metadata, with few passes over the page."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..markup import Markup

Selectors = dict[str, str | bytes]
"""Each selector costs a pass over the page, so it comes with what a page must hold to match: text of its signatures
in lower case, or bytes of its HTML."""

_SELECTORS: Selectors = {
    "meta, h1": "",
    "script[type*='ld+json' i]": "\0script",
    "link[rel~=canonical i]": "canonical",
    "link[rel~=alternate i][type]": "alternate",
    "link[rel~=license i], a[rel~=license i]": "license",
    "link[rel~=next i], a[rel~=next i]": "next",
    "a[href*='creativecommons.org/']": b"creativecommons.org/",
}
_MAIN = re.compile("Article|Posting|Recipe|Question|Report")
_OTHER = re.compile("ImageObject|VideoObject|Comment|Answer|Person|Organization|WebSite|Product|^Review$")
MAX_VALUE_CHARACTERS = 300
_MAX_ELEMENTS = 120
_MAX_MAIN_ITEMS = 10
_MAX_CHARACTERS_READ = 500_000
_MAX_JSON_CHARACTERS = 1_000_000

Attributes = dict[str, str | None]
Item = dict[str, Any]


@dataclass
class PageFacts:
    tree: LexborHTMLParser
    markup: Markup
    meta: dict[str, list[str]] = field(default_factory=dict)
    """The contents of meta elements, by their lower-case name."""
    items: list[Item] = field(default_factory=list)
    """JSON-LD objects: those at the top level, and what they name as their main entity."""
    links: list[tuple[list[str], str, LexborNode]] = field(default_factory=list)
    """The relations, address and element of what may link to a canonical address, licence, feed or next page."""
    headlines: list[LexborNode] = field(default_factory=list)
    _characters_read: int = 0

    @cached_property
    def main_items(self) -> list[Item]:
        """Those that may describe the page, an article before the web page that holds it."""
        ranked = [
            (_MAIN.search(types) is None, item) for item in self.items if not _OTHER.search(types := types_of(item))
        ]
        return [item for _, item in sorted(ranked, key=lambda pair: pair[0])[:_MAX_MAIN_ITEMS]]

    @cached_property
    def _signatures(self) -> str:
        return self.markup.signatures.lower()

    def matches(self, selectors: Selectors) -> list[LexborNode]:
        possible = [
            selector
            for selector, needed in selectors.items()
            if (needed in self.markup.html if isinstance(needed, bytes) else needed in self._signatures)
        ]
        return self.tree.css(", ".join(possible)) if possible else []

    def elements(self, selectors: Selectors, *class_parts: str) -> Iterator[tuple[LexborNode, Attributes]]:
        """The first that match a selector, or have a class with one of the parts."""
        selectors = selectors | {f"[class*={part} i]": part for part in class_parts}
        nodes = {node.mem_id: node for node in self.matches(selectors)[:_MAX_ELEMENTS]}
        for node in nodes.values():
            if node.tag not in ("html", "body", "article") and self._characters_read < _MAX_CHARACTERS_READ:
                yield node, node.attributes

    def short_text(self, node: LexborNode, separator: str) -> str:
        """Empty if it is long. Reading is limited, since each of many nested elements may hold the whole page."""
        text = node.text(separator=separator, strip=True) if self._characters_read < _MAX_CHARACTERS_READ else ""
        self._characters_read += len(text)
        return text.strip() if len(text) <= MAX_VALUE_CHARACTERS else ""

    def meta_values(self, *names: str) -> Iterator[str]:
        return (value for name in names for value in self.meta.get(name, ()))


def gather(tree: LexborHTMLParser, markup: Markup) -> PageFacts:
    facts = PageFacts(tree, markup)
    for node in facts.matches(_SELECTORS):
        tag, attributes = node.tag, node.attributes
        if tag == "script":
            if len(code := node.text()) <= _MAX_JSON_CHARACTERS:
                with suppress(ValueError, RecursionError):
                    facts.items += _items(json.loads(code.strip().rstrip(";"), strict=False))
        elif tag == "h1":
            facts.headlines.append(node)
        elif tag == "meta":
            name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv")
            if name and (content := (attributes.get("content") or "").strip()):
                facts.meta.setdefault(name.strip().lower(), []).append(content)
        elif href := (attributes.get("href") or "").strip():
            facts.links.append(((attributes.get("rel") or "").lower().split(), href, node))
    return facts


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def types_of(item: Item) -> str:
    return " ".join(map(str, as_list(item.get("@type"))))


def _items(data: Any) -> Iterator[Item]:
    for item in as_list(data):
        if isinstance(item, dict):
            yield item
            yield from _items(item.get("@graph"))
            if isinstance(item.get("mainEntity"), dict):
                yield from _items(item["mainEntity"])
