"""Which elements a visitor cannot see, as far as the page's own markup tells. External style sheets are not read."""

import re
from functools import lru_cache

_HIDES = re.compile(
    r"""(?:^|[;\s])(?: display\s*:\s*none
      | visibility\s*:\s*hidden
      | font-size\s*:\s*(?:0[a-z%]*|1p[xt])\s*(?:[;!]|$)
      | (?:left|top|text-indent|margin-left|margin-top)\s*:\s*-(?:[5-9]\d\d|\d{4,}) )""",
    re.I | re.X,
)
_COLLAPSED = re.compile(r"(?:^|[;\s])(?:max-)?(?:height|width)\s*:\s*[01](?:px)?\s*(?:[;!]|$)", re.I)
_CLIPS = re.compile(r"overflow\s*:\s*hidden", re.I)
_COLOUR = re.compile(r"(?:^|[;\s])color\s*:\s*([#\w]+)\s*(?:[;!]|$)", re.I)
_BACKGROUND = re.compile(r"background(?:-color)?\s*:\s*([^;!]+)", re.I)
_SIMPLE_SELECTOR = re.compile(r"[a-z]*([.#][\w-]+)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.S)
_NAMED_COLOURS = {"white": "ffffff", "black": "000000"}
MAX_SHEET_CHARACTERS = 20_000


@lru_cache(maxsize=4096)
def read_style(style: str) -> tuple[bool, str | None, str | None]:
    """Whether the declarations hide an element, and the colours of its text and background where they set them."""
    hides = bool(_HIDES.search(style) or (_COLLAPSED.search(style) and _CLIPS.search(style)))
    text, background = _COLOUR.search(style), _BACKGROUND.search(style)
    return hides, colour(text[1]) if text else None, colour(background[1]) if background else None


def colour(value: str) -> str:
    value = value.strip().lower().lstrip("#")
    return "".join(digit * 2 for digit in value) if len(value) == 3 else _NAMED_COLOURS.get(value, value)


@lru_cache(maxsize=256)
def hiding_selectors(sheet: str) -> frozenset[str]:
    """The `.class` and `#id` names that a style sheet hides and never shows again.

    A long sheet is a framework's, whose cascade cannot be judged from single rules.
    """
    if len(sheet) > MAX_SHEET_CHARACTERS:
        return frozenset()
    hidden: set[str] = set()
    shown: set[str] = set()
    depth = 0
    for rule in _COMMENT.sub("", sheet).split("}"):
        *heads, declarations = rule.split("{")
        depth += len(heads) - 1
        if not heads:
            continue
        if not read_style(declarations)[0]:
            if "display" in declarations or "visibility" in declarations:
                shown.update(_SIMPLE_SELECTOR.findall(heads[-1]))
        elif depth == 0:
            matches = (_SIMPLE_SELECTOR.fullmatch(selector.strip()) for selector in heads[-1].split(","))
            hidden.update(match[1] for match in matches if match)
    return frozenset(hidden - shown)
