"""Where a page sends its visitor, other than by a link: refreshes, frames, forms and code."""

import re
from collections.abc import Iterable
from typing import NamedTuple

CODE_START_CHARACTERS = 300
MAX_HANDLERS = 200
_MAX_ADDRESSES = 20

# The HTML standard's "shared declarative refresh steps".
_REFRESH = re.compile(
    r"""\s*+(?=[\d.])(\d*+)[\d.]*+(?=[;,\s])\s*+[;,]?+\s*+(?:url\s*=\s*+)?+(?:"([^"]*)|'([^']*)|(.*))""",
    re.I | re.S | re.A,
)
# It starts with a literal, which makes searching many times faster.
_ADDRESS = re.compile(r"""//(?<=[:"'`]//)((?:[\w-]++\.)++[\w-]++|localhost)[^\s"'`<>\\)]{0,200}""")
# Code assigns an address or passes it on. Those in a page's data and markup come and go with its content.
_USES_ADDRESS = re.compile(
    r"""(?:(?:(?<![\w-])(?<! )[\w$]*(?<!\W)=|\s=|(?:var|let|const) [\w$]+=|(?<!url)\(|\+)\s*["'`]"""
    r"""|(?:<|u003c)(?:script|iframe)[^>]*src=\W*)(?:https?:)?$""",
    re.I,
)
_MAY_USE_ADDRESS = re.compile(r"[=(+]\W*+(?i:https?:)?$")  # Most fail this, which is ten times faster.
_SCRIPT_LINK = re.compile(r"[\0- ]*" + r"[\t\n\r]*".join("javascript:"), re.I)


class Refresh(NamedTuple):
    delay_s: float
    target: str


class Destinations(NamedTuple):
    frames: list[str]
    handlers: list[str]
    form_actions: list[str]


def read_refresh(content: str) -> Refresh | None:
    """Reads the value of a meta refresh or a Refresh header. None if it is invalid or only reloads the page."""
    found = _REFRESH.match(content)
    target = found and (found[2] or found[3] or found[4] or "").strip()
    return Refresh(float(found[1] or 0), target) if found and target else None


def abridged(code: str) -> str:
    """The start of the code, then each address that the rest uses, one a line. Of many addresses, one a host."""
    start = code[:CODE_START_CHARACTERS]
    if len(code) == len(start):
        return code
    code = code.replace("\\/", "/")
    hosts = {
        ("http:" if code.endswith("http:", 0, found.start()) else "https:") + found[0]: found[1]
        for found in _ADDRESS.finditer(code)
        if _MAY_USE_ADDRESS.search(code, max(found.start() - 120, 0), found.start())
        and found[0] not in start
        and _USES_ADDRESS.search(code, max(found.start() - 120, 0), found.start())
    }
    addresses = hosts if len(hosts) <= _MAX_ADDRESSES else {host: address for address, host in hosts.items()}.values()
    return "\n".join([start, *addresses])


def read_destinations(attributes: Iterable[str]) -> Destinations:
    """Sorts the attributes, as `name="value`, that `html_scan.find_tags` picked out. Values are kept once."""
    frames, handlers, actions = [], [], []
    for attribute in attributes:
        name, _, value = attribute.partition('="')
        if name.startswith("on"):
            handlers.append(value)
        elif scheme := _SCRIPT_LINK.match(value):
            handlers.append(value[scheme.end() :])
        elif name in ("src", "data"):
            frames.append(value)
        elif name in ("action", "formaction"):
            actions.append(value)
    codes = _distinct(map(abridged, _distinct(handlers)))
    if len(codes) > MAX_HANDLERS:  # Those that name an address matter most.
        codes = sorted(codes, key=lambda code: not _ADDRESS.search(code))[:MAX_HANDLERS]
    return Destinations(_distinct(frames), codes, _distinct(actions))


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, values))))
