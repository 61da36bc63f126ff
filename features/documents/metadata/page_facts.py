"""Gathers the elements that may hold metadata, with few passes over the page."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

_SELECTOR = (
    "meta, h1, script[type*='ld+json' i], link[rel~=canonical i], link[rel~=alternate i][type], "
    "link[rel~=license i], link[rel~=next i], a[rel~=license i], a[rel~=next i], a[href*='creativecommons.org/']"
)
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
    class_names: str
    """All that the page uses, in lower case."""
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

    def elements(self, selector: str, *class_parts: str) -> Iterator[tuple[LexborNode, Attributes]]:
        """The first that match the selector, or have a class with one of the parts. Each part costs a slow search."""
        selector += "".join(f", [class*={part} i]" for part in class_parts if part in self.class_names)
        nodes = {node.mem_id: node for node in self.tree.css(selector)[:_MAX_ELEMENTS]}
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


def gather(tree: LexborHTMLParser, class_names: str) -> PageFacts:
    facts = PageFacts(tree, class_names.lower())
    for node in tree.css(_SELECTOR):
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
