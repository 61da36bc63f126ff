"""What the judges of a crawled page's change need to know of it."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass

from ..block_kinds import FRAME, HEADING, LINKS_ONLY, SIDEBAR
from ..changes import PageChange, Version
from ..urls import host_of, normalise, site_of

MIN_CONTENT_CHARACTERS = 40

_ADDRESS = re.compile(r"""(?:https?:|(?<=["'`]))//[\w-]+(?:\.[\w-]+)+""", re.I)


@dataclass(frozen=True)
class Difference:
    """Texts have one block a line."""

    old_content: str
    """The page's own text before the change: no template, and no headings or lists of links if there is prose."""
    inserted_text: str
    removed_text: str
    language: str | None
    """Before the change."""
    hidden_link_hosts: list[str]
    script_hosts: list[str]
    """Both of sites that the page, and its host's open links, had nothing to do with before."""
    new_inline_scripts: list[str]
    redesigned: bool

    @property
    def new_characters(self) -> int:
        """What is left of the content, and what came."""
        removed = set(self.removed_text.split("\n"))
        return sum(len(line) for line in self.old_content.split("\n") if line not in removed) + len(self.inserted_text)


def difference_of(
    change: PageChange, old_main_text: str | None, old_classes: str, new_classes: str, linked_sites: Set[str]
) -> Difference:
    hidden = set(map(host_of, change.new_hidden_links))
    scripts = set(_script_hosts(change.url, change.new_scripts, change.new_inline_scripts))
    if hidden or scripts:
        old = change.old
        before = {
            host_of(change.url),
            *map(host_of, old.targets),
            *_script_hosts(change.url, old.scripts, old.inline_scripts),
        }
        known = {site_of(host) for host in before} | linked_sites
        hidden, scripts = ({host for host in hosts if site_of(host) not in known} for hosts in (hidden, scripts))
    return Difference(
        _content(change.old, old_main_text),
        change.inserted_text,
        change.removed_text,
        change.old.language,
        sorted(hidden),
        sorted(scripts),
        change.new_inline_scripts,
        _is_redesign(set(old_classes.split()), set(new_classes.split())),
    )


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
    for address in [*sources, *(found for code in codes for found in _ADDRESS.findall(code))]:
        if whole := normalise(address, url):
            yield host_of(whole)


def _is_redesign(old_classes: set[str], new_classes: set[str]) -> bool:
    """An intruder adds to a page's markup. A new design replaces it."""
    gained = len(new_classes - old_classes)
    return gained >= 3 and len(old_classes - new_classes) > len(old_classes) / 2 if old_classes else gained >= 10
