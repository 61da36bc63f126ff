"""The endings that each language's stemmer removes. With them, SQL finds the stem of a word that no page has."""

import gzip
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ..text.stemming import stemmer_language

ENDINGS_FILE = Path(__file__).with_name("endings.txt.gz")
"""A line for each language: its code, then its rules. benchmarks/search_endings.py writes it."""
_OWN_STEM = ",,1"


def ending_rules(languages: Sequence[str]) -> pa.Table:
    """`language, rules`. The rule "ies,i,2" says that after two letters or more, a stem has "i" in place of "ies"."""
    lines = dict(line.split(" ", 1) for line in gzip.decompress(ENDINGS_FILE.read_bytes()).decode().splitlines())
    rules = [f"{_OWN_STEM} {lines.get(stemmer_language(language), '')}".strip() for language in languages]
    return pa.table({"language": pa.array(languages, pa.string()), "rules": pa.array(rules, pa.string())})
