"""Measures the wording of texts: length, repetition and typical spam words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...models.common.compiled import Matrix, Vector, kernel
from ..text.tokens import Counts, Texts, Tokens, tokenise
from .spam_words import FUNCTION_WORDS, TRADES

TOP_KEYWORDS = 5
_MIN_REPEATS = 6
# What a word is: a keyword of the trade with that number, or one of these.
_KEYWORD, _FILLER, _FUNCTION = -1, -2, -3
_KNOWN = dict.fromkeys(FUNCTION_WORDS, _FUNCTION) | {word: n for n, words in enumerate(TRADES) for word in words}

_MEASURES = (
    "words",
    "characters",
    "trigram_entropy",
    "trigram_likelihood",
    "function_words",
    "top_keyword",  # how often the commonest keyword appears
    "top_keywords",  # and the five commonest together
    "repeated_phrases",  # runs of three keywords that the text repeats many times
    "trade_words",
    "trades",
)


@dataclass(frozen=True)
class Wording:
    """Of one batch of texts. `wording[name]` has a value for each text."""

    _measures: np.ndarray
    _tokens: Tokens

    @classmethod
    def of(cls, texts: Texts) -> "Wording":
        tokens = tokenise(texts)
        return cls(_measured(tokens), tokens)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._measures[:, _MEASURES.index(name)]

    def share(self, name: str) -> np.ndarray:
        return self[name] / np.maximum(self["words"], 1)

    @cached_property
    def counts(self) -> Counts:
        return self._tokens.counts()

    def by_trade(self, rows: np.ndarray) -> np.ndarray:
        """(rows, trades): how many of each text's words belong to each of `TRADES`."""
        return self.counts.matrix[rows] @ (_kinds(self.counts.words)[:, None] == np.arange(len(TRADES)))


def _kinds(words: pa.Array) -> np.ndarray:
    is_number = np.asarray(pc.match_substring_regex(words, r"^\d"), bool)
    # A pair of Chinese characters is a word; two Latin letters are seldom a keyword.
    kinds = np.where(is_number | (np.asarray(pc.binary_length(words)) < 3), _FILLER, _KEYWORD)
    places = pc.index_in(words, pa.array(_KNOWN, words.type)).fill_null(-1).to_numpy()
    return np.where(places < 0, kinds, np.array(list(_KNOWN.values()))[places])


def _measured(tokens: Tokens) -> np.ndarray:
    words = tokens.words
    lengths, kinds = np.array(pc.utf8_length(words), np.int64), _kinds(words)
    measures = np.zeros((len(tokens.offsets) - 1, len(_MEASURES)))
    slots = 4 * int(np.diff(tokens.offsets).max(initial=1))
    scratch = np.zeros(slots, np.uint64), np.zeros(slots, np.int32), np.zeros(len(words), np.int32)
    _measure(tokens.ids, tokens.offsets, tokens.hashes, lengths, kinds, measures, *scratch, np.zeros(TOP_KEYWORDS))
    return measures


@kernel
def _measure(
    ids: Vector[np.int32],
    offsets: Vector[np.int64],
    hashes: Vector[np.uint64],
    lengths: Vector[np.int64],
    kinds: Vector[np.int64],
    measures: Matrix[np.float64],
    keys: Vector[np.uint64],
    repeats: Vector[np.int32],
    counts: Vector[np.int32],
    top: Vector[np.float64],
) -> None:
    """Fills `measures` in the order of `_MEASURES`. `keys` and `repeats` are a hash table of one text's trigrams."""
    for text in range(len(measures)):
        start, end, row = offsets[text], offsets[text + 1], measures[text]
        row[0] = end - start
        size = 1
        while size < 2 * (end - start):
            size *= 2
        keywords_in_a_row = trades = 0
        for at in range(start, end):
            word = ids[at]
            kind = kinds[word]
            row[1] += lengths[word]
            row[4] += kind == _FUNCTION
            if kind >= 0:
                row[8] += 1
                row[9] += not trades >> kind & 1
                trades |= 1 << kind
            counts[word] += kind >= _KEYWORD
            keywords_in_a_row = keywords_in_a_row + 1 if kind >= _KEYWORD else 0
            if at >= start + 2:
                key = hashes[word] ^ hashes[ids[at - 1]] * np.uint64(3) ^ hashes[ids[at - 2]] * np.uint64(0x9E3779B9)
                slot = np.int64(key >> np.uint64(20)) & (size - 1)
                while repeats[slot] and keys[slot] != key:
                    slot = (slot + 1) & (size - 1)
                keys[slot] = key
                repeats[slot] += 1
                if keywords_in_a_row >= 3 and repeats[slot] >= _MIN_REPEATS:
                    row[7] += _MIN_REPEATS if repeats[slot] == _MIN_REPEATS else 1

        trigrams = end - start - 2
        if trigrams > 0:
            distinct, logs, weighted_logs = 0, 0.0, 0.0
            for slot in range(size):
                distinct += repeats[slot] > 0
                if repeats[slot] > 1:
                    logs += np.log(repeats[slot])
                    weighted_logs += repeats[slot] * np.log(repeats[slot])
                repeats[slot] = 0
            row[2] = np.log(trigrams) - weighted_logs / trigrams
            row[3] = (distinct * np.log(trigrams) - logs) / trigrams

        for at in range(start, end):
            count, counts[ids[at]] = float(counts[ids[at]]), 0
            if count > top[-1]:
                for place in range(TOP_KEYWORDS):
                    if count > top[place]:
                        count, top[place] = top[place], count
        row[5] = top[0]
        for place in range(TOP_KEYWORDS):
            row[6] += top[place]
            top[place] = 0
