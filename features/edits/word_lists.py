"""The word lists of the vandalism detectors. English is included; users can add to a list or replace it."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrow import code_points

PAPER_LISTS = ("vulgarisms", "pronouns", "bad", "biased", "sex", "good")
LISTS = (*PAPER_LISTS, "insults", "names", "function")
CRUDE = [LISTS.index(name) for name in ("vulgarisms", "sex", "insults")]
CHATTY = [LISTS.index(name) for name in ("pronouns", "bad", "biased")]


def entries_of(text: str) -> list[str]:
    """Entries are separated by white space or commas, and `#` starts a comment."""
    entries = re.split(r"[\s,;]+", re.sub(r"#.*", "", unicodedata.normalize("NFC", text)).lower())
    cleaned = (re.sub(r"[!-)+-/:-@\[-`{-~’“”]", "", entry) for entry in entries)
    return [entry for entry in cleaned if entry.strip("*")]


@cache
def shipped_entries(name: str) -> tuple[str, ...]:
    return tuple(entries_of((Path(__file__).parent / "words" / f"{name}.txt").read_text(encoding="utf-8")))


class WordLists:
    """Finds the lists that hold a word. An entry is a word, in which a star stands for any letters."""

    def __init__(
        self, added: Mapping[str, Iterable[str]] | None = None, replaced: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        added, replaced = added or {}, replaced or {}
        lists = [sorted({*replaced.get(name, shipped_entries(name)), *added.get(name, ())}) for name in LISTS]
        self.fingerprint = hashlib.sha256(repr(lists).encode()).hexdigest()
        whole = {entry for entries in lists for entry in entries if "*" not in entry}
        self._whole = pa.array(whole, pa.string())
        self._lists_of_whole = np.zeros((len(whole) + 1, len(LISTS)), bool)  # The last row is for all other words.
        for column, entries in enumerate(lists):
            self._lists_of_whole[:-1, column] = pc.is_in(self._whole, pa.array(entries, pa.string()))
        self._patterns = ["|".join(entry.replace("*", ".*") for entry in entries if "*" in entry) for entries in lists]

    def membership(self, words: pa.Array) -> np.ndarray:
        """A boolean (words, lists) matrix for lower-case words. Stretched spellings (`coooool`) count too."""
        texts = words.to_pylist()
        codes, owners = code_points(texts)
        drawn_out = np.unique(owners[2:][(codes[2:] == codes[1:-1]) & (codes[2:] == codes[:-2])])
        shortened = [_RUN.sub(kept, texts[row]) for kept in (r"\1", r"\1\1") for row in drawn_out.tolist()]
        found = self._spelt_exactly(pa.concat_arrays([words, pa.array(shortened, words.type)]))
        member, with_one, with_two = np.split(found, [len(words), len(words) + len(drawn_out)])
        member[drawn_out] |= with_one | with_two
        return member

    def _spelt_exactly(self, words: pa.Array) -> np.ndarray:
        member = self._lists_of_whole[pc.index_in(words, self._whole).fill_null(-1).to_numpy()]
        for column, pattern in enumerate(self._patterns):
            if pattern:
                member[:, column] |= pc.match_substring_regex(words, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)
        return member


_RUN = re.compile(r"([^\W\d])\1\1+")
