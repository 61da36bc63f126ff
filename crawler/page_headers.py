"""What a response's headers say about its page: whether it may be indexed or mined, and its canonical address."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..store.urls import normalise
from .contract import PageSnapshot
from .headers import PRODUCT_TOKEN

PAGE_HEADERS = ("x-robots-tag", "tdm-reservation", "link")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-")
_LINK = re.compile(r"<([^<>]*)>([^<\n]*)")
_CANONICAL = re.compile(r';\s*rel\s*=\s*(?:"[^"]*\b)?canonical\b', re.I)


def page_headers(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Those of `PAGE_HEADERS`. A header that is given several times has a line for each."""
    lines: dict[str, list[str]] = {}
    for name, value in headers:
        if (name := name.lower()) in PAGE_HEADERS:
            lines.setdefault(name, []).append(value)
    return {name: "\n".join(values) for name, values in lines.items()}


def with_headers(copy: PageSnapshot, url: str, headers: Mapping[str, str]) -> PageSnapshot:
    """An absent header changes nothing, which is the rule for a 304 in RFC 9111."""
    if "x-robots-tag" in headers:
        rules = _robots_rules(headers["x-robots-tag"])
        copy = replace(copy, noindex=not rules.isdisjoint({"noindex", "none"}), noai="noai" in rules)
    if "tdm-reservation" in headers:
        values = re.split(r"[\s,]+", headers["tdm-reservation"])
        copy = replace(copy, tdm_reservation=True if "1" in values else False if "0" in values else None)
    for target, parameters in _LINK.findall(headers.get("link", "")):
        if _CANONICAL.search(parameters):
            return replace(copy, canonical_url=normalise(target, url))
    return copy


def _robots_rules(robots_tag: str) -> set[str]:
    """A line may begin with the name of the crawler that it is meant for."""
    found = set()
    for line in robots_tag.lower().splitlines():
        agent, colon, rules = line.partition(":")
        if not colon or "," in agent or agent.strip().startswith(_DIRECTIVES_WITH_VALUES):
            agent, rules = PRODUCT_TOKEN, line
        if agent.strip() == PRODUCT_TOKEN:
            found.update(re.split(r"[\s,]+", rules))
    return found
