"""Counts what each block's text alone shows: its size, punctuation, and what it repeats."""

import numpy as np

from ...models.common.compiled import Matrix, ReadOnlyVector, Vector, kernel
from . import blocks as block

# Columns of a block's counts. Those before OWN_PROSE are also summed over elements, and `measure_blocks` fills
# HEADINGS, H1 and OWN_PROSE. Prose is the text outside links, in blocks that have enough of it.
LINES, SIZE, LINKED, PROSE, HEADINGS, H1, STOPS, OWN_PROSE, COMMAS, DIGITS, CAPITALS, SYMBOLS, ENDING = range(13)
# The block's copies on the page, and those before it; the share of it that was on the page before; whether it has a
# price; and the shares of it that are in the page's description and title.
REPEATS, EARLIER, ECHO, PRICES, IN_SUMMARY, IN_TITLE = range(13, 19)
_PROSE_SIZE = 50
_GRAM, _MIX = (1 << 48) - 1, 0x2545F4914F6CDD1D
_LETTER, _CAPITAL, _DIGIT, _SYMBOL, _ELLIPSIS, _COMMA, _COLON, _STOP, _CLOSER, _CONTINUATION = range(10)
_BYTE_KINDS = np.zeros(256, np.int64)
for _kind, _bytes in {
    **{_CAPITAL: range(65, 91), _DIGIT: b"0123456789", _SYMBOL: b"|/@#>", _COMMA: b",;", _COLON: b":"},
    **{_STOP: b".!?", _CLOSER: b"\"')", _CONTINUATION: range(0x80, 0xC0)},
}.items():
    _BYTE_KINDS[list(_bytes)] = _kind
_WIDE_STOPS = tuple(int.from_bytes(stop.encode()) for stop in "。！？।")


def count_blocks(page: block.ScannedPage, title: str, summary: str) -> np.ndarray:
    grams = (_grams(np.frombuffer(text.encode(), np.uint8)) for text in (title, summary))
    return _count(page.text, page.blocks, *grams)


@kernel
def _grams(text: ReadOnlyVector[np.uint8]) -> np.ndarray:
    """Marks the hash of each run of six bytes."""
    found, gram = np.zeros(1 << 14, np.uint8), 0
    for byte in text:
        gram = (gram << 8 | byte | 32) & _GRAM
        found[gram * _MIX >> 40 & 16383] = 1
    return found


@kernel
def _count(
    text: Vector[np.uint8], blocks: Matrix[np.int32], in_title: Vector[np.uint8], in_summary: Vector[np.uint8]
) -> np.ndarray:
    """A character of Chinese, Japanese or Korean counts as 2.5 letters."""
    counts = np.zeros((len(blocks), IN_TITLE + 1), np.float32)
    slots = 1 << 12
    while slots < 4 * len(text):
        slots *= 2
    earlier = np.zeros(slots, np.uint8)
    hashes, seen = np.empty(len(blocks), np.int64), np.zeros(16 * len(blocks) + 1, np.int32)
    for number in range(len(blocks)):
        start, end, row = blocks[number, block.START], blocks[number, block.END], counts[number]
        size = stops = commas = digits = capitals = symbols = shared = summarised = echoes = prices = state = gram = (
            ending
        ) = 0
        for position in range(start, end):
            byte = np.int64(text[position])
            kind = _BYTE_KINDS[byte]
            if byte >= 0xC2 and position + 1 < end:
                pair = byte << 8 | text[position + 1]
                triple = pair << 8 | text[position + 2]
                if triple in _WIDE_STOPS or pair in (0xD89F, 0xDB94):
                    kind = _STOP
                elif triple in (0xE38081, 0xEFBC8C) or pair == 0xD88C:
                    kind = _COMMA
                elif pair in (0xC2A9, 0xC2B7) or triple == 0xE280A2:
                    kind = _SYMBOL
                elif 0xC2A3 <= pair <= 0xC2A5 or 0xE282A0 <= triple <= 0xE282BF:
                    prices += 1
                elif triple == 0xE280A6:
                    kind = _ELLIPSIS
                elif pair == 0xE280 and 0x98 <= text[position + 2] <= 0x9F:
                    kind = _CLOSER
                elif 0xD090 <= pair <= 0xD0AF or 0xCE91 <= pair <= 0xCEA9:
                    kind = _CAPITAL
            if kind != _CONTINUATION:
                size += 5 if 0xE3 <= byte <= 0xED else 2
                stops += kind == _STOP and (byte > 127 or text[position + 1] <= 34)
                prices += byte == 36
                commas += kind == _COMMA
                digits += kind == _DIGIT
                capitals += kind == _CAPITAL
                symbols += kind == _SYMBOL
                ending = ending if kind == _CLOSER else _ELLIPSIS if byte == 46 == text[position - 1] else kind
            state = (state * 131 + byte) & 0xFFFFFFFFFF
            gram = (gram << 8 | byte | 32) & _GRAM
            shared += in_title[gram * _MIX >> 40 & 16383]
            summarised += in_summary[gram * _MIX >> 40 & 16383]
            if position - start >= 16:  # Whether these 18 bytes or so were on the page before.
                slot = ((gram * 31 + text[position - 8]) * 961 + text[position - 12] * 31 + text[position - 16]) * _MIX
                echoes += earlier[slot >> 32 & (slots - 1)]
                earlier[slot >> 32 & (slots - 1)] = 1
        hashes[number] = state % len(seen)
        row[EARLIER], row[ECHO] = seen[hashes[number]], echoes / max(end - start - 16, 1)
        row[PRICES], row[IN_SUMMARY] = prices > 0 and digits > 0, summarised / max(end - start, 20)
        seen[hashes[number]] += 1
        row[LINES], row[SIZE] = 1, max(size / 2, 1)
        row[LINKED] = row[SIZE] * blocks[number, block.LINK_BYTES] / max(end - start, 1)
        row[PROSE] = row[SIZE] - row[LINKED] if row[SIZE] - row[LINKED] >= _PROSE_SIZE else 0
        row[STOPS], row[COMMAS], row[DIGITS], row[CAPITALS] = stops, commas, digits, capitals
        row[SYMBOLS], row[ENDING], row[IN_TITLE] = symbols, ending, shared / max(end - start, 8)
    for number in range(len(blocks)):
        counts[number, REPEATS] = seen[hashes[number]]
    return counts
