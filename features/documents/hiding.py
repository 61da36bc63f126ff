"""Which elements a visitor cannot see, as far as the page's own markup shows. External style sheets are not read."""

import re
from enum import IntEnum
from functools import lru_cache

_HIDES = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_CLOAKS = re.compile(
    r"""(?:^|[;\s])(?: font-size\s*:\s*(?:0[a-z%]*|1p[xt])\s*(?:[;!]|$)
      | (?:left|top|text-indent|margin-left|margin-top)\s*:\s*-(?:[5-9]\d\d|\d{4,}) )""",
    re.I | re.X,
)
_MAY_HIDE = re.compile(r"none|hidden|size\s*:\s*(?:0|1p)|-\d\d\d")  # Faster than the patterns that it guards.
_COLLAPSED = re.compile(r"(?:^|[;\s])(?:max-)?(?:height|width)\s*:\s*[01](?:px)?\s*(?:[;!]|$)", re.I)
_CLIPS = re.compile(r"overflow\s*:\s*hidden", re.I)
_COLOUR = re.compile(r"(?:^|[;\s])color\s*:\s*([#\w]+)\s*(?:[;!]|$)", re.I)
_BACKGROUND = re.compile(r"background(?:-color)?\s*:\s*([^;!]+)", re.I)
_SIMPLE_SELECTOR = re.compile(r"[a-z]*([.#][\w-]+)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.S)
_NAMED_COLOURS = {"white": "ffffff", "black": "000000"}
MAX_SHEET_CHARACTERS = 20_000


class Hiding(IntEnum):
    NONE = 0
    PLAIN = 1
    """As menus, tabs and dialogs are."""
    CLOAKED = 2
    """Laid out where, or so that, nobody can read it."""


@lru_cache(maxsize=4096)
def read_style(style: str) -> tuple[Hiding, str | None, str | None]:
    """Whether the declarations hide an element, and the colours of its text and background where they set them."""
    hides = Hiding.CLOAKED if _CLOAKS.search(style) else Hiding.NONE
    if not hides and (_HIDES.search(style) or (_COLLAPSED.search(style) and _CLIPS.search(style))):
        hides = Hiding.PLAIN
    text, background = _COLOUR.search(style), _BACKGROUND.search(style)
    return hides, colour(text[1]) if text else None, colour(background[1]) if background else None


@lru_cache(maxsize=1024)
def colour(value: str) -> str:
    value = value.strip().lower().lstrip("#")
    return "".join(digit * 2 for digit in value) if len(value) == 3 else _NAMED_COLOURS.get(value, value)


@lru_cache(maxsize=256)
def hiding_selectors(sheet: bytes) -> frozenset[tuple[str, Hiding]]:
    """The `.class` and `#id` names that a style sheet hides and never shows again.

    A long sheet is a framework's, whose cascade cannot be worked out from single rules.
    """
    if len(sheet) > MAX_SHEET_CHARACTERS:
        return frozenset()
    hidden: dict[str, Hiding] = {}
    shown: set[str] = set()
    depth = 0
    for rule in _COMMENT.sub("", sheet.decode()).split("}"):
        *heads, declarations = rule.split("{")
        depth += len(heads) - 1
        if not heads:
            continue
        if not (how := _MAY_HIDE.search(declarations.lower()) and read_style(declarations)[0]):
            if "display" in declarations or "visibility" in declarations:
                shown.update(_SIMPLE_SELECTOR.findall(heads[-1]))
        elif depth == 0:
            matches = (_SIMPLE_SELECTOR.fullmatch(selector.strip()) for selector in heads[-1].split(","))
            hidden.update((match[1], how) for match in matches if match)
    return frozenset((name, how) for name, how in hidden.items() if name not in shown)
