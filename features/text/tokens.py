"""Words from text: token streams, counts and stems, straight from Arrow's buffers.

A word is a run of letters, digits and marks, in lower case. Scripts that are written without spaces are cut into
words by a dictionary, or give overlapping pairs of characters, which need none and match any part of a word.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from ...models.common.compiled import ReadOnlyVector, Vector, kernel
from ...models.common.parallel import BatchRunner
from .segmentation import UNSPACED, with_spaces
from .stemming import stems
from .word_languages import word_languages

MAX_WORD_CHARACTERS = 40
_BATCH_BYTES = 8 << 20
_CODE_POINTS = 0x30000
_FIRST_SLOTS = 4096
_MAX_QUOTED_CHARACTERS, _QUOTED_BYTES = 300, 50

Texts = pa.Array | pa.ChunkedArray | Sequence[str]


@dataclass(frozen=True)
class Tokens:
    """Text `i` is `words[ids[offsets[i]:offsets[i + 1]]]`."""

    ids: np.ndarray
    offsets: np.ndarray
    words: pa.Array
    hashes: np.ndarray
    """A 64-bit hash of each word, the same in every batch and run."""

    def counts(self) -> "Counts":
        columns, values = np.empty(len(self.ids), np.int32), np.empty(len(self.ids), np.float32)
        starts = np.zeros(len(self.offsets), np.int64)
        _count(self.ids, self.offsets, np.zeros(len(self.words), np.int64), columns, values, starts)
        entries = values[: starts[-1]].copy(), columns[: starts[-1]].copy(), starts
        return Counts(sp.csr_matrix(entries, (len(starts) - 1, len(self.words))), self.words)


@dataclass(frozen=True)
class Counts:
    matrix: sp.csr_matrix
    """Texts by words, float32."""
    words: pa.Array
    languages: np.ndarray | None = None
    """Each text's language, where that is known."""

    def take(self, rows: np.ndarray) -> "Counts":
        return Counts(self.matrix[rows], self.words, None if self.languages is None else self.languages[rows])

    def in_languages(self, languages: np.ndarray | None) -> "Counts":
        return Counts(self.matrix, self.words, languages)

    def positions_in(self, vocabulary: pa.Array) -> np.ndarray:
        """Each word's position in `vocabulary`, or -1."""
        return pc.index_in(self.words, vocabulary.cast(self.words.type)).fill_null(-1).to_numpy()

    def merged(self, columns: np.ndarray, width: int) -> sp.csr_matrix:
        """Adds each word's counts to its column in `columns`. Words whose column is -1 are left out."""
        kept = np.flatnonzero(columns >= 0)
        mapping = sp.csr_matrix((np.ones(len(kept), np.float32), (kept, columns[kept])), (len(columns), width))
        return sp.csr_matrix(self.matrix @ mapping)

    def over(self, vocabulary: pa.Array) -> sp.csr_matrix:
        """The counts in the columns of a stored vocabulary; other words are left out."""
        return self.merged(self.positions_in(vocabulary), len(vocabulary)).sorted_indices()

    def stemmed(self) -> "Counts":
        """Words of one derivation share a column, named by their stem."""
        languages = word_languages(self.matrix, self.languages).languages
        vocabulary, columns = sorted_vocabulary(pa.array(stems(self.words.to_pylist(), languages), pa.large_string()))
        return Counts(self.merged(columns, len(vocabulary)).sorted_indices(), vocabulary, self.languages)


def tokenise(texts: Texts, pairs: bool = True) -> Tokens:
    """One batch. For more text than that use `count_words`, which bounds memory.

    Without `pairs`, a run of an unspaced script is one word.
    """
    data, offsets = utf8_buffers(texts)
    # Untouched pages of these arrays cost no memory, so each is as long as the worst case needs.
    most = (offsets[-1] - offsets[0]) // 2 + len(offsets)
    ids, token_offsets, hashes = np.empty(most, np.int32), np.zeros(len(offsets), np.int64), np.empty(most, np.uint64)
    spelling, spelling_offsets = np.empty(4 * most, np.uint8), np.empty(most + 1, np.int64)
    slots = np.empty(12 * most + _FIRST_SLOTS, np.int32)
    slots[:_FIRST_SLOTS] = spelling_offsets[0] = 0
    count = _scan(data, offsets, _character_table(pairs), slots, ids, token_offsets, hashes, spelling, spelling_offsets)
    words = pa.Array.from_buffers(pa.large_string(), count, [None, *map(pa.py_buffer, (spelling_offsets, spelling))])
    return Tokens(ids[: token_offsets[-1]].copy(), token_offsets, pc.utf8_lower(words), hashes[:count].copy())


