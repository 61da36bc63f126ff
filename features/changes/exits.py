"""Finds the new ways in which a page leads its visitor to another site."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import Literal, NamedTuple

from ...store.urls import host_of, normalise, owner_of
from .limits import search_phrases
from .versions import Version

_ADDRESS = re.compile(r"""(?:https?:|(?<=["'`]))//[\w-]+(?:\.[\w-]+)+[^\s"'`<>\\)]*""", re.I)

Way = Literal["link", "redirect", "frame", "handler", "form"]


class Exit(NamedTuple):
    way: Way
    url: str


def new_exits(old: Version, new: Version, inserted_text: str, spam_hosts: Set[str]) -> list[Exit]:
    """`inserted_text` is all that the page gained, what rotates included."""
    found = [
        Exit(way, url)
        for (way, before), (_, now) in zip(_addresses(old), _addresses(new), strict=True)
        if before != now
        for url in on_other_sites(now, before, new.url)
    ]
    taken = {url for _, url in found}
    return found + [Exit("link", url) for url in _new_links(old, new, inserted_text, spam_hosts) if url not in taken]


def addresses_in(codes: Iterable[str]) -> list[str]:
    return [address for code in codes for address in _ADDRESS.findall(code)]


def on_other_sites(addresses: Iterable[str], known: Iterable[str], page: str) -> list[str]:
    """The addresses, resolved, whose site is neither the page's nor that of a known address."""
    sites = {owner_of(page), *(owner_of(url) for address in known if (url := normalise(address, page)))}
    urls = dict.fromkeys(normalise(address, page) for address in addresses)
    return [url for url in urls if url and owner_of(url) not in sites]


def _addresses(version: Version) -> list[tuple[Way, list[str]]]:
    return [
        ("redirect", [version.redirects_to] if version.redirects_to else []),
        ("frame", version.frames),
        ("handler", addresses_in(version.handlers)),
        ("form", version.form_actions),
    ]


def _new_links(old: Version, new: Version, inserted_text: str, spam_hosts: Set[str]) -> Iterator[str]:
    """Visible links to known spam, and those whose text was there before and did not lead to that site."""
    targets = set(old.targets)
    if targets.issuperset(new.targets):
        return
    site, sites_of = owner_of(new.url), dict[str, set[str]]()
    for target, anchor in zip(old.targets, old.anchors, strict=True):
        sites_of.setdefault(anchor, set()).add(owner_of(target))
    links = [
        (target, anchor, nofollow)
        for target, anchor, nofollow, hidden in zip(new.targets, new.anchors, new.nofollow, new.hidden, strict=True)
        if not hidden and target not in targets and owner_of(target) != site
    ]
    is_inserted = search_phrases((anchor for _, anchor, _ in links if anchor not in sites_of), inserted_text)
    for target, anchor, nofollow in links:
        is_advertisement = nofollow and not anchor  # A banner with no text.
        text_is_old = anchor in sites_of or not anchor or not is_inserted.get(anchor, True)
        is_retargeted = text_is_old and not is_advertisement and owner_of(target) not in sites_of.get(anchor, ())
        if is_retargeted or host_of(target).removeprefix("www.") in spam_hosts:
            yield target
