"""Finds who wrote a page."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import chain
from typing import Any

from .page_facts import MAX_VALUE_CHARACTERS, Item, PageFacts, Selectors, as_list, types_of
from .placement import is_about_the_page

_META_NAMES = (
    *("citation_author", "author", "article:author", "og:article:author", "dc.creator", "dcterms.creator"),
    *("parsely-author", "sailthru.author", "byl"),
)
_BY = (
    r"(?i:(?:(?:written|posted|published|authored|words|story|article|text|started|submitted) )?by)"
    r"(?:\b:?|(?=[A-Z][a-z]))"
    r"|(?i:(?:von|par|por|door|przez)\s)"
    r"|(?i:(?:authors?|autor(?:in|a|e)?|auteur|автор|yazar|作者|著者|執筆者|작성자) ?[:：])"
)
_LABEL = re.compile(rf"\W*(?:{_BY}|(?i:(?:about the |post |topic )?authors?\b))\s*")
_BYLINE = re.compile(rf"(?:^|[|•·●/–—] ?|\d{{4}},? |(?<!ed) (?=By )| (?=started by|posted by))(?:{_BY}|^Author$) ?(.*)")
_AFTER_NAME = re.compile(
    r"\s*[|•·●»/<\n]|\s[–—-]\s|,?\s+(?:on|in|at|am|le|el|Last)\b|,?\s*(?:[Uu]pdated|[Pp]ublished|[Pp]osted)"
    r"|,?\s*(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?)?\s\d"
)
_SELECTORS: Selectors = {"[itemprop~=author], a[rel~=author]": "author", "a[href*='/author']": b"/author"}
_MARKS_AN_AUTHOR = re.compile(r"author(?!i[sz]|it)|byline|username", re.I)
_NO_NAME = re.compile(
    r"https?:|www\.|@|[{}<>!?]"
    r"|^(?:admin(?:istrator)?|unknown|anonymous|null|none|undefined|user|name|blogs?|(?:log|sign) ?in)$",
    re.I,
)
_MAX_NAME_CHARACTERS = 80
_MAX_AUTHORS = 50


def author_of(facts: PageFacts, lines: list[str], text: str) -> str | None:
    """`lines` are those at the headline. Several names are joined by "; "."""
    declared = _first(_declared(facts))
    if declared and declared[0] in text and not _is_publisher(declared[0], facts):
        return "; ".join(declared)
    # Sites often declare themselves, or the account that uploaded the page, while a byline names the writer.
    shown = _first(chain(_bylines(lines), _marked(facts, only_full_names=bool(declared))))
    return "; ".join(shown or declared) or None


def _first(candidates: Iterable[list[str]]) -> list[str]:
    cleaned = (list(dict.fromkeys(filter(None, map(_cleaned, names[:_MAX_AUTHORS])))) for names in candidates if names)
    return next(filter(None, cleaned), [])


def _declared(facts: PageFacts) -> Iterator[list[str]]:
    for item in facts.main_items:
        yield [_name(author, facts.items) for author in as_list(item.get("author"))[:_MAX_AUTHORS]]
    for name in _META_NAMES:
        yield facts.meta.get(name, [])


def _is_publisher(name: str, facts: PageFacts) -> bool:
    sites = (item.get("name") for item in facts.items if re.search("Organization|WebSite", types_of(item)))
    return name in chain(facts.meta_values("og:site_name"), sites)


def _bylines(lines: list[str]) -> Iterator[list[str]]:
    for place, line in enumerate(lines):
        if byline := _BYLINE.search(line):
            name = _AFTER_NAME.split(byline[1] or "".join(lines[place + 1 : place + 2]), 1)[0]
            if _looks_like_name(name):
                yield [name]


def _marked(facts: PageFacts, only_full_names: bool) -> Iterator[list[str]]:
    """The names in microdata, in links to an author's page, and under classes such as `author`."""
    for node, attributes in facts.elements(_SELECTORS, "author", "byline", "username"):
        marks = f"{attributes.get('itemprop')} {attributes.get('rel')} {attributes.get('class')}"
        is_marked = _MARKS_AN_AUTHOR.search(marks) or re.search(r"/authors?/.", attributes.get("href") or "")
        if not (is_marked and is_about_the_page(node)):
            continue
        inner = node.css_first("[itemprop=name], [class*=name i], .fn, [rel=author]") or node
        content = (inner.attributes.get("content") or "")[:MAX_VALUE_CHARACTERS].strip()
        text = _without_label(content or facts.short_text(inner, "\n"))
        name = _AFTER_NAME.split(text, 1)[0]
        # One word with more after it is usually a label, in some language.
        if _looks_like_name(name) if " " in name else name == text and not only_full_names:
            yield [name]


def _name(author: Any, items: list[Item]) -> str:
    """Of a JSON-LD author: a name, an object, or a reference to one."""
    if isinstance(author, dict):
        if "name" not in author and "@id" in author:
            author = next((item for item in items if item.get("@id") == author["@id"] and "name" in item), author)
        author = next(iter(as_list(author.get("name"))), "")
    return author if isinstance(author, str) else ""


def _looks_like_name(text: str) -> bool:
    words = text.split()
    return 0 < len(words) <= 8 and sum(word[0].isalpha() and not word[0].islower() for word in words) > len(words) / 2


def _without_label(text: str) -> str:
    return text[label.end() :] if (label := _LABEL.match(text)) else text


def _cleaned(name: str) -> str | None:
    name = " ".join(
        unescape(name[:MAX_VALUE_CHARACTERS]).encode(errors="ignore").decode().split()
    )  # JSON may hold lone surrogates.
    name = _without_label(name).strip(' ,;:|"-–—').removeprefix("@")
    is_name = 1 < len(name) <= _MAX_NAME_CHARACTERS and any(map(str.isalpha, name)) and not _NO_NAME.search(name)
    return name if is_name and name.isprintable() else None
