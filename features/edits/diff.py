"""Word-by-word differences of a batch of edits, in the plain form that the PAN corpus has.

That form has no internal links, brackets, full stops, apostrophes or one-letter words. Reducing every edit to it lets
a model trained on the corpus read real wikitext. Stored detectors depend on these exact tokens.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Indel

from .arrow import ranges
from .edit import MAX_CHARACTERS

MAX_LINK_TOKENS = 60

_OPENS, _CLOSES = "[[", "]]"  # stay as tokens until `marked_links` has seen them
_SPACED = b"{}()|=.\x00"
_PLAIN = bytes.maketrans(_SPACED, b" " * len(_SPACED))
_UNSPACED_SCRIPT = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2})")
_UNSPACED_LEAD_BYTES = (b"\xe0", b"\xe3", b"\xe4", b"\xe5", b"\xe6", b"\xe7", b"\xe8", b"\xe9")


def _plain(text: str) -> bytes:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    data = text.encode()
    if len(data) > len(text) and any(lead in data for lead in _UNSPACED_LEAD_BYTES):
        data = _UNSPACED_SCRIPT.sub(r" \1 ", text).encode()
    data = data.translate(_PLAIN, b"'")
    if b"[" in data or b"]" in data:
        data = data.replace(b"[", b" [ ").replace(b"]", b" ] ").replace(b"[  [", b"[[").replace(b"]  ]", b"]]")
    return data.replace(b"<", b" <").replace(b">", b"> ")


@dataclass(frozen=True)
class DiffTokens:
    """Tokens of many texts, one row for each. `ids` index a shared vocabulary, and `offsets` bound the rows."""

    ids: np.ndarray
    offsets: np.ndarray

    def __getitem__(self, keep: np.ndarray) -> "DiffTokens":
        places = np.flatnonzero(keep)
        return DiffTokens(self.ids.take(places), np.searchsorted(places, self.offsets))

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each token."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), self.counts)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.offsets)

    def first(self, most: int) -> "DiffTokens":
        """The first tokens of each row."""
        return self._runs(self.offsets[:-1], np.minimum(self.counts, most))

    def take(self, rows: np.ndarray) -> "DiffTokens":
        return self._runs(self.offsets[rows], self.counts[rows])

    def _runs(self, starts: np.ndarray, lengths: np.ndarray) -> "DiffTokens":
        return DiffTokens(self.ids.take(ranges(starts, lengths)), np.append(0, np.cumsum(lengths)))

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sums a value of each token by row."""
        return self._by_row(np.add, values)

    def largest(self, values: np.ndarray) -> np.ndarray:
        return self._by_row(np.maximum, values)

    def _by_row(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        result = np.zeros((self.n_rows, *values.shape[1:]), np.float32)
        filled = self.counts > 0
        result[filled] = operation.reduceat(values, self.offsets[:-1][filled], dtype=np.float32)
        return result


def tokenise(*columns: Sequence[str], limit: int | None = MAX_CHARACTERS) -> tuple[pa.Array, list[DiffTokens]]:
    """The shared vocabulary of columns of texts, and the tokens in the first `limit` characters of each text.

    Each distinct line is split once: in a history, the new line of one edit is the old line of a later one.
    """
    numbers = defaultdict[str, int](count().__next__)
    numbered = [[list(map(numbers.__getitem__, text[:limit].split("\n"))) for text in column] for column in columns]
    split = pc.ascii_split_whitespace(pa.array(list(map(_plain, numbers)), pa.large_binary()).view(pa.large_string()))
    encoded = split.values.dictionary_encode()
    lines = DiffTokens(encoded.indices.to_numpy(), split.offsets.to_numpy())
    lines = lines[(pc.binary_length(encoded.dictionary).to_numpy() > 1).take(lines.ids)]
    tokens = []
    for texts in numbered:
        by_line = lines.take(np.fromiter(chain.from_iterable(texts), np.intp))
        tokens.append(DiffTokens(by_line.ids, by_line.offsets[np.cumsum([0, *map(len, texts)])]))
    return encoded.dictionary.cast(pa.string()), tokens


def marked_links(tokens: DiffTokens, vocabulary: pa.Array) -> tuple[DiffTokens, np.ndarray]:
    """The tokens without the brackets of internal links, and which of them were between such brackets."""
    opens, closes = (tokens.ids == pc.index(vocabulary, mark).as_py() for mark in (_OPENS, _CLOSES))
    is_mark = opens | closes
    marks = np.flatnonzero(is_mark)
    first, last, rows = marks[:-1], marks[1:], np.searchsorted(tokens.offsets, marks, "right")
    paired = opens[first] & closes[last] & (rows[:-1] == rows[1:]) & (last - first < MAX_LINK_TOKENS)
    between_marks = np.diff(marks, prepend=-1, append=len(is_mark)) - 1
    is_link = np.zeros(len(between_marks), bool)
    is_link[1:-1] = paired
    return tokens[~is_mark], np.repeat(is_link, between_marks)


def differing(old: DiffTokens, new: DiffTokens) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the removed and the inserted tokens: those outside a longest common subsequence."""
    characters = _characters(old.ids, new.ids)
    old_text, new_text = (characters.take(side.ids).tobytes().decode("utf-32-le") for side in (old, new))
    old_at, new_at, blocks = old.offsets.tolist(), new.offsets.tolist(), []
    for row in np.flatnonzero((old.counts > 0) & (new.counts > 0)).tolist():
        i, j = old_at[row], new_at[row]
        operations = Indel.editops(old_text[i : old_at[row + 1]], new_text[j : new_at[row + 1]])
        for block in operations.as_matching_blocks():
            blocks += i + block.a, j + block.b, block.size
    old_starts, new_starts, sizes = np.array(blocks, np.intp).reshape(-1, 3).T
    removed, inserted = np.ones(len(old.ids), bool), np.ones(len(new.ids), bool)
    removed[ranges(old_starts, sizes)] = inserted[ranges(new_starts, sizes)] = False
    return removed, inserted


def _characters(*ids: np.ndarray) -> np.ndarray:
    """A code point for each token, since RapidFuzz is fastest on strings. Surrogates are stepped over.

    The commonest tokens get the first 256, which it finds in an array and not in a hash table.
    """
    codes = np.argsort(np.argsort(-np.bincount(np.concatenate(ids)))) % 0x10F000
    return (codes + 0x800 * (codes >= 0xD800)).astype(np.uint32)


def joined(tokens: DiffTokens, vocabulary: pa.Array, max_tokens: int) -> list[str]:
    """The first tokens of each row as a text."""
    first = tokens.first(max_tokens)
    lists = pa.ListArray.from_arrays(pa.array(first.offsets, pa.int32()), vocabulary.take(first.ids))
    return pc.binary_join(lists, " ").to_pylist()