def tokenise_words(texts: Texts) -> Tokens:
    """One batch, in which unspaced scripts are cut into words."""
    column: Any = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.large_string())
    characters, sizes = unspaced_characters(column), np.diff(utf8_buffers(column)[1])
    # A few in a long text are a quoted name, which needs no dictionary.
    if (is_unspaced := (characters > _MAX_QUOTED_CHARACTERS) | (_QUOTED_BYTES * characters > sizes)).any():
        spaced = [with_spaces(text) for text in column.filter(is_unspaced).to_pylist()]
        column = pc.replace_with_mask(column, is_unspaced, pa.array(spaced, column.type))
    return tokenise(column, pairs=False)


def unspaced_characters(texts: Texts) -> np.ndarray:
    """For each text, how many of its characters belong to scripts that are written without spaces."""
    found = []
    for batch in batches(texts):
        data, offsets = utf8_buffers(batch)
        starts = offsets[0] + np.flatnonzero(data[offsets[0] : offsets[-1]] >= 0xE0)  # Of three bytes or four.
        first, second, third = (data[starts + place].astype(np.int32) for place in range(3))
        codes = (first & 15) << 12 | (second & 63) << 6 | third & 63
        codes = np.where(first < 0xF0, codes, codes << 6)  # The fourth byte decides nothing.
        is_unspaced = (codes < _CODE_POINTS) & (_character_table(True).take(codes, mode="clip") < 0)
        found.append(np.diff(np.searchsorted(starts[is_unspaced], offsets)))
    return np.concatenate(found)


def count_words(texts: Texts) -> Counts:
    """Any number of texts, in parallel batches."""
    return stack_counts(list(BatchRunner().map(lambda batch: tokenise_words(batch).counts(), batches(texts))))


def stack_counts(parts: list[Counts]) -> Counts:
    """Joins batches, over their words in alphabetical order."""
    vocabulary, columns = sorted_vocabulary(pa.concat_arrays([part.words for part in parts]))
    starts = np.cumsum([0] + [len(part.words) for part in parts])
    matrices = []
    for part, start in zip(parts, starts, strict=False):
        indices, shape = columns[start + part.matrix.indices], (len(part.matrix.indptr) - 1, len(vocabulary))
        matrices.append(sp.csr_matrix((part.matrix.data, indices, part.matrix.indptr), shape))
    # Going by columns and back sorts each row's entries in linear time.
    matrix = sp.csr_matrix(sp.csr_matrix(sp.vstack(matrices, format="csr")).tocsc())
    matrix.sum_duplicates()
    return Counts(matrix, vocabulary)


def batches(texts: Texts) -> Iterator[pa.Array]:
    """Slices of a few megabytes each; always at least one."""
    column: Any = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.large_string())
    sizes = np.asarray(pc.binary_length(column).fill_null(0), np.int64)
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _BATCH_BYTES)) + 1
    for start, end in zip([0, *cuts], [*cuts, len(column)], strict=True):
        batch = column.slice(start, end - start)
        yield batch.combine_chunks() if isinstance(batch, pa.ChunkedArray) else batch


