"""Signs in a page's markup that scripts build its content."""

import re
from enum import IntFlag

from selectolax.lexbor import LexborHTMLParser

MOUNT_IDS = ("root", "app", "__next", "__nuxt", "___gatsby", "svelte", "swagger-ui", "q-app", "react-root", "app-root")
"""Where the common frameworks put an app."""

_MAX_THIN_CHARACTERS = 300
_MAX_SHELL_CHARACTERS = 120
_MAX_WAITING_CHARACTERS = 30
_MOUNTS = ", ".join(
    [
        *(f"#{name}" for name in MOUNT_IDS),
        "[id$=app i]:not([id$=whatsapp i]), .app, app-root, redoc, [spec-url]",
        "[ng-app], [ng-view], [ui-view], [data-reactroot]",
    ]
)
_CONTAINERS = ":blank:is(div[id], section[id], ul[id], p[id], table[id], tbody, nav, main, article)"
_TEMPLATES = "[v-cloak], [v-for], [v-repeat], [ng-repeat], [ng-cloak], [data-ng-repeat], [x-for], [data-bind]"
_APP_SCRIPTS = "body script, script[type=module]"
_WAITING = re.compile(r"(?i)\W*(?:loading|please wait)\b|.*(?:…|\.\.\.)$")
_PLACEHOLDER = re.compile(r"\{\{[^{}]+\}\}")
WRITES_MARKUP = re.compile(
    r"(?:inner|outer)HTML|innerText|textContent|insertAdjacent|document\.write|createTextNode|attachShadow"
    r"|\.(?:append|appendChild|prepend|replaceChildren|replaceWith|after|html|text|load|mount|render)\(|\bimport\b"
)
_LOADS_CODE = re.compile(r"\b(?:eval|Function|createElement)\(")


class ScriptHint(IntFlag):
    """A higher value makes it likelier that rendering adds something. Zero: the page has no script that could."""

    SCRIPTS = 1
    THIN = 2
    """It has little text of its own."""
    TARGET = 4
    """It has an empty element or a template for scripts to fill."""


def script_hint(tree: LexborHTMLParser, scripts: list[str], inline_scripts: list[str], content: list[str]) -> int:
    """`content` is the text outside menus and lists of links."""
    if not (scripts or inline_scripts):
        return 0
    is_thin = sum(map(len, content)) <= _MAX_THIN_CHARACTERS
    codes = (script.text() for script in (() if scripts else tree.css("script")))
    if not (scripts or any(WRITES_MARKUP.search(code) or (is_thin and _LOADS_CODE.search(code)) for code in codes)):
        return 0
    has_target = (
        any(_is_waiting(block) for block in content if len(block) <= _MAX_WAITING_CHARACTERS)
        or tree.css_first(_CONTAINERS) is not None
        or (is_thin and (not content or tree.css_first(_TEMPLATES) is not None))
    )
    return int(ScriptHint.SCRIPTS + ScriptHint.THIN * is_thin + ScriptHint.TARGET * has_target)


def is_unstarted_app(tree: LexborHTMLParser, hint: int, content: list[str], text: str) -> bool:
    """Whether the page shows next to nothing, and has the place where an app will appear."""
    if not hint & ScriptHint.THIN or (tree.root and "data-rendered" in tree.root.attributes):
        return False
    if not text:
        return tree.css_first(f"{_CONTAINERS}, {_MOUNTS}, {_APP_SCRIPTS}") is not None
    if _PLACEHOLDER.search(text) and tree.css_first(_TEMPLATES) is not None:
        return True
    if sum(map(len, content)) > _MAX_SHELL_CHARACTERS:
        return False
    mounts = (mount.text(strip=True) for mount in tree.css(_MOUNTS))
    return any(not inside or (len(inside) <= _MAX_WAITING_CHARACTERS and _is_waiting(inside)) for inside in mounts)


def _is_waiting(text: str) -> bool:
    return bool(_WAITING.match(text))
