"""The properties of each distinct token of a batch. Measures of an edit are sums over its tokens."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from .arrow import code_points, numbers, ranges
from .diff import DiffTokens
from .word_lists import WordLists

N_HASHES = 2**18
MAX_WORD_LENGTH = 24  # n-grams are taken from this much of a token

_MAX_GRAM_SIZE = 4
_TABLE_CELLS = 2**18
_SHAPES = {
    "capitalised": r"^\PL*\p{Lu}\p{Ll}",
    "shouted": r"^\PL*\p{Lu}{2,}\PL*$",
    "lower_case": r"^\p{Ll}+[,;:!?]*$",
    "mixed_case": r"\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}",
    "number": r"^[^\pL]*\d[^\pL]*$",
    "year": r"^\D*(1[5-9]|20)\d\d\D*$",
    "digits_in_word": r"^\pL+\d+\pL*$",
    "unpronounceable": r"^[a-zA-Z]*([b-df-hj-np-tv-xz]{5}|[B-DF-HJ-NP-TV-XZ]{6})[a-zA-Z]*$",
    "tag": r"^<[/a-z!]|>$",
    "address": r"//|/.*/",
    "exclaimed": r"[!?]$|!!",
    "smiley": r"^([:;]-?[DPpOo3/]|<3+|[xX]D+|\^_*\^)$",
    "comma": r",$",
    "quoted": r'"',
    "bullet": r"^[*#]",
    "foreign": r"[^\x00-\x7f]",
}
SHAPES = tuple(_SHAPES)


class TokenProperties:
    def __init__(self, tokens: pa.Array, lists: WordLists) -> None:
        self.tokens = tokens
        self.lengths = numbers(pc.utf8_length(tokens))
        # A word is a token in lower case without its punctuation; several tokens share one.
        encoded = pc.replace_substring_regex(pc.utf8_lower(tokens), r"[^\pL\pN\pM]+", "").dictionary_encode()
        self.words, self.word_ids = encoded.dictionary, encoded.indices.to_numpy()
        self.listed = lists.membership(self.words)[self.word_ids]

    def in_any(self, lists: list[int]) -> np.ndarray:
        """Which tokens one of these word lists holds."""
        return np.asarray(self.listed[:, lists].any(axis=1))

    def matrix(self, tokens: DiffTokens) -> sparse.csr_array:
        """How often each row has each token. It is only for use in products."""
        return _counts(tokens.ids, tokens.offsets, len(self.tokens))

    def occurrences(self, tokens: DiffTokens, among: DiffTokens) -> np.ndarray:
        """For each of `tokens`, how often its word is in the same row of `among`."""
        # A table of counts by row and word, for a few rows at a time, is several times faster than sorting.
        n_words = max(len(self.words), 1)
        step = max(_TABLE_CELLS // n_words, 1)
        starts = (np.arange(tokens.n_rows) % step * n_words).astype(np.int32)
        wanted, held = (np.repeat(starts, side.counts) + self.word_ids.take(side.ids) for side in (tokens, among))
        table, found = np.zeros(min(step, tokens.n_rows) * n_words, np.int32), np.zeros(len(wanted), np.int32)
        bounds = np.append(np.arange(0, tokens.n_rows, step), tokens.n_rows)
        for (i, j), (k, m) in zip(pairwise(tokens.offsets[bounds]), pairwise(among.offsets[bounds]), strict=True):
            cells = held[k:m].astype(np.intp)
            np.add.at(table, cells, np.int32(1))
            found[i:j] = table.take(wanted[i:j])
            table[cells] = 0
        return found

    @cached_property
    def shapes(self) -> np.ndarray:
        return np.column_stack([numbers(pc.match_substring_regex(self.tokens, shape)) for shape in _SHAPES.values()])

    @cached_property
    def _characters(self) -> tuple[np.ndarray, np.ndarray]:
        return code_points(self.tokens.to_pylist())

    @cached_property
    def characters(self) -> tuple[list[str], sparse.csr_array]:
        """The alphabet, and how often each token has each of its characters."""
        codes = self._characters[0]
        is_used = np.bincount(codes) > 0
        alphabet, columns = np.flatnonzero(is_used), (np.cumsum(is_used) - 1).take(codes)
        return [chr(code) for code in alphabet], _counts(columns, np.append(0, np.cumsum(self.lengths)), len(alphabet))

    @cached_property
    def longest_runs(self) -> np.ndarray:
        codes, owners = self._characters
        starts = np.flatnonzero(np.diff(codes, prepend=0).astype(bool) | np.diff(owners, prepend=-1).astype(bool))
        longest = np.zeros(len(self.tokens), np.int64)
        np.maximum.at(longest, owners[starts], np.diff(starts, append=len(codes)))
        return longest

    @cached_property
    def word_hashes(self) -> np.ndarray:
        """A hash of each token's word, the same in every batch."""
        codes, owners = code_points(pc.utf8_slice_codeunits(self.words, 0, MAX_WORD_LENGTH).to_pylist())
        places = ranges(0, np.bincount(owners))
        hashes = np.zeros(len(self.words), np.uint64)
        np.add.at(hashes, owners, mix(codes.astype(np.uint64) << np.uint64(8) | places.astype(np.uint64)))
        return hashes[self.word_ids]

    def word_bag(self, tokens: DiffTokens) -> sparse.csr_array:
        return hashed_counts(tokens.rows, bucket(self.word_hashes[tokens.ids]), tokens.n_rows)

    def pair_bag(self, tokens: DiffTokens) -> sparse.csr_array:
        hashes, adjacent = self.word_hashes[tokens.ids], tokens.rows[1:] == tokens.rows[:-1]
        return hashed_counts(tokens.rows[1:][adjacent], bucket(mix(hashes[:-1]) + hashes[1:])[adjacent], tokens.n_rows)

    def grams(self, *texts: DiffTokens) -> list[sparse.csr_array]:
        """For each of `texts`, the hashed character n-grams of each row's tokens.

        A token's two ends are marked, and all digits are alike. The texts share the work on their common tokens.
        """
        used = np.flatnonzero(np.bincount(np.concatenate([tokens.ids for tokens in texts])))
        words = pc.utf8_slice_codeunits(self.tokens.take(used), 0, MAX_WORD_LENGTH).to_pylist()
        codes, owners = code_points([f" {word} " for word in words])
        codes = np.where((codes >= ord("0")) & (codes <= ord("9")), ord("0"), codes).astype(np.uint64)
        # A row for each place where a gram can start, and a column for each size. -1: it would pass the token's end.
        hashes, buckets = codes, np.full((len(codes), _MAX_GRAM_SIZE - 1), -1, np.int32)
        for size in range(2, _MAX_GRAM_SIZE + 1):
            hashes = hashes[:-1] * np.uint64(0x10FFFF + 2) + codes[size - 1 :]
            inside = owners[: len(hashes)] == owners[size - 1 :]
            buckets[: len(hashes), size - 2] = np.where(inside, bucket(hashes), -1)
        places = np.flatnonzero(buckets >= 0)
        first_places = np.searchsorted(used[owners], np.arange(len(self.tokens) + 1)) * buckets.shape[1]
        by_token = _counts(buckets.take(places), np.searchsorted(places, first_places), N_HASHES)
        return [self.matrix(tokens) @ by_token for tokens in texts]


def _counts(columns: np.ndarray, offsets: np.ndarray, n_columns: int) -> sparse.csr_array:
    """A 1 for each of `columns`, in the rows that `offsets` bound. Repeats stay apart, and products add them up."""
    parts = np.ones(len(columns), np.float32), columns.astype(np.int32), offsets.astype(np.int32)
    return sparse.csr_array(parts, (len(offsets) - 1, n_columns))


def mix(values: np.ndarray) -> np.ndarray:
    """Spreads the bits of 64-bit integers (the finaliser of SplitMix64)."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def bucket(hashes: np.ndarray) -> np.ndarray:
    return (mix(hashes) & np.uint64(N_HASHES - 1)).astype(np.int32)


def hashed_counts(rows: np.ndarray, buckets: np.ndarray, n_rows: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), buckets)), (n_rows, N_HASHES))
