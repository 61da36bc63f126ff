"""Masks what differs from one visit to the next without anyone having changed the page."""

import re

_NUMBER = r"\d[\d.,:/+'\u00a0\u202f-]*"
_CALENDAR = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|[ap]\.?m\.?|utc|gmt"
)
_COUNTED = (
    r"(?:page ?)?views?|visitors?|visits?|hits?|reads?|readers?|likes?|shares?|comments?|followers?|subscribers?"
    r"|downloads?|votes?|(?:users?|guests?|people|members?) online|online|queries"
)
_TOKEN = (
    r"(?<![\w-])(?=[a-z_-]*\d)(?:(?=[\d_-]*[a-z])(?:[0-9a-f]{8,}|[0-9a-f-]{16,}|\w{16,}|[\w-]{32,})|\d{10,})(?![\w-])"
)
_ANYWHERE = re.compile(
    rf"{_TOKEN}|(?:\d{{4}}-\d\d-\d\d[T ])?\b\d\d?:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\b(?:\d+|an?) ?(?:second|sec|minute|min|hour|hr|day|week|month|[smhdw])s? ago|\bjust now",
    re.I,
)
_STATUS_LINE = re.compile(
    r"(?:^\W*|[.|·•—(-]\s*|\b(?:page|site|document|report|data|last) (?:was |last )?)"
    r"(?:generated|rendered|served|cached|retrieved|printed|loaded|updated?|modified|checked|refreshed|built|as of)\b"
    r"|\btoday(?: is|.s date|:)|\b(?:(?:current|server|local|system) (?:time|date)|the time (?:is|now)|it is now)\b"
    r"|\b(?:time now|copyright|(?:hit|visitor|page) counter|request id)\b|©|^(?:counter|it is|it.s)\b"
    r"|^(?:time|date|now|clock|token|session|nonce)\b[^:]{0,6}:"
    rf"|\d[km]?\+? (?:{_COUNTED})\W*(?:$|[|·•,(]|so far|since|this|total|now)"
    rf"|\b(?:{_COUNTED})(?: count| number| no\.?)?\W{{0,3}}\d"
    r"|\b(?:viewed|visited|accessed|read|seen|downloaded) [\d,.]+ times",
    re.I,
)
_FIGURES = re.compile(rf"{_NUMBER}(?:st|nd|rd|th|[km]\b)?|\b(?:{_CALENDAR})(?!\w)", re.I)
_CLOCK, _YEAR = re.compile(r"\d:\d\d"), re.compile(r"\b20[2-9]\d\b")
_RUNS = re.compile(r"#(?:[\s,.]*#)*")
_PLURAL = re.compile(r"(# \w+?)s\b")
_MAX_STATUS_CHARACTERS = 120
_SCRIPT_TEXT = re.compile(r""""[^"]*(?:"|$)|'[^']*(?:'|$)""")
_HOST = re.compile(r"//([\w.-]+)")


def steady_text(block: str, in_frame: bool, at_edge: bool) -> str:
    """Figures count in running text, where they are facts. In a menu, a footer or a status line they do not."""
    if not any(map(str.isdigit, block)) and " ago" not in block and "now" not in block:
        return block
    masked = _ANYWHERE.sub("#", block)
    if not in_frame and len(block) > _MAX_STATUS_CHARACTERS:
        return masked
    figureless = _PLURAL.sub(r"\1", _RUNS.sub("#", _FIGURES.sub("#", masked)))
    is_bare_moment = not any(map(str.isalpha, figureless)) and (
        _CLOCK.search(block) or (at_edge and _YEAR.search(block))
    )
    return figureless if in_frame or is_bare_moment or _STATUS_LINE.search(block) else masked


def steady_address(url: str) -> str:
    """Of a script or a hidden link, without what busts a cache."""
    before, slashes, after = url.partition("//")
    host, slash, path = after.partition("/") if slashes and before in ("", "http:", "https:") else ("", "", url)
    return host + slash + re.sub(r"(?<![^\W_])[^\W_]*\d\w*", "#", path.partition("?")[0])


def steady_code(code: str) -> str:
    """Of an inline script: the start of its outline, and the hosts that it names."""
    outline = re.sub(r"\d+|true|false|null|\s+", "", _SCRIPT_TEXT.sub("", code))
    return " ".join([outline[:40], *sorted(set(_HOST.findall(code)))])
