"""Finds the licence that a page declares."""

import re
from collections.abc import Iterator
from itertools import chain

from selectolax.lexbor import LexborNode

from .page_facts import PageFacts, as_list

_META_NAMES = ("dcterms.license", "dc.license", "dc.rights.license", "license", "licence")
_MAX_CHARACTERS = 500
_CREATIVE_COMMONS = re.compile(
    r"(?:https?:)?//(?:www\.)?creativecommons\.org/((?:licenses|publicdomain)/[a-z+-]+/\d\.\d(?:/(?:[a-z]{2}|igo)(?=/|$))?)",
    re.I,
)
_ABOUT_A_PICTURE = re.compile(r"caption|credit|photo|image|figure|foto|bild", re.I)


def licence_of(facts: PageFacts) -> str | None:
    """An address as written, or a name. A Creative Commons licence has one address, whatever language was linked."""
    declared = (value for item in facts.main_items for value in as_list(item.get("license")))
    names = (
        value.get("url") or value.get("@id") or value.get("name") if isinstance(value, dict) else value
        for value in declared
    )
    rights = filter(_CREATIVE_COMMONS.search, facts.meta_values("dc.rights", "dcterms.rights"))
    for value in chain(names, facts.meta_values(*_META_NAMES), rights, _linked(facts)):
        if (
            isinstance(value, str)
            and (value := " ".join(value.split()))
            and value.isprintable()
            and len(value) <= _MAX_CHARACTERS
        ):
            found = _CREATIVE_COMMONS.search(value)
            return f"https://creativecommons.org/{found[1].lower()}/" if found else value
    return None


def is_address(licence: str) -> bool:
    return licence.lower().startswith(("http:", "https:", "/", "./", "../"))


def _linked(facts: PageFacts) -> Iterator[str]:
    """A plain link to Creative Commons counts in a footer or notice; in an article it may be about anything."""
    for relations, href, node in facts.links:
        if "license" in relations and not _is_for_a_picture(node):
            yield href if is_address(href) else f"./{href}"
    for _, href, node in facts.links:
        if (
            _CREATIVE_COMMONS.match(href)
            and re.search("footer|licen[cs]|copyright|contentinfo", _place(node, 8))
            and not _is_for_a_picture(node)
        ):
            yield href


def _is_for_a_picture(node: LexborNode) -> bool:
    return bool(_ABOUT_A_PICTURE.search(_place(node, 2)))


def _place(node: LexborNode, levels: int) -> str:
    """The tags, classes, ids and roles of the elements around a link."""
    names, element = [], node.parent
    while element and element.tag not in ("body", "html") and len(names) < levels:
        names.append(
            " ".join([element.tag or "", *(element.attributes.get(key) or "" for key in ("class", "id", "role"))])
        )
        element = element.parent
    return " ".join(names).lower()
