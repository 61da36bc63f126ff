"""Compares two copies of a page."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from ..documents.block_kinds import FRAME, HEADING, LINKS_ONLY, SIDEBAR
from ..text.unordered_diff import unmatched
from .defacement import has_vice_word, new_vice_words
from .exits import Exit, new_exits
from .limits import MAX_READ_CHARACTERS, without_common_ends
from .versions import Version
from .volatile import PRICE, masked_address, masked_code, masked_text, without_numbers

_MAX_VALUE_CHARACTERS = 60
_TEASER_BLOCKS = 2
OBFUSCATED = re.compile(
    r"(?:eval|Function|document\.write|location(?:\.href|\.replace|\.assign)?\s*=?|open)\s*\(?\s*"
    r"(?:(?:unescape|atob|String\.fromCharCode)\s*\(|function\(p,a,c)"
)


@dataclass(frozen=True)
class PageChange:
    url: str
    old: Version
    new: Version
    inserted_text: str = ""
    """The blocks that it gained, one a line, without clocks, counters and rotating boilerplate."""
    removed_text: str = ""
    new_hidden_links: list[str] = field(default_factory=list)
    new_scripts: list[str] = field(default_factory=list)
    """Addresses as written."""
    new_inline_scripts: list[str] = field(default_factory=list)
    """The start of each."""
    new_exits: list[Exit] = field(default_factory=list)


class Repetition(NamedTuple):
    """For each block of a copy, where else on its host it appears."""

    shared: Sequence[bool]
    """On several pages, the night before."""
    site_wide: Sequence[bool]
    """The last copy's block was on most pages, and has left them. Tonight's block is on most pages."""


class _Block(NamedTuple):
    text: str
    kind: int
    position: int
    at_edge: bool
    is_shared: bool = False
    is_site_wide: bool = False


def compare(
    old: Version, new: Version, old_repetition: Repetition, new_repetition: Repetition, spam_hosts: Set[str]
) -> PageChange | None:
    """None if nothing changed that a reader would call a change."""
    old_lines, new_lines = _lines(old), _lines(new)
    removed, inserted = _without_volatile(
        _own_blocks(old, old_lines, new_lines, old_repetition), _own_blocks(new, new_lines, old_lines, new_repetition)
    )
    is_enormous = sum(len(block.text) for block in removed + inserted) > MAX_READ_CHARACTERS
    lost, gained = (removed, inserted) if is_enormous else _without_rotation(removed, inserted)
    hidden_handlers = _gained(old.handlers, list(filter(OBFUSCATED.search, new.handlers)), masked_code)
    found = PageChange(
        new.url,
        old,
        new,
        "\n".join([*(block.text for block in gained), *_hidden_advertising(old, new)]),
        "\n".join(block.text for block in lost),
        _gained(_hidden_links(old), _hidden_links(new), masked_address),
        _gained(old.scripts, new.scripts, masked_address),
        _gained(old.inline_scripts, new.inline_scripts, masked_code) + hidden_handlers,
        new_exits(old, new, "\n".join(block.text for block in inserted), spam_hosts),
    )
    return None if found == PageChange(new.url, old, new) else found


def _without_volatile(removed: list[_Block], inserted: list[_Block]) -> tuple[list[_Block], list[_Block]]:
    """Drops the pairs of blocks that differ only in a clock, a counter or a token, unless too much text differs."""
    if not (removed and inserted):
        return removed, inserted
    old, new = [block.text for block in removed], [block.text for block in inserted]
    if sum(map(len, old + new)) > MAX_READ_CHARACTERS:  # It may be one enormous block with a clock in it.
        i, j = (texts.index(max(texts, key=len)) for texts in (old, new))
        old[i], new[j] = without_common_ends(old[i], new[j])
        if sum(map(len, old + new)) > MAX_READ_CHARACTERS:
            return removed, inserted
    old, new = list(map(_masked, removed, old)), list(map(_masked, inserted, new))
    return list(compress(removed, unmatched(old, new))), list(compress(inserted, unmatched(new, old)))


def _without_rotation(removed: list[_Block], inserted: list[_Block]) -> tuple[list[_Block], list[_Block]]:
    """Drops rotating boilerplate: blocks that are replaced by boilerplate of the same type."""
    left, came = _boilerplate_types(removed, inserted), _boilerplate_types(inserted, removed)
    # Links that the site repeated may give way to any links, since tonight's were not there to be shared.
    spare_links = left.count("links") - came.count("links")
    own_links_left = any(block.kind & LINKS_ONLY and not name for block, name in zip(removed, left, strict=True))
    unplaced = [number for number, block in enumerate(inserted) if block.kind & LINKS_ONLY and not came[number]]
    if len(unplaced) <= spare_links and not own_links_left:
        for number in unplaced:
            came[number] = "links"
    rotating = set(left) & set(came) - {None}
    # A sidebar may also just shrink, or show again what it showed on other pages.
    if all(block.is_shared for block, name in zip(inserted, came, strict=True) if name == "sidebar"):
        rotating.add("sidebar")
    return (
        [block for block, name in zip(removed, left, strict=True) if name not in rotating],
        [block for block, name in zip(inserted, came, strict=True) if name not in rotating],
    )


def _boilerplate_types(blocks: list[_Block], others: list[_Block]) -> list[str | None]:
    """The type of boilerplate that each differing block is, or None for the page's own content."""
    reworded = {without_numbers(block.text) for block in others if block.kind & LINKS_ONLY}
    swapped = [block for block in blocks if block.kind & LINKS_ONLY and without_numbers(block.text) not in reworded]
    in_teasers = {block.position + step for block in swapped for step in range(-_TEASER_BLOCKS, _TEASER_BLOCKS + 1)}

    openings = set(map(_opening, others)) - {None}

    def type_of(block: _Block) -> str | None:
        is_aside = block.kind & (SIDEBAR | FRAME)
        is_value = _is_value(block) or (block.kind & SIDEBAR and _opening(block) in openings)
        if is_value and not (is_aside and (block.is_site_wide or block.position in in_teasers)):
            return None
        if block.kind & SIDEBAR:
            return "sidebar"
        if block.kind & LINKS_ONLY:
            return "links" if block.is_shared or block.kind & FRAME else None
        if block.kind & FRAME and block.is_site_wide and PRICE.search(block.text):
            return "ticker"
        return "shared text" if block.is_shared else None

    return list(map(type_of, blocks))