def utf8_buffers(texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of the texts, and where each one starts. A null is an empty text."""
    column: Any = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.large_string())
    column = column.cast(pa.large_string()).fill_null("")
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    _, offsets, data = column.buffers()
    arrays = (
        np.frombuffer(data or b"", np.uint8),
        np.frombuffer(offsets or bytes(8), np.int64)[column.offset : column.offset + len(column) + 1],
    )
    for array in arrays:
        array.flags.writeable = False  # Numba would compile once more for a writable one.
    return arrays


def sorted_vocabulary(words: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The different words in order, and each given word's place among them."""
    encoded = words.dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return encoded.dictionary.take(order), places[encoded.indices.to_numpy()]


@cache
def _character_table(pairs: bool) -> np.ndarray:
    """For each code point: 0 between words, its lower case within one, and minus itself if it is read in pairs."""
    if pairs:
        table = _character_table(False).copy()
        for first, last in UNSPACED:
            table[first : last + 1] *= -1
        return table
    table = np.zeros(_CODE_POINTS, np.int32)
    for first, last in ((0, 0x3400), (0xA000, 0xAC00), (0xFB00, 0x10000)):
        for code in range(first, last):
            character = chr(code)
            if unicodedata.category(character)[0] in "LNM" and not 0xFE00 <= code <= 0xFE0F:
                table[code] = ord(character.lower()[0])
    for first, last in ((0x3400, 0xA000), (0xAC00, 0xD7A4), (0xF900, 0xFB00), (0x20000, _CODE_POINTS)):
        table[first:last] = np.arange(first, last)
    return table


@kernel
def _scan(
    data: ReadOnlyVector[np.uint8],
    offsets: ReadOnlyVector[np.int64],
    table: Vector[np.int32],
    slots: Vector[np.int32],
    ids: Vector[np.int32],
    token_offsets: Vector[np.int64],
    hashes: Vector[np.uint64],
    spelling: Vector[np.uint8],
    spelling_offsets: Vector[np.int64],
) -> int:
    """Fills the last five arrays, and returns the number of words. `slots` is a hash table that grows in place."""
    mask = _FIRST_SLOTS - 1
    n_tokens = n_words = 0
    prime, seed = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xCBF29CE484222325)
    for text in range(len(offsets) - 1):
        position, end = offsets[text], offsets[text + 1]
        start, length, state, unspaced_run, previous = position, 0, seed, 0, 0
        while position <= end:
            code, size = 0, 1
            if position < end:
                code = np.int64(data[position])
                if code >= 0xC0:
                    size = min(2 if code < 0xE0 else 3 if code < 0xF0 else 4, end - position)
                    code &= 0x7F >> size
                    for following in range(1, size):
                        code = (code << 6) | (data[position + following] & 0x3F)
                code = table[code] if code < len(table) else 0
            if code > 0 and not unspaced_run:
                if not length:
                    start, state = position, seed
                while code > 0:  # The rest of the word, as far as it is ASCII.
                    state = (state ^ np.uint64(code)) * prime
                    state ^= state >> np.uint64(32)
                    length += 1
                    position += size
                    byte, size = data[np.uint64(position)] if position < end else 0, 1
                    code = table[np.uint64(byte)] if byte < 0x80 else 0
                continue
            word_start, word_end = start, start
            if length:  # A word ends here; this character is looked at again.
                if length <= MAX_WORD_CHARACTERS:
                    word_end = position
                length = 0
            elif code < 0:
                if unspaced_run:
                    state, word_end = np.uint64((previous << 21) - code) * prime, position + size
                start, previous = position, -code
                unspaced_run += 1
                position += size
            elif unspaced_run:
                if unspaced_run == 1:
                    state, word_end = np.uint64(previous) * prime, position
                unspaced_run = 0
            else:
                position += size
            if word_end == word_start:
                continue
            slot = np.int64(state >> np.uint64(33)) & mask
            while slots[slot] and hashes[slots[slot] - 1] != state:
                slot = (slot + 1) & mask
            word = slots[slot] - 1
            if word < 0:
                word = n_words
                n_words += 1
                slots[slot], hashes[word] = n_words, state
                for byte in range(word_end - word_start):
                    spelling[spelling_offsets[word] + byte] = data[word_start + byte]
                spelling_offsets[n_words] = spelling_offsets[word] + word_end - word_start
                if 3 * n_words > mask:
                    mask = 4 * mask + 3
                    for slot in range(mask + 1):
                        slots[slot] = 0
                    for known in range(n_words):
                        slot = np.int64(hashes[known] >> np.uint64(33)) & mask
                        while slots[slot]:
                            slot = (slot + 1) & mask
                        slots[slot] = known + 1
            ids[n_tokens] = word
            n_tokens += 1
        token_offsets[text + 1] = n_tokens
    return n_words


@kernel
def _count(
    ids: Vector[np.int32],
    offsets: Vector[np.int64],
    place_after: Vector[np.int64],
    columns: Vector[np.int32],
    values: Vector[np.float32],
    starts: Vector[np.int64],
) -> None:
    """Fills the three arrays of a CSR matrix. `place_after` has, for each word, the end of its last entry."""
    filled = 0
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            word = ids[token]
            if place_after[word] <= starts[text]:
                columns[filled], values[filled] = word, 0
                filled += 1
                place_after[word] = filled
            values[place_after[word] - 1] += 1
        starts[text + 1] = filled
