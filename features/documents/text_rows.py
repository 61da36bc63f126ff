"""Writes text as a reader sees it into a row of bytes. These are compiled as parts of `html_scan.walk`."""

import numpy as np

from ...models.common.compiled import ReadOnlyVector, Vector, kernel_part

_SPACE, _TAB, _NEWLINE, _DASH, _AMPERSAND = b" \t\n-&"
_MAX_BLANK_LINES = 5
_SCRIPTS = np.zeros((2, 128, 3), np.uint8)
for _row, _forms in enumerate(("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿ", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎")):
    for _plain, _form in zip(b"0123456789+-=()n", _forms, strict=False):
        _SCRIPTS[_row, _plain] = list(_form.encode().ljust(3, b"\0"))


@kernel_part
def write(
    data: ReadOnlyVector[np.uint8],
    start: int,
    end: int,
    row: Vector[np.uint8],
    filled: int,
    blank_lines: Vector[np.uint8],
) -> int:
    """Appends text, unescaped and without soft hyphens. Each row starts with a line end.

    White space is collapsed, unless there are `blank_lines` to count the empty lines before each offset.
    """
    while start < end:
        byte, width = np.int64(data[start]), 1
        if byte == _AMPERSAND:  # Serialising makes only &amp; &lt; &gt; &quot; and &nbsp;
            first = data[start + 1]
            width = 5 if first == 97 else 4 if first == 108 or first == 103 else 6
            byte = 38 if first == 97 else 60 if first == 108 else 62 if first == 103 else 34 if first == 113 else 32
        elif byte >= 0xC2 and start + 1 < end:
            second, third = data[start + 1], data[start + 2]
            if byte == 0xC2 and second == 0xAD:
                start += 2
                continue
            is_space = third == 0x80 or (byte == 0xE2 and (third <= 0x8A or third in (0xA8, 0xA9, 0xAF)))
            if second == 0x80 and 0xE2 <= byte <= 0xE3 and is_space:
                byte, width = _SPACE, 3
        start += width
        if byte > _SPACE:
            row[filled] = byte
            filled += 1
        elif len(blank_lines) and byte == _NEWLINE:
            filled = _trimmed(row, filled)
            if row[filled - 1] == _NEWLINE:
                blank_lines[filled] = min(blank_lines[filled] + 1, _MAX_BLANK_LINES)
            filled = separate(row, filled, _NEWLINE)
        elif len(blank_lines) or row[filled - 1] > _SPACE:
            row[filled] = _TAB if byte == _TAB and len(blank_lines) else _SPACE
            filled += 1
    return filled


@kernel_part
def _trimmed(row: Vector[np.uint8], filled: int) -> int:
    while row[filled - 1] == _SPACE or row[filled - 1] == _TAB:
        filled -= 1
    return filled


@kernel_part
def separate(row: Vector[np.uint8], filled: int, separator: int) -> int:
    if separator == _NEWLINE:
        filled = _trimmed(row, filled)
    if row[filled - 1] <= _SPACE:
        return filled
    row[filled] = separator
    return filled + 1


@kernel_part
def raise_or_lower(
    row: Vector[np.uint8], start: int, end: int, is_sub: bool, room: int, plain: Vector[np.uint8]
) -> int:
    """Rewrites the end of the row as a superscript or subscript, in Unicode's own characters where it has them.

    `plain` is room to work in. Text that is longer than that stays as it is.
    """
    if not 0 < end - start <= len(plain) or end + 2 * (end - start) > room:
        return end
    count, has_forms = 0, True
    for position in range(start, end):
        byte = row[position]
        if byte == 0x92 and count >= 2 and row[position - 2] == 0xE2 and row[position - 1] == 0x88:  # A minus sign.
            count, byte = count - 2, _DASH
        plain[count] = byte
        count += 1
    spaced = plain[count - 1] == _SPACE
    for place in range(count - spaced):
        has_forms &= plain[place] < 128 and _SCRIPTS[int(is_sub), plain[place] & 127, 0] > 0
    if has_forms:
        for place in range(count - spaced):
            for byte in _SCRIPTS[int(is_sub), plain[place]]:
                row[start] = byte
                start += byte > 0
        row[start] = _SPACE
        return start + spaced
    # An exponent gets a caret. The endings of ordinal numbers (1st, 2e, 3o) and marks of footnotes do not.
    first = plain[0]
    is_variable = 98 <= first <= 122 and first != 101 and first != 111 and (count == 1 or plain[1] < 65)
    if is_sub or not 48 <= row[start - 1] <= 57 or not (is_variable or first == _DASH or 48 <= first <= 57):
        return end
    for position in range(end, start, -1):
        row[position] = row[position - 1]
    row[start] = 94
    return end + 1