def _is_value(block: _Block) -> bool:
    """A price, or a few words that are no sentence, such as "In stock". Other pages may have the same value."""
    if PRICE.search(block.text):
        return True
    is_sentence = block.text.count(" ") >= 2 and block.text.rstrip("\"'”»").endswith((".", "?", "!", "…"))
    is_brief = len(block.text.encode()) <= _MAX_VALUE_CHARACTERS
    return is_brief and not is_sentence and not block.kind & (LINKS_ONLY | HEADING)


def _opening(block: _Block) -> str | None:
    """The first words of a brief sentence that may end in a value, as "This item is sold out." does."""
    is_brief = len(block.text.encode()) <= _MAX_VALUE_CHARACTERS and not block.kind & (LINKS_ONLY | HEADING)
    return " ".join(block.text.split()[:3]) if is_brief and ":" not in block.text else None


def _lines(version: Version) -> list[str]:
    """The title, if there is one, and the text of each block."""
    return [version.title] * bool(version.title) + (version.text.split("\n") if version.text else [])


def _own_blocks(version: Version, lines: list[str], other_lines: list[str], repetition: Repetition) -> list[_Block]:
    """The blocks that the other copy lacks. A block that moved is not one of them."""
    kinds, (shared, site_wide) = version.block_kinds, repetition
    numbered = enumerate(lines, -1 if version.title else 0)
    return [
        _Block(text, kinds[at], at, at == 0 or at >= len(kinds) - 2, shared[at], site_wide[at])
        if at >= 0
        else _Block(text, 0, at, False)
        for at, text in compress(numbered, unmatched(lines, other_lines))
    ]


def _masked(block: _Block, text: str) -> str:
    return masked_text(text, bool(block.kind & (FRAME | SIDEBAR)), block.at_edge)


def _hidden_advertising(old: Version, new: Version) -> list[str]:
    """Hidden text comes and goes with menus and dialogs. It counts only if it sells what spam sells."""
    if new.hidden_text == old.hidden_text or not new_vice_words(new.hidden_text, f"{old.text} {old.hidden_text}"):
        return []
    return list(filter(has_vice_word, new.hidden_text.split("\n")))


def _hidden_links(version: Version) -> list[str]:
    return [target for target, hidden in zip(version.targets, version.hidden, strict=True) if hidden]


def _gained(old: Sequence[str], new: Sequence[str], mask: Callable[[str], str]) -> list[str]:
    """The new items, except those that replace an old item which is equal once both are masked."""
    before, now = set(old), set(new)
    added = [item for item in dict.fromkeys(new) if item not in before]
    return list(compress(added, unmatched(map(mask, added), map(mask, before - now))))
