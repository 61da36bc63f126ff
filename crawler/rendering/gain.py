"""Measures what rendering adds to a page: words and links that its source lacks."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...features.changes.versions import content_of
from ...features.documents.quality import SCRIPT_SHELL
from ...store.urls import owner_of

_MIN_BYTES, _ENOUGH_BYTES = 20, 400
_ENOUGH_LINKS = 10
_SHARE = 0.1
# Most sites add a consent banner with a script, and that is no reason to render them.
_BANNER = re.compile(r"(?im)^(?=.*(?:cookie|consent)).{1,600}$")
_WORD = re.compile(r"\w+")


class PageContent(NamedTuple):
    text: str
    content: str
    """The text without menus, footers and sidebars."""
    links: list[str]
    quality: str

    @classmethod
    def of(cls, record: Mapping[str, Any], links: list[str]) -> "PageContent":
        return cls(record["text"], content_of(record["text"], record["block_kinds"]), links, record["quality"])


def shell_gain(source: PageContent, rendered: PageContent) -> int:
    """For a script shell or an empty page, any new word or link matters."""
    new_size = _size(_words(rendered.text) - _words(source.text)) + sum(map(len, {*rendered.links} - {*source.links}))
    return 0 if rendered.quality == SCRIPT_SHELL else max(new_size, int(_has_filled_template(source, rendered)))


def gain(url: str, source: PageContent, rendered: PageContent) -> int:
    """The length of the new words and the new links within the site. Zero if they are too few to matter."""
    before, after = _words(source.content), _words(_BANNER.sub("", rendered.content))
    size, new_size = _size(before), _size(after - _words(source.text))
    known, links = ({link for link in page.links if owner_of(link) == owner_of(url)} for page in (source, rendered))
    new_links = links - known - {url}
    adds_text = new_size >= min(max(_MIN_BYTES, _SHARE * size), _ENOUGH_BYTES)
    keeps_text = _size(before & _words(rendered.text)) >= size / 2
    adds_links = keeps_text and len(new_links) >= min(max(1, _SHARE * len(known)), _ENOUGH_LINKS)
    return (
        new_size + sum(map(len, new_links)) if adds_text or adds_links else int(_has_filled_template(source, rendered))
    )


def _has_filled_template(source: PageContent, rendered: PageContent) -> bool:
    return "{{" in source.text and "{{" not in rendered.text and bool(rendered.text)


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text))


def _size(words: Counter[str]) -> int:
    return sum(len(word.encode()) * count for word, count in words.items())
