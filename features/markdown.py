"""Writes the main text of many pages as Markdown: CommonMark, with the tables of GitHub's dialect."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..models.common.compiled import Matrix, ReadOnlyMatrix, ReadOnlyVector, Vector, kernel, kernel_part
from .documents import block_shapes as shape
from .text.tokens import utf8_buffers

_SPACE, _TAB, _NEWLINE, _BACKSLASH, _BACKTICK, _STAR, _BAR, _HASH, _DASH = b" \t\n\\`*|#-"
_MAX_PADDED_CELLS = 32


def _byte_set(members: bytes) -> np.ndarray:
    return np.isin(np.arange(256), list(members))


_WORD = _byte_set(bytes(byte for byte in range(128) if chr(byte).isalnum()))
_MAY_BE_MARKUP = _byte_set(b"\\`*_[]<&~|#!\t")
_STARTS_MARKUP = _byte_set(b"#>+-=:")
_MAY_TOUCH_EMPHASIS = _byte_set(b",.:;!?()\"'")


class Structure(NamedTuple):
    """Of many pages, end to end. features/documents/block_shapes.py describes the rows."""

    shapes: np.ndarray
    spans: np.ndarray
    span_starts: np.ndarray
    targets: pa.ListArray
    """For each page, the addresses that its spans refer to."""


def markdown_of(texts: pa.Array, block_starts: np.ndarray, is_kept: np.ndarray, structure: Structure) -> pa.Array:
    data, offsets = utf8_buffers(texts)
    addresses = (*utf8_buffers(structure.targets.flatten()), np.array(structure.targets.offsets, np.int64))
    size = 2 * (offsets[-1] - offsets[0]) + len(addresses[0])
    lines, indents = np.empty((np.diff(block_starts).max(initial=0) + 2, 3), np.int64), np.zeros(16, np.int64)
    ends = np.zeros(len(offsets), np.int64)
    while True:  # At most twice: a pass that runs out of room still counts the bytes.
        out = np.empty(size + 1, np.uint8)
        _write_pages(out, ends, data, offsets, block_starts, is_kept, *structure[:3], *addresses, lines, indents)
        if (size := ends[-1]) < len(out):
            return pa.Array.from_buffers(pa.large_string(), len(texts), [None, pa.py_buffer(ends), pa.py_buffer(out)])


@kernel_part
def _put(out: Vector[np.uint8], at: int, byte: int, times: int) -> int:
    for place in range(at, min(at + times, len(out))):
        out[place] = byte
    return at + max(times, 0)


@kernel
def _write_pages(
    out: Vector[np.uint8],
    ends: Vector[np.int64],
    data: ReadOnlyVector[np.uint8],
    offsets: ReadOnlyVector[np.int64],
    block_starts: Vector[np.int64],
    is_kept: Vector[np.bool],
    shapes: ReadOnlyMatrix[np.int16],
    spans: ReadOnlyMatrix[np.int32],
    span_starts: Vector[np.int64],
    addresses: ReadOnlyVector[np.uint8],
    address_starts: ReadOnlyVector[np.int64],
    page_addresses: Vector[np.int64],
    lines: Matrix[np.int64],
    indents: Vector[np.int64],
) -> None:
    for page in range(len(offsets) - 1):
        first, last = block_starts[page], block_starts[page + 1]
        ends[page + 1] = _write_page(
            out,
            ends[page],
            data[offsets[page] : offsets[page + 1]],
            is_kept[first:last],
            shapes[first:last],
            spans[span_starts[page] : span_starts[page + 1]],
            addresses,
            address_starts[page_addresses[page] : page_addresses[page + 1] + 1],
            lines,
            indents,
        )


@kernel_part
def _write_page(
    out: Vector[np.uint8],
    at: int,
    text: ReadOnlyVector[np.uint8],
    is_kept: Vector[np.bool],
    shapes: ReadOnlyMatrix[np.int16],
    spans: ReadOnlyMatrix[np.int32],
    addresses: ReadOnlyVector[np.uint8],
    address_starts: ReadOnlyVector[np.int64],
    lines: Matrix[np.int64],
    indents: Vector[np.int64],
) -> int:
    """The last two are room to work in.

    `lines` gets each block's start, its tabs and its longest run of backticks. `indents` gets the width of the open
    list items' markers, together.
    """
    for number in range(len(shapes) + 2):
        lines[number, 0] = lines[number, 1] = lines[number, 2] = 0
    number = run = indents[0] = 0
    for position in range(len(text)):
        run = run + 1 if text[position] == _BACKTICK else 0
        if text[position] == _NEWLINE and number < len(shapes):
            number += 1
            lines[number, 0] = position + 1
        elif run or text[position] == _TAB:
            lines[number, 1], lines[number, 2] = lines[number, 1] + (run == 0), max(lines[number, 2], run)
    lines[number + 1, 0] = len(text) + 1
    begin, first, depth, quotes, item, item_depth, span, span_end = at, 0, 0, 0, 0, 0, 0, 0
    while first < len(shapes):
        own, style, last, tabs, ticks, is_first = shapes[first], shapes[first, shape.STYLE], first, 0, 2, True
        while last < len(shapes) and (last == first or shapes[last, shape.JOINS]):
            if is_kept[last]:
                tabs, ticks = max(tabs, lines[last, 1]), max(ticks, lines[last, 2])
            last += 1
        if own[shape.ITEM] or own[shape.LIST_DEPTH] < item_depth:  # An item's marker waits for a block that is kept.
            item, item_depth = own[shape.ITEM], own[shape.LIST_DEPTH]
        for number in range(first, last):
            if not is_kept[number]:
                continue
            start, end = lines[number, 0], lines[number + 1, 0] - 1
            if is_first:
                if at > begin and not (item and depth and quotes == own[shape.QUOTE_DEPTH] and item_depth <= depth):
                    at = _new_line(out, at, min(quotes, own[shape.QUOTE_DEPTH]), 0)
                depth = min(depth if quotes == own[shape.QUOTE_DEPTH] else 0, own[shape.LIST_DEPTH] - (item != 0), 14)
                quotes = own[shape.QUOTE_DEPTH]
                at = _new_line(out, at, quotes, indents[depth]) if at > begin else _quote(out, at, quotes)
                if item:
                    marker, depth = at, depth + 1
                    at = _put(out, _put_marker(out, at, item), _SPACE, 1)
                    indents[depth], item = indents[depth - 1] + at - marker, 0
                if style == shape.CODE_LINE:
                    at = _new_line(out, _put(out, at, _BACKTICK, ticks + 1), quotes, indents[depth])
                elif 1 <= style <= 6:
                    at = _put(out, _put(out, at, _HASH, style), _SPACE, 1)
            elif 1 <= style <= 6:
                at = _put(out, at, _SPACE, 1)
            else:
                joins = shapes[number, shape.JOINS] if style == shape.CODE_LINE else 1
                at = _put(out, at, _SPACE, 2 * (style == shape.PARAGRAPH))  # A line break.
                for _ in range(joins):
                    at = _new_line(out, at, quotes, indents[depth])
            if style == shape.TABLE_ROW:
                at = _put(out, _put(out, at, _BAR, 1), _SPACE, 1)
            position = start
            while span < len(spans) and span_end + spans[span, shape.GAP] < end:
                opening = span_end + spans[span, shape.GAP]
                span_end, target = opening + spans[span, shape.LENGTH], spans[span, shape.TARGET]
                if position <= opening and span_end <= end and style != shape.CODE_LINE:
                    known = 0 < target < len(address_starts)
                    address = addresses[address_starts[target - 1] : address_starts[target]] if known else addresses[:0]
                    at = _put_text(out, at, text, position, opening, start, style)
                    at = _put_span(out, at, text, opening, span_end, start, style, spans[span, shape.MARK], address)
                    position = span_end
                span += 1
            at = _put_text(out, at, text, position, end, start, style)
            if style == shape.TABLE_ROW:
                missing = tabs - lines[number, 1]
                for _ in range(1 + (missing if is_first else min(missing, _MAX_PADDED_CELLS))):
                    at = _put(out, _put(out, at, _SPACE, 1), _BAR, 1)
                if is_first:
                    at = _put(out, _new_line(out, at, quotes, indents[depth]), _BAR, 1)
                    for _ in range(tabs + 1):
                        at = _put(out, _put(out, at, _DASH, 3), _BAR, 1)
            is_first = False
        if style == shape.CODE_LINE and not is_first:
            at = _put(out, _new_line(out, at, quotes, indents[depth]), _BACKTICK, ticks + 1)
        first = last
    return at


@kernel_part
def _quote(out: Vector[np.uint8], at: int, quotes: int) -> int:
    return _put(out, _put(out, at, 62, quotes), _SPACE, min(quotes, 1))


@kernel_part
def _new_line(out: Vector[np.uint8], at: int, quotes: int, indent: int) -> int:
    return _put(out, _quote(out, _put(out, at, _NEWLINE, 1), quotes), _SPACE, indent)


@kernel_part
def _put_marker(out: Vector[np.uint8], at: int, item: int) -> int:
    if item == shape.BULLET:
        return _put(out, at, _DASH, 1)
    for power in (10_000, 1000, 100, 10, 1):
        at = _put(out, at, 48 + (item - 1) // power % 10, int(item > power or power == 1))
    return _put(out, at, 46, 1)


@kernel_part
def _put_text(
    out: Vector[np.uint8], at: int, text: ReadOnlyVector[np.uint8], start: int, end: int, line: int, style: int
) -> int:
    """Escapes what would be read as markup. `line` is where the block starts."""
    opener = line  # The one character that could make the line a heading, a quote, a list or a rule.
    while opener < min(end, line + 10) and 48 <= text[opener] <= 57:
        opener += 1
    if opener < end and opener > line:
        is_spaced = opener + 1 == len(text) or text[opener + 1] <= _SPACE
        opener = opener if (text[opener] == 46 or text[opener] == 41) and is_spaced else -1
    elif opener < end and not _STARTS_MARKUP[text[opener]]:
        opener = -1
    for position in range(start, end):
        byte = text[position]
        if style != shape.CODE_LINE and (_MAY_BE_MARKUP[byte] or position == opener):
            following = text[position + 1] if position + 1 < end else 0
            if byte == _TAB:
                at = _put(out, _put(out, at, _SPACE, 1), _BAR, int(style == shape.TABLE_ROW))
                byte = _SPACE
            elif position == opener:
                at = _put(out, at, _BACKSLASH, int(style == shape.PARAGRAPH or byte == _HASH))
            elif not (
                (byte == 95 and position > start and _WORD[text[position - 1]] and _WORD[following])  # snake_case
                or (byte == _HASH and (style == shape.PARAGRAPH or text[position - 1] != _SPACE))
                or ((byte == 38 or byte == 60) and following == _SPACE)
                or (byte == 33 and (following or end == len(text) or text[end] <= _SPACE))  # Before a link: an image.
            ):
                at = _put(out, at, _BACKSLASH, 1)
        if at < len(out):
            out[at] = byte
        at += 1
    return at


@kernel_part
def _put_span(
    out: Vector[np.uint8],
    at: int,
    text: ReadOnlyVector[np.uint8],
    start: int,
    end: int,
    line: int,
    style: int,
    mark: int,
    address: ReadOnlyVector[np.uint8],
) -> int:
    """A mark is left out where Markdown would not read it as one."""
    is_link = len(address) > 0
    at = _put(out, at, 91, int(is_link))
    written = out[min(at, len(out)) - 1] if at else _SPACE
    if mark == shape.CODE:
        is_safe = written != _BACKTICK
        for byte in text[start:end]:
            is_safe &= byte != _BACKTICK and (byte != _BAR or style != shape.TABLE_ROW)
    else:
        before = text[start - 1] if start and not is_link else _SPACE
        after = text[end] if end < len(text) and not is_link else _SPACE
        opens = before <= _SPACE or (_MAY_TOUCH_EMPHASIS[before] and _WORD[text[start]])
        closes = after <= _SPACE or (_MAY_TOUCH_EMPHASIS[after] and _WORD[text[end - 1]])
        is_safe = opens and closes and text[start] != 0xC2 and text[end - 1] != 0xA0 and not 1 <= style <= 6
    if mark == shape.CODE and is_safe:
        at = _put_text(out, _put(out, at, _BACKTICK, 1), text, start, end, line, shape.CODE_LINE)
        at = _put(out, at, _BACKTICK, 1)
    else:
        stars = mark if is_safe else 0
        at = _put(out, _put_text(out, _put(out, at, _STAR, stars), text, start, end, line, style), _STAR, stars)
    if is_link:
        at = _put(out, _put(out, at, 93, 1), 40, 1)
        for byte in address:
            at = _put(out, _put(out, at, _BACKSLASH, int(byte in (40, 41, _BACKSLASH, _BAR, _BACKTICK))), byte, 1)
        at = _put(out, at, 41, 1)
    return at
