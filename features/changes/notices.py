"""Detects, in any language, that a short notice may have replaced a page, by comparison with its last copy."""

import re
from enum import Enum, auto

import pyarrow as pa

from ..documents.block_kinds import FRAME, HEADING, LINKS_ONLY, SIDEBAR
from ..documents.quality import SCRIPT_SHELL
from ..documents.scripting import MOUNT_IDS
from ..edits.word_lists import CRUDE, WordLists
from .defacement import CLAIM, SIGNATURE, is_nonsense, new_vice_words
from .exits import on_other_sites
from .versions import Version, main_content_of

_MAX_NOTICE_CHARACTERS = 1500
_MAX_CONSENT_CHARACTERS = 6000
_FEW_LINES_CHARACTERS = 250
_FEW_WORDS_CHARACTERS = 60
_KEPT_SHARE = 0.25
_VARYING = re.compile(r"\S*/\S*|\b(?=\w*\d)\w{5,}|\d+(?:[:.,-]\d+)+|\W+")
_DIGITS = re.compile(r"\d+")


class Replacement(Enum):
    """What has taken the place of a page's content."""

    VANDALISM = auto()
    """Nothing, or what no owner would write."""
    BARE_TEXT = auto()
    """A few lines, without the page's links or inside the site's template."""
    OTHER_TEXT = auto()


def is_short_enough(content: str) -> bool:
    """Whether a text may be a notice. Consent pages are long, and have the same word in most languages."""
    return len(content) <= _MAX_NOTICE_CHARACTERS or (
        len(content) <= _MAX_CONSENT_CHARACTERS and "cookie" in content.lower()
    )


def replacement_of(old: Version, new: Version, lists: WordLists) -> Replacement | None:
    """None if the page kept much of its content."""
    known = set(old.text.split("\n"))
    written = "\n".join(line for line in new.text.split("\n") if line not in known)
    is_in_template = _is_notice_in_template(old, new, written)
    if not is_in_template and (_kept_content(old, new) or old.is_same_page(new, trust_title=False)):
        return None
    if _is_vandalism(old, new, f"{new.title}\n{written}", lists) or (not written and _may_be_blanked(old, new)):
        # With no text left, a new script or frame is more likely to show a notice than to blank the page.
        is_scripted = not written and new.title not in ("", old.title)
        return Replacement.BARE_TEXT if is_scripted and not SIGNATURE.search(new.title) else Replacement.VANDALISM
    asks_consent = "cookie" in written.lower() and "cookie" not in old.content.lower()
    size = len(new.text)
    has_shrunk = size <= len(old.text) / 2 or size <= min(_FEW_LINES_CHARACTERS, 0.8 * len(old.text)) or asks_consent
    is_cut_off = has_lost_links(old, new) if old.targets else new.title != old.title
    is_bare = is_short_enough(new.text) and has_shrunk and is_cut_off
    return Replacement.BARE_TEXT if is_bare or is_in_template else Replacement.OTHER_TEXT


def has_lost_links(old: Version, new: Version) -> bool:
    """A notice may keep a link or two, such as that of the logo."""
    kept = len(set(old.targets) & set(new.targets))
    return kept < len(old.targets) and (
        kept <= _KEPT_SHARE * len(old.targets) or (kept == 1 and new.title != old.title)
    )


def notice_key(title: str, content: str) -> str:
    """The same for two copies of one notice, though each may show its own address, time, id or place in a queue."""
    text = f"{content[:_MAX_NOTICE_CHARACTERS]}\n{content[_MAX_NOTICE_CHARACTERS:][-200:]}"
    return _VARYING.sub("", title) + _DIGITS.sub("", _VARYING.sub("", text))


def _may_be_blanked(old: Version, new: Version) -> bool:
    """A page that was emptied keeps its scripts, and so looks like a shell. An app's own mount shows a real one."""
    if new.quality != SCRIPT_SHELL:
        return new.quality in ("ok", "empty")
    has_mount = not {f"id_{name}" for name in MOUNT_IDS}.isdisjoint(new.class_names.split())
    has_new_script = not {*new.scripts, *new.inline_scripts} <= {*old.scripts, *old.inline_scripts}
    return not (new.text or has_mount or has_new_script or old.quality == SCRIPT_SHELL)


def _kept_content(old: Version, new: Version) -> bool:
    """Links do not count, since a menu that is not marked as one stays around a notice."""
    kept = set(old.content.split("\n")) & set(new.content.split("\n"))
    blocks = zip(old.text.split("\n"), old.block_kinds, strict=False)
    has_prose = any(not kind & LINKS_ONLY for line, kind in blocks if line in kept)
    return has_prose and sum(map(len, kept)) > _KEPT_SHARE * len(old.content)


def _is_notice_in_template(old: Version, new: Version, written: str) -> bool:
    """The site's menus stay, and a few lines stand in place of the page's text and of its heading."""
    if not 0 < len(written) <= _FEW_LINES_CHARACTERS or not any(kind & (FRAME | SIDEBAR) for kind in new.block_kinds):
        return False
    main, now = main_content_of(old.text, old.block_kinds), set(new.text.split("\n"))
    lines = main.split("\n")
    heading = next(filter(set(lines).__contains__, _headings(old)), None)
    lost = sum(len(line) + 1 for line in lines if line not in now)
    is_emptied = lost >= max(_FEW_LINES_CHARACTERS, 4 * len(written), (1 - _KEPT_SHARE) * len(main))
    return is_emptied and heading not in _headings(new)


def _headings(version: Version) -> list[str]:
    return [line for line, kind in zip(version.text.split("\n"), version.block_kinds, strict=False) if kind & HEADING]


def _is_vandalism(old: Version, new: Version, written: str, lists: WordLists) -> bool:
    if any(pattern.search(written) and not pattern.search(old.text) for pattern in (CLAIM, SIGNATURE)):
        return True
    if new.quality not in ("ok", "empty", "redirect", "script_shell"):
        return False
    if on_other_sites([new.redirects_to or "", *new.frames], [old.redirects_to or "", *old.frames], new.url):
        return bool(new.redirects_to) or len(new.text) <= _FEW_WORDS_CHARACTERS
    if new_vice_words(written, old.text) or any(map(is_nonsense, written.split("\n")[:20])):
        return True
    # The lists are English, and a harmless word of another language may be on one.
    words = pa.array(re.findall(r"[^\W\d_]+", written[:_MAX_NOTICE_CHARACTERS].lower()), pa.string())
    member = lists.membership(words)
    return bool(member[:, CRUDE].any() and member.any(axis=1).mean() > 0.3)
