"""Whether a page changed between two copies, and how."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .block_kinds import FRAME, LINKS_ONLY, SIDEBAR
from .volatile import steady_address, steady_code, steady_text


@dataclass(frozen=True)
class Version:
    title: str
    text: str
    block_kinds: bytes
    language: str | None
    quality: str
    scripts: list[str]
    inline_scripts: list[str]
    targets: list[str]
    """Where its links lead."""
    hidden: list[bool]
    """For each target."""


@dataclass(frozen=True)
class PageChange:
    url: str
    old: Version
    new: Version
    inserted_text: str
    """The blocks that it gained, one a line, less clocks, counters and what merely rotates."""
    removed_text: str
    new_hidden_links: list[str]
    new_scripts: list[str]
    """Addresses as written."""
    new_inline_scripts: list[str]
    """The start of each."""


class _Block(NamedTuple):
    text: str
    kind: int
    position: int
    at_edge: bool


IsShared = Callable[[int], bool]
"""Whether the block at a position stood on several pages of the host the night before."""


def compare(
    url: str, old: Version, new: Version, old_is_shared: IsShared, new_is_shared: IsShared
) -> PageChange | None:
    removed, inserted = _differences(_blocks(old), _blocks(new), lambda block: block.text)
    removed, inserted = _differences(removed, inserted, _steady)
    # Furniture that leaves while furniture of the same sort arrives has rotated. Links that the site repeated
    # may give way to any links, since tonight's were not there to be shared.
    left = [_furniture(block, old_is_shared) for block in removed]
    came = [_furniture(block, new_is_shared) for block in inserted]
    spare_links = left.count("links") - came.count("links")
    own_links_left = any(block.kind & LINKS_ONLY and not sort for block, sort in zip(removed, left, strict=True))
    unplaced = [number for number, block in enumerate(inserted) if block.kind & LINKS_ONLY and not came[number]]
    if len(unplaced) <= spare_links and not own_links_left:
        for number in unplaced:
            came[number] = "links"
    rotating = set(left) & set(came) - {None}
    # A sidebar may also just shrink, or show again what it showed on other pages.
    brought_back = [
        sort == "sidebar" and new_is_shared(block.position) for block, sort in zip(inserted, came, strict=True)
    ]
    if sum(brought_back) == came.count("sidebar"):
        rotating.add("sidebar")
    found = PageChange(
        url,
        old,
        new,
        "\n".join(block.text for block, sort in zip(inserted, came, strict=True) if sort not in rotating),
        "\n".join(block.text for block, sort in zip(removed, left, strict=True) if sort not in rotating),
        _gained(_hidden_links(old), _hidden_links(new), steady_address),
        _gained(old.scripts, new.scripts, steady_address),
        _gained(old.inline_scripts, new.inline_scripts, steady_code),
    )
    is_change = found.inserted_text or found.removed_text or found.new_hidden_links
    return found if is_change or found.new_scripts or found.new_inline_scripts else None


def _blocks(version: Version) -> list[_Block]:
    lines = version.text.split("\n") if version.text else []
    at_edge = (position == 0 or position >= len(lines) - 2 for position in range(len(lines)))
    blocks = list(map(_Block, lines, version.block_kinds, range(len(lines)), at_edge))
    return [_Block(version.title, 0, -1, False), *blocks] if version.title else blocks


def _steady(block: _Block) -> str:
    return steady_text(block.text, bool(block.kind & (FRAME | SIDEBAR)), block.at_edge)


def _differences(
    old: list[_Block], new: list[_Block], key: Callable[[_Block], str]
) -> tuple[list[_Block], list[_Block]]:
    """What only the one has, and what only the other has. A block that moved is neither."""
    old_keys, new_keys = list(map(key, old)), list(map(key, new))

    def unmatched(blocks: list[_Block], keys: list[str], others: Counter[str]) -> list[_Block]:
        found = []
        for block, name in zip(blocks, keys, strict=True):
            others[name] -= 1
            if others[name] < 0:
                found.append(block)
        return found

    return unmatched(old, old_keys, Counter(new_keys)), unmatched(new, new_keys, Counter(old_keys))


def _furniture(block: _Block, is_shared: IsShared) -> str | None:
    if block.kind & SIDEBAR:
        return "sidebar"
    shared = block.position >= 0 and is_shared(block.position)
    if block.kind & LINKS_ONLY:
        return "links" if shared or block.kind & FRAME else None
    return "shared text" if shared else None


def _hidden_links(version: Version) -> list[str]:
    return [target for target, hidden in zip(version.targets, version.hidden, strict=True) if hidden]


def _gained(old: Sequence[str], new: Sequence[str], steady: Callable[[str], str]) -> list[str]:
    """What is new, beyond taking the place of something that differed from it only in a token."""
    before, now = set(old), set(new)
    replaced = Counter(steady(item) for item in before - now)
    gained = []
    for item in dict.fromkeys(new):
        if item not in before:
            replaced[key := steady(item)] -= 1
            if replaced[key] < 0:
                gained.append(item)
    return gained
