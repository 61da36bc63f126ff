"""Finds what intruders and vandals write: claims of a break-in, spam words and nonsense."""

import re
from functools import lru_cache
from itertools import pairwise

from ..hosts.spam_words import TRADES

_BROKEN_INTO = r"(?:h[a4]ck[e3]d|h[a4]x+[o0]r?[e3]?d|d[e3]f[a4]c[e3]d|pwn[e3]?d|0wn[e3]?d|own3d)"
# The claim opens its line. In a headline about a break-in, the victim's name does.
CLAIM = re.compile(
    rf"(?im)^\W{{0,40}}(?:{_BROKEN_INTO} by\b|gr[e3]+tz\b|(?:you|u|(?:this|your) (?:web ?)?(?:site|page|server))"
    rf"(?:.ve| have| has| got| was| were| is)?(?: been)? {_BROKEN_INTO}(?: by\b|[ !.]*$|!))"
)
# Many languages borrow the verb "hack".
_HACKING = (
    rf"\b(?:{_BROKEN_INTO}|gehack\w+|z?hack(?:ead|erat|é|len|ow|nut)\w*|piraté|diretas|взлома\w+|зламан\w+)\b"
    r"|被黑|入侵|ハッキング|해킹|اختراق|هک شد"
)
MENTION = re.compile(rf"(?i){_HACKING}|\b(?:owned by|was here|your security)\b")
# An honest notice may speak of "your security" too. An intruder's signature stands on a line of its own.
SIGNATURE = re.compile(
    rf"(?im){_HACKING}|^\W{{0,40}}(?:(?:owned|touched) by\b|greets\b|(?:\S{{1,40}} ){{1,3}}was here\W*$)"
)
_VICE_WORDS = frozenset(
    word for trade in TRADES if {"viagra", "casino", "porn", "replica"} & {*trade} for word in trade
)
_MIN_VICE_WORDS = 3

_ROW = {key: row for row, keys in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm")) for key in keys}
_ALONG_A_ROW = re.compile("asdf|sdfg|dfgh|fghj|ghjk|hjkl|lkjh|kjhg|jhgf|hgfd|gfds|fdsa|qwerty.|zxcv|xcvb|cvbn|vbnm")
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{5}")
_LETTERS = re.compile(r"[^\W\d_]+")
_DRAWN_OUT = re.compile(r"(.{1,3})\1{5}")


def new_vice_words(text: str, old_text: str) -> list[str]:
    """Words of pills, gambling, sex or fakes, if the text has several and the old text has next to none."""
    found = _vice_words(text)
    return sorted(found) if len(found) >= _MIN_VICE_WORDS and len(_vice_words(old_text)) <= 1 else []


def has_vice_word(text: str) -> bool:
    return bool(_vice_words(text))


@lru_cache(maxsize=4)  # A page's old text is read again for each of its new links.
def _vice_words(text: str) -> frozenset[str]:
    return _VICE_WORDS.intersection(_LETTERS.findall(text.lower()))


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
