"""What a page says about itself: its author, date, canonical address, licence, opt-outs, feeds and next page."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from ..markup import Markup
from .authors import author_of
from .headline import lines_at_headline
from .licences import is_address, licence_of
from .page_facts import PageFacts, gather
from .published import published_on

_MAX_ADDRESS_CHARACTERS = 2048
_MAX_FEEDS = 10
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")


class Metadata(NamedTuple):
    """store/page_store.py describes the fields."""

    author: str | None = None
    published_on: date | None = None
    canonical_href: str | None = None
    licence: str | None = None
    noai: bool = False
    tdm_reservation: bool | None = None
    feed_hrefs: tuple[str, ...] = ()
    next_href: str | None = None


def read_metadata(
    tree: LexborHTMLParser, markup: Markup, title: str, text: str, base_href: str | None, language: str | None
) -> Metadata:
    """The other arguments are the fields of the page's record."""
    facts = gather(tree, markup)
    lines = lines_at_headline(text, facts.headlines, title)
    canonical = next((href for relations, href, _ in facts.links if "canonical" in relations), None)
    rules = " ".join(facts.meta_values("robots", "crawl-classify")).lower()
    reservations = facts.meta.get("tdm-reservation", ())
    return Metadata(
        author_of(facts, lines, text),
        published_on(facts, lines, text, _locale(tree, language)),
        _address(canonical, base_href),
        _address(licence, base_href) if (licence := licence_of(facts)) and is_address(licence) else licence,
        "noai" in re.split(r"[\s,;]+", rules),
        True if "1" in reservations else False if "0" in reservations else None,
        tuple(filter(None, (_address(href, base_href) for href in _feeds(facts)))),
        _address(next((href for relations, href, _ in facts.links if "next" in relations), None), base_href),
    )


def _feeds(facts: PageFacts) -> list[str]:
    return [
        href
        for relations, href, node in facts.links
        if "alternate" in relations and (node.attributes.get("type") or "").strip().lower().startswith(_FEED_TYPES)
    ][:_MAX_FEEDS]


def _address(href: str | None, base_href: str | None) -> str | None:
    with suppress(ValueError):
        if href and len(address := urljoin(base_href or "", href)) <= _MAX_ADDRESS_CHARACTERS:
            return address
    return None


def _locale(tree: LexborHTMLParser, language: str | None) -> str:
    """The language, with the region that the page declares for it."""
    declared = (tree.root.attributes.get("lang") if tree.root else None) or ""
    if (found := re.fullmatch(r"([a-z]{2,3})[-_]([a-z]{2})", declared.lower())) and found[1] == language:
        return f"{language}-{found[2].upper()}"
    return language or ""
