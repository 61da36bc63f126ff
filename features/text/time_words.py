"""Ages ("2 days ago", "gestern") and the names of months and days, in the 200 languages of dateparser's data."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product
from typing import Any

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0980-\u0dff"
_WORD = re.compile(rf"\d+(?:[.,]\d+)?|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+")
_NUMBER = "0"
_NUMBER_GROUP = re.compile(r"\(\\d[^)]*\)|\\s[*+?]?")
_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
_CALENDAR = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november"),
    *("december", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "am", "pm"),
)
_MAX_PHRASE_WORDS = 10

Phrase = tuple[str, ...]


def mask_ages(text: str, is_short: bool) -> str:
    """Writes # for each age. In a long text only hours, days and the like count: "90 years ago" is a fact there."""
    if not is_short and " ago" not in text and not any(map(str.isdigit, text)):
        return text
    ages, starts, numbers = _ages()
    words = _phrase(text)
    plain = [_NUMBER if word in numbers else word for word in words]
    firsts = [at for at, pair in enumerate(pairwise([*plain, ""])) if pair in starts or pair[:1] in starts]
    matches = list(_WORD.finditer(text)) if firsts else []
    parts, position = [], 0
    for first in (at for at in firsts if matches[at].start() >= position):
        for last in range(min(first + _MAX_PHRASE_WORDS, len(words)), first, -1):
            spelt_out = (place for place in range(first, last) if words[place] in numbers)
            phrases = [words[first:last], *((*words[first:at], _NUMBER, *words[at + 1 : last]) for at in spelt_out)]
            if any(phrase in ages and (is_short or ages[phrase]) for phrase in phrases):
                parts += [text[position : matches[first].start()], "#"]
                position = matches[last - 1].end()
                break
    return "".join(parts) + text[position:]


def mask_calendar_words(text: str) -> str:
    """Writes # for each name of a month or a day."""
    return re.sub(r"[^\W\d_]+", lambda word: "#" if word[0].lower() in _calendar_words() else word[0], text)


def _phrase(text: str) -> Phrase:
    return tuple(_NUMBER if word[0].isdigit() else word.lower() for word in _WORD.findall(text))


@cache
def _languages() -> list[dict[str, Any]]:
    from dateparser.languages.loader import LocaleDataLoader

    return [locale.info for locale in LocaleDataLoader().get_locales()]


@cache
def _calendar_words() -> frozenset[str]:
    names = (name.lower() for language in _languages() for key in _CALENDAR for name in language.get(key, ()))
    return frozenset(name for name in names if len(name) > 2) | {"am", "pm", "utc", "gmt"}


@cache
def _ages() -> tuple[dict[Phrase, bool], set[Phrase], set[str]]:
    """Each phrase with whether it also counts in a long text, the first two words of each, and spelt-out numbers."""
    ages = {_phrase(text): anywhere for language in _languages() for text, anywhere in _ages_of(language)}
    ages |= {_phrase("just now"): True, _phrase("a few seconds ago"): True}
    ages.pop((), None)
    spellings = (
        rule for language in _languages() for rules in language.get("simplifications", ()) for rule in rules.items()
    )
    numbers = {word for word, value in spellings if word.isalpha() and str(value).isdigit()}
    numbers |= {"eine", "einen", "une", "una", "uma"}
    return ages, {tuple(_NUMBER if word in numbers else word for word in phrase[:2]) for phrase in ages}, numbers


def _ages_of(language: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    for meaning, phrases in language.get("relative-type", {}).items():
        if meaning.endswith(" ago"):
            yield from ((phrase, False) for phrase in phrases)
    for meaning, patterns in language.get("relative-type-regex", {}).items():
        for pattern in patterns if meaning.endswith(" ago") else ():
            yield _NUMBER_GROUP.sub(lambda part: " 0 " if part[0][0] == "(" else " ", pattern), "year" not in meaning
    # The patterns lack some plurals, which the lists of units have.
    for ago, unit in product(language.get("ago", ())[:1], _UNITS):
        for name in [*language.get(unit, ()), *(f"{name}s" for name in language.get(unit, ()) if name.isascii())]:
            yield from ((form, unit != "year") for form in (f"0 {name} {ago}", f"{ago} 0 {name}"))
            yield from ((form, False) for form in (f"{name} {ago}", f"{ago} {name}") if len(name) > 2)
