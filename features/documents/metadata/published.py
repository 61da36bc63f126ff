"""Finds the day on which a page was published."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, islice

from .dates import find_dates, first_date
from .page_facts import PageFacts
from .placement import is_about_the_page

_PUBLISHED_KEYS = ("datePublished", "dateCreated")
_PUBLISHED_NAMES = (
    *("article:published_time", "og:article:published_time", "og:published_time", "citation_publication_date"),
    *("citation_date", "dcterms.issued", "dc.date.issued", "datepublished", "pubdate", "publishdate", "publish_date"),
    *("publish-date", "publication_date", "parsely-pub-date", "sailthru.date", "dcterms.created", "dc.date.created"),
    *("dcterms.date", "dc.date", "date"),
)
_MODIFIED_NAMES = ("article:modified_time", "og:updated_time", "dcterms.modified", "last-modified")
_MARKS_A_DATE = re.compile(r"(?<!up)(?<!vali)(?<!candi)date|publish", re.I)
_SAYS_PUBLISHED = re.compile(r"publish|publi[cqé]|creat|posted|veröffentlicht|опубликован", re.I)
_SAYS_UPDATED = re.compile(
    r"updat|modifi|edit|revis|review|aktualis|aktualiz|geändert|à jour|actualiz|atualiz|aggiorn|bijgewerkt"
    r"|обновл|更新|수정",
    re.I,
)
_SAYS_OTHER = re.compile(r"join|regist|since|expir|event|deliver|last post|until|today|current", re.I)
_IN_ADDRESS = re.compile(r"/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?!\d)")
_YEAR = re.compile(r"20\d\d|199\d")
_FIRST_YEAR = 1991  # Systems write 1970 or 0001 where they have no date.
_MAX_LINE_CHARACTERS = 100
_MAX_DATE_LINE_CHARACTERS = 60
_MAX_LINES = 12


def published_on(facts: PageFacts, lines: list[str], text: str, locale: str) -> date | None:
    """`lines` are those at the headline. The day of an update counts only if the page gives no other."""
    declared = _first(_declared(facts, _PUBLISHED_KEYS, _PUBLISHED_NAMES, locale))
    if declared:
        # A declared time is often in UTC, or is that of the site's last rebuild.
        shown = list(_shown((line for line in lines if len(line) <= _MAX_DATE_LINE_CHARACTERS), locale, []))
        return shown[0] if shown and declared not in shown and shown[0] < declared else declared
    updates = list(_declared(facts, ("dateModified",), _MODIFIED_NAMES, locale))
    elsewhere = chain(_marked(facts, locale, updates), _shown(_dated_lines(text), locale, updates))
    return _first(chain(_shown(lines, locale, updates), elsewhere, updates))


def date_in_address(url: str) -> date | None:
    return first_date("-".join(found.groups()), "") if (found := _IN_ADDRESS.search(url)) else None


def _first(days: Iterable[date | None]) -> date | None:
    return next((day for day in days if day and day.year >= _FIRST_YEAR), None)


def _declared(facts: PageFacts, keys: tuple[str, ...], names: tuple[str, ...], locale: str) -> Iterator[date | None]:
    values = chain((item.get(key) for key in keys for item in facts.main_items), facts.meta_values(*names))
    return (first_date(value, locale) for value in values if isinstance(value, str))


def _marked(facts: PageFacts, locale: str, updates: list[date | None]) -> Iterator[date]:
    """The dates of time elements, microdata and classes. Those of updates are added to `updates` instead."""
    elements = facts.elements({"time": "\0time", "[itemprop^=date]": 'itemprop="date'}, "date", "publish")
    for node, attributes in sorted(elements, key=lambda pair: pair[1].get("itemprop") not in _PUBLISHED_KEYS):
        marks = f"{attributes.get('itemprop')} {attributes.get('class')}"
        if node.tag != "time" and not _MARKS_A_DATE.search(marks):
            continue
        text = facts.short_text(node, " ")
        values = (attributes.get("datetime"), attributes.get("content"), attributes.get("title"), text)
        day = _first(first_date(value, locale) for value in values if value and len(value) <= _MAX_LINE_CHARACTERS)
        if day and not _SAYS_OTHER.search(label := f"{marks} {text[:30]}") and is_about_the_page(node):
            if _is_update(label):
                updates.append(day)
            else:
                yield day


def _shown(lines: Iterable[str], locale: str, updates: list[date | None]) -> Iterator[date]:
    """The same for lines of text. A date's label stands before it, perhaps on a line of its own."""
    previous = ""
    for line in lines:
        end = 0
        for found in find_dates(line, locale):
            label, end = line[end : found.start] or (previous if len(previous) < 25 else ""), found.end
            if found.day.year >= _FIRST_YEAR and not _SAYS_OTHER.search(label) and not _is_sentence(line):
                if _is_update(label):
                    updates.append(found.day)
                else:
                    yield found.day
        previous = "" if end else line


def _dated_lines(text: str) -> Iterator[str]:
    """The first short lines that hold a year."""
    lines = [
        line
        for line in text[:100_000].split("\n")
        if len(line) <= _MAX_LINE_CHARACTERS and ("20" in line or "199" in line)
    ]
    yield from islice(filter(_YEAR.search, lines), _MAX_LINES)


def _is_update(label: str) -> bool:
    return bool(_SAYS_UPDATED.search(label)) and not _SAYS_PUBLISHED.search(label)


def _is_sentence(line: str) -> bool:
    return sum(word.islower() for word in line.split()) > (4 if line.endswith((".", "!", "?", ":")) else 8)
