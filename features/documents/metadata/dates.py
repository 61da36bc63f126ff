"""Finds dates in text: in digits, or with the name of a month in any language of dateparser's data."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any, NamedTuple

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november"),
    "december",
)
_ENGLISH = {spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3])} | {"sept": 9}
_FIRST_YEAR, _LAST_YEAR = 1000, 2099
_BUDDHIST_ERA = 543  # Thai years
_YEAR = re.compile(r"\d\d\d\d")
_AFTER_YEAR = re.compile(r"(?:([-/.])(\d\d?)\1(\d\d?)|\s?[年년.]\s?(\d\d?)\s?[月월.]\s?(\d\d?))(?!\d)")
_DIGITS_BEFORE_YEAR = re.compile(r"(?<![\d.])(\d\d?)([-/.]) ?(\d\d?)\2 ?$")
_TOKEN = re.compile(r"\d+|[^\d\s.,/'’()|:;·•،-]+")
_MAX_FILLER_CHARACTERS = 3  # Such as "th", "de" and "of".


class FoundDate(NamedTuple):
    day: date
    start: int
    end: int


def find_dates(text: str, locale: str) -> Iterator[FoundDate]:
    """`locale`, such as "de" or "en-GB", gives the months' names and the meaning of 03/04/2025."""
    for match in _YEAR.finditer(text):
        start, end = match.span()
        year = int(match[0]) - (_BUDDHIST_ERA if locale.startswith("th") and int(match[0]) > 2400 else 0)
        if not _FIRST_YEAR <= year <= _LAST_YEAR or text[end : end + 1].isdigit():
            continue
        before = text[max(0, start - 40) : start]
        if after := _AFTER_YEAR.match(text, end):
            found = int(after[2] or after[4]), int(after[3] or after[5]), 0, after.end() - end
        elif digits := _DIGITS_BEFORE_YEAR.search(before, max(0, len(before) - 9)):
            first, second = int(digits[1]), int(digits[3])
            is_month_first = second > 12 or (first <= 12 and digits[2] != "." and _has_month_first(locale))
            found = *((first, second) if is_month_first else (second, first)), len(digits[0]), 0
        else:
            found = _named_before(before, locale) or _named_after(text[end : end + 30], locale)
        if found:
            with suppress(ValueError):
                yield FoundDate(date(year, found[0], found[1]), start - found[2], end + found[3])


def first_date(text: str, locale: str) -> date | None:
    """For a value that should be a date, which may also be written as 20250304."""
    if compact := re.match(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{6}|\d{4})?(?!\d)", text):
        text = "-".join(compact.groups())
    return next((found.day for found in find_dates(text[:200], locale)), None)


def _named_before(text: str, locale: str) -> tuple[int, int, int, int] | None:
    """The month, the day and the characters taken before and after the year, for "4 March" or "March 4th"."""
    tokens = list(_TOKEN.finditer(text))[-6:]
    words = [token[0].lower() for token in tokens]
    for place in range(len(words) - 1, -1, -1):
        if not (words[place].isdecimal() and len(words[place]) <= 2):
            continue
        day, following = int(words[place]), words[place + 1 :]
        if month := _month_among(following, locale):
            return month, day, len(text) - tokens[place].start(), 0
        if place and _are_fillers(following):
            if month := _month(words[place - 1], locale):
                return month, day, len(text) - tokens[place - 1].start(), 0
            if place > 1 and words[place - 2].isdecimal() and (month := _month(f"{words[place - 1]} {day}", locale)):
                return month, int(words[place - 2]), len(text) - tokens[place - 2].start(), 0
        break
    return None


def _named_after(text: str, locale: str) -> tuple[int, int, int, int] | None:
    """The same for "2025. március 4."."""
    tokens = list(_TOKEN.finditer(text))[:3]
    for place, token in enumerate(tokens):
        if token[0].isdecimal():
            month = len(token[0]) <= 2 and _month_among([word[0].lower() for word in tokens[:place]], locale)
            return (month, int(token[0]), 0, token.end()) if month else None
    return None


def _month_among(words: list[str], locale: str) -> int | None:
    for place, word in enumerate(words):
        if _are_fillers(words[:place] + words[place + 1 :]) and (month := _month(word, locale)):
            return month
    return (_month(" ".join(words), locale) or _month("".join(words), locale)) if len(words) > 1 else None


def _are_fillers(words: list[str]) -> bool:
    return all(len(word) <= _MAX_FILLER_CHARACTERS for word in words)


def _month(word: str, locale: str) -> int | None:
    return _ENGLISH.get(word) or (None if locale[:2] in ("en", "") else _month_names(locale).get(word))


def _has_month_first(locale: str) -> bool:
    return locale in ("en", "en-US") or _locale_data(locale).get("date_order") == "MDY"


@cache
def _month_names(locale: str) -> dict[str, int]:
    return {
        " ".join(_TOKEN.findall(spelling.lower())): number
        for number, name in enumerate(_MONTHS, 1)
        for spelling in _locale_data(locale).get(name, ())
    }


@cache
def _locale_data(locale: str) -> dict[str, Any]:
    from dateparser.languages.loader import LocaleDataLoader  # It is slow to load, and most pages do not need it.

    language = locale.partition("-")[0]
    for name in (locale, "nb" if language == "no" else language):
        with suppress(ValueError):
            return LocaleDataLoader().get_locale(name).info
    return {}
