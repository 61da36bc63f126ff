"""Signs of a hijacked page that need no model, and hold in any language. Each has a fixed score, set by judgement."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .difference import MIN_CONTENT_CHARACTERS, Difference

Finding = tuple[float, str]  # a score, and its reason

MAX_NAMED = 3

# What ordinary sites load or link to. Some serve anybody's code, so they lower a score and don't clear it.
_COMMON_SITES = re.compile(
    r"(?:^|\.)(?:(?:google|googleapis|gstatic|googletagmanager|google-analytics|googlesyndication|googleadservices"
    r"|youtube|vimeo|facebook|instagram|twitter|x|linkedin|pinterest|tiktok|reddit|whatsapp|github|apple|microsoft|bing"
    r"|cloudflare|cloudflareinsights|unpkg|jquery|bootstrapcdn|tailwindcss|fontawesome|aspnetcdn|stripe|paypal|hotjar"
    r"|hcaptcha|onetrust|cookiebot|hs-scripts|disqus|wp|shopify|squarespace|parastorage|addtoany|adobedtm|segment)\.com"
    r"|(?:facebook|jsdelivr|doubleclick|typekit|recaptcha)\.net|(?:cookielaw|wordpress|w3|schema|mathjax|d3js)\.org"
    r"|plausible\.io|clarity\.ms|bsky\.app|youtu\.be)$"
)
_OBFUSCATED = re.compile(
    r"(?:eval|Function|document\.write)\s*\(\s*(?:unescape|atob|String\.fromCharCode|function\(p,a,c)"
)

_BROKEN_INTO = r"(?:h[a4]ck[e3]d|h[a4]x+[o0]r?[e3]?d|d[e3]f[a4]c[e3]d|pwn[e3]?d|0wn[e3]?d|own3d)"
# The claim opens its line. In a headline about a break-in, the victim's name does.
_CLAIM = re.compile(
    rf"(?im)^\W{{0,40}}(?:{_BROKEN_INTO} by\b|gr[e3]+tz\b|(?:you|u|(?:this|your) (?:web ?)?(?:site|page|server))"
    rf"(?:.ve| have| has| got| was| were| is)?(?: been)? {_BROKEN_INTO}(?: by\b|[ !.]*$|!))"
)
_MENTION = re.compile(rf"(?i)\b(?:{_BROKEN_INTO}|owned by|was here|your security)\b")

_ROW = {key: row for row, keys in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm")) for key in keys}
_ALONG_A_ROW = re.compile("asdf|sdfg|dfgh|fghj|ghjk|hjkl|lkjh|kjhg|jhgf|hgfd|gfds|fdsa|qwerty.|zxcv|xcvb|cvbn|vbnm")
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{5}")
_LETTERS = re.compile(r"[^\W\d_]+")
_DRAWN_OUT = re.compile(r"(.{1,3})\1{5}")


def page_signs(change: Difference) -> Iterator[Finding]:
    old, new = len(change.old_content), change.new_characters
    if old >= MIN_CONTENT_CHARACTERS and new < 0.1 * old:
        yield 0.95, "blanks the page"
    elif old >= 10 * MIN_CONTENT_CHARACTERS and new < 0.25 * old:
        is_rewrite = change.redesigned or len(change.inserted_text) > 5 * MIN_CONTENT_CHARACTERS
        yield 0.3 if is_rewrite else 0.7, "removes most of the text"

    takes_over = new < min(600, old / 2)
    claim = _CLAIM.search(change.inserted_text) or (takes_over and _MENTION.search(change.inserted_text))
    if claim and not _CLAIM.search(change.old_content):
        words = change.inserted_text[claim.start() : claim.start() + 60].strip().partition("\n")[0]
        yield 0.98, f"claims a break-in ({words})"

    for phrase, hosts, score in (
        ("adds hidden links to", change.hidden_link_hosts, 0.9),
        ("adds a script from", change.script_hosts, 0.8),
    ):
        if strange := [host for host in hosts if not _COMMON_SITES.search(host)]:
            yield 0.4 if change.redesigned else score, f"{phrase} {', '.join(strange[:MAX_NAMED])}, new to this page"
        elif hosts:
            yield 0.2, f"{phrase} {', '.join(hosts[:MAX_NAMED])}"
    if any(map(_OBFUSCATED.search, change.new_inline_scripts)):
        yield 0.8, "adds a script that hides what it does"


def is_nonsense(passage: str) -> bool:
    """Keys mashed or held down, or one word over and over."""
    text = passage[:2000].lower()
    tokens = text.split()
    if len(tokens) >= 8 and len(set(tokens)) <= 2 and _LETTERS.search(text):
        return True
    mashed = sum(len(word) for word in _LETTERS.findall(text) if _DRAWN_OUT.search(word) or _is_mashed(word))
    return mashed >= 8 and mashed > 0.4 * len(text)


def _is_mashed(word: str) -> bool:
    """Fingers that rest on the keys run along a row, or stay in one and hit no vowel."""
    if not word.isascii():
        return False
    if _ALONG_A_ROW.search(word):
        return True
    return bool(_CONSONANTS.search(word)) and sum(_ROW[a] == _ROW[b] for a, b in pairwise(word)) >= 0.6 * len(word)
