"""Measures the change of a crawled page, for models/vandalism/page_rules.py."""

import re
from collections.abc import Callable, Iterable, Iterator, Set
from typing import NamedTuple

from ...models.vandalism.change_facts import MIN_CONTENT_CHARACTERS, ChangeFacts, Destination
from ...store.urls import host_of, normalise, owner_of, site_of
from ..documents.block_kinds import FRAME, HEADING, LINKS_ONLY, SIDEBAR
from ..documents.record_limits import both_ends
from .comparison import OBFUSCATED, PageChange
from .defacement import CLAIM, MENTION, has_vice_word, is_nonsense, new_vice_words
from .exits import Exit, addresses_in
from .limits import MAX_READ_CHARACTERS, search_phrases, without_common_ends
from .passages import MAX_PASSAGES, new_passages
from .versions import Version

_MENU_LINKS = 3
_PERSONAL = re.compile(r"\b(?:[Yy]our?|[Ww]e|[Oo]ur|[Mm]y)\b")


class LinkTarget(NamedTuple):
    """What the crawl knows of an address."""

    is_spam: bool
    page: Version | None


def measure_change(
    change: PageChange, old_main_text: str | None, linked_sites: Set[str], target_at: Callable[[str], LinkTarget]
) -> ChangeFacts:
    old, new = change.old, change.new
    hidden = set(map(host_of, change.new_hidden_links))
    scripts = set(_script_hosts(change.url, change.new_scripts, change.new_inline_scripts))
    known: set[str] = set()
    if hidden or scripts or change.new_exits:
        before = {
            host_of(change.url),
            *map(host_of, old.targets),
            *_script_hosts(change.url, old.scripts, old.inline_scripts),
        }
        known = {site_of(host) for host in before} | linked_sites
    # Any new link counts if it leads to spam, which is known only now.
    links = (
        Exit("link", url) for url in sorted(set(new.targets) - set(old.targets) - {url for _, url in change.new_exits})
    )
    to_spam = [link for link in links if target_at(link.url).is_spam and owner_of(link.url) != owner_of(change.url)]
    destinations = [_destination(change, found, target_at(found.url), known) for found in change.new_exits + to_spam]
    menus = _folded_menus(new) if hidden or scripts or destinations else []
    alike = {destination.host for destination in destinations if destination.is_alike}
    content, (removed, inserted) = _content(old, old_main_text), _texts_to_read(change)
    passages = new_passages(inserted, removed)
    claim, mention = _quotation(CLAIM, inserted), _quotation(MENTION, inserted)
    if (claim or mention) and CLAIM.search(content):
        claim = mention = None
    nonsense = next(filter(is_nonsense, passages), None)
    if nonsense and any(map(is_nonsense, content.splitlines()[:MAX_PASSAGES])):
        nonsense = None
    return ChangeFacts(
        old_content=content,
        inserted_text=change.inserted_text,
        removed_text=change.removed_text,
        passages=passages,
        language=old.language,
        addresses_reader=len(_PERSONAL.findall(content[:20_000])) > len(content[:20_000]) / 1500,
        break_in_claim=claim,
        break_in_mention=mention,
        vice_words=new_vice_words(inserted, content),
        nonsense=nonsense,
        hidden_link_hosts=sorted(
            host for host in hidden - _hosts_in_menus(hidden, new, menus) if site_of(host) not in known
        ),
        script_hosts=sorted(host for host in scripts - alike if site_of(host) not in known),
        adds_obfuscated_script=any(map(OBFUSCATED.search, change.new_inline_scripts)),
        destinations=destinations,
        redesigned=_is_redesign(set(old.class_names.split()), set(new.class_names.split()))
        or bool(menus and len(menus) > len(_folded_menus(old))),
    )


def _texts_to_read(change: PageChange) -> tuple[str, str]:
    """The removed and the inserted text. Of an enormous change, only the start and the end of what differs."""
    removed, inserted = change.removed_text, change.inserted_text
    if len(removed) + len(inserted) <= MAX_READ_CHARACTERS:
        return removed, inserted
    removed, inserted = without_common_ends(removed, inserted)
    return both_ends(removed, MAX_READ_CHARACTERS // 2), both_ends(inserted, MAX_READ_CHARACTERS // 2)


def _quotation(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    return found and text[found.start() : found.start() + 60].strip().partition("\n")[0]


def _destination(change: PageChange, found: Exit, target: LinkTarget, known_sites: Set[str]) -> Destination:
    old, new, host = change.old, change.new, host_of(found.url)
    if found.way == "handler":  # One that counts clicks repeats the address of its link.
        is_open = any(anchor and host_of(url) == host for url, anchor in zip(new.targets, new.anchors, strict=True))
    else:  # A form that comes in addition takes nothing from the visitors of the old ones.
        is_open = found.way == "form" and set(old.form_actions) <= set(new.form_actions) and bool(change.inserted_text)
    page = target.page
    sells_vice = new_vice_words(page.content, old.text) if page else has_vice_word(host) and not has_vice_word(old.text)
    is_alike = page and old.is_on_same_subject(page) and not sells_vice
    return Destination(
        found.way, host, target.is_spam, is_alike, bool(sells_vice), is_open or site_of(host) in known_sites
    )


def _folded_menus(version: Version) -> list[str]:
    """The text of each hidden element that holds several links within the site. A visitor can open those."""
    site = owner_of(version.url)
    lines = version.hidden_text.split("\n")[:200]
    links = zip(version.targets, version.anchors, strict=True)
    is_hidden = search_phrases((anchor for url, anchor in links if anchor and owner_of(url) == site), "\n".join(lines))
    own = list(filter(is_hidden.get, is_hidden))
    return [line for line in lines if sum(anchor in line for anchor in own) >= _MENU_LINKS]


def _hosts_in_menus(hosts: Set[str], version: Version, menus: list[str]) -> set[str]:
    """Those of the hosts that a folded menu links to, with no spam word."""
    if not (hosts and menus):
        return set()
    links = [link for link in zip(version.targets, version.anchors, strict=True) if host_of(link[0]) in hosts]
    is_in_menu = search_phrases((anchor for _, anchor in links if anchor), "\n".join(menus))
    return {host_of(url) for url, anchor in links if is_in_menu.get(anchor) and not has_vice_word(f"{anchor} {url}")}


def _content(version: Version, main_text: str | None) -> str:
    blocks = list(zip(version.text.split("\n"), version.block_kinds, strict=False))
    if main_text is None:
        blocks = [(line, kind) for line, kind in blocks if not kind & (FRAME | SIDEBAR)]
    else:
        main = set(main_text.split("\n"))
        blocks = [(line, kind) for line, kind in blocks if line in main]
    prose = "\n".join(line for line, kind in blocks if not kind & (HEADING | LINKS_ONLY))
    everything = "\n".join(line for line, _ in blocks)
    return prose if len(prose) >= max(MIN_CONTENT_CHARACTERS, len(everything) / 5) else everything


def _script_hosts(url: str, sources: Iterable[str], codes: Iterable[str]) -> Iterator[str]:
    """Where scripts come from, and what their code names."""
    for address in [*sources, *addresses_in(codes)]:
        if whole := normalise(address, url):
            yield host_of(whole)


def _is_redesign(old_classes: set[str], new_classes: set[str]) -> bool:
    """An intruder adds to a page's markup. A new design replaces it."""
    gained = len(new_classes - old_classes)
    return gained >= 3 and len(old_classes - new_classes) > len(old_classes) / 3 if old_classes else gained >= 5
