"""The endings that each language's stemmer removes. With them, SQL finds the stem of a word that no page has."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..text.stemming import stemmer_language

ENDINGS_FILE = Path(__file__).with_name("endings.txt.gz")
"""A line for each language: its code, then `ending,replacement,shortest base` for each rule. See
benchmarks/search_endings.py, which writes it."""


class Ending(NamedTuple):
    """Without accents. A word of `min_length` letters or more has `replacement` in its stem in place of `ending`."""

    language: str
    ending: str
    replacement: str
    min_length: int


def endings_of(languages: Iterable[str]) -> list[Ending]:
    """Each language also has the empty ending: a word may be its own stem."""
    lines = dict(line.split(" ", 1) for line in gzip.decompress(ENDINGS_FILE.read_bytes()).decode().splitlines())
    return [
        Ending(language, ending, replacement, len(ending) + int(shortest_base))
        for language in languages
        for ending, replacement, shortest_base in (
            rule.split(",") for rule in f",,1 {lines.get(stemmer_language(language), '')}".split()
        )
    ]
