"""Compiled loops over a page as Lexbor serialises it: every element closed, every attribute in double quotes.

Walking Lexbor's tree from Python costs four times what parsing does. Here Python decides only what each *kind* of
start tag means (features/documents/elements.py), and these loops apply that to the page.
"""

from typing import Any

import numpy as np

from ...models.common.compiled import Matrix, ReadOnlyVector, Vector, kernel, kernel_part
from .block_kinds import FRAME, IN_MAIN, SIDEBAR
from .text_rows import raise_or_lower, separate, write

# Columns of a tag. An element of raw text is one tag, which ends after its end tag.
START, END, SIGNATURE, _NAME, HREF, _HREF_END, _LABEL, _LABEL_END = range(8)
# `walk` fills these. An element's number is that of its start tag. OPEN is the innermost open element after the tag,
# OFFSET the length of the visible text there, and WRITTEN the bytes of text, visible or not, just before the tag.
CONTEXT, OPEN, OFFSET, WRITTEN, CLOSED_AT, LINK = range(8, 14)
SHOWN = 14
"""If set, `walk` shows the element although it is hidden or a noscript."""
_END_TAG, _COMMENT = -1, -2

# Columns of a rule, and the values of the first.
ROLE, SETS, COLOUR, BACKGROUND, TAG, NUMBER, ROW_SPAN = range(7)
INLINE, BLOCK, CELL, ANCHOR, BREAK, IMAGE, EMBED, LEAF, NOTHING = range(9)
# Values of TAG. 0 is any other, and 1 to 6 are the headings. NUMBER is a cell's colspan, or a list's start.
P, LI, DD, DT, PREFORMATTED, QUOTE, TR, TD, TH, TABLE, UL, OL, DIV, SECTION, ARTICLE, MAIN = range(7, 23)
HEADER, FOOTER, NAV, ASIDE, FORM, FIGURE, CAPTION, BUTTON, LABEL, SELECT, TIME, SMALL = range(23, 35)
SPAN, A, STRONG, EM, CODE, SUP, SUB, INPUT = range(35, 43)

# The context adds these bits to a block's kind.
IN_LINK, EMPHASIS, PRE, NOSCRIPT, OPAQUE, UNSEEN, CLOAKED, IGNORED = (32 << shift for shift in range(8))
IN_GRID = IGNORED << 5
"""In a table of data, of which each row is one line."""
# These apply to one element, and are not inherited.
NOFOLLOW, IS_ARTICLE, IS_MARGIN, IS_TINY = (IGNORED << shift for shift in range(1, 5))

# What `walk` writes to, each in a row of its own.
TEXT, HIDDEN, _SKIPPED, STRESSED, ALTS, HREFS, ANCHORS, HIDDEN_KINDS, LINK_MARKS = range(9)
MARK_NOFOLLOW, MARK_HIDDEN = 1, 2
_MAX_ANCHOR_BYTES = 500
_MAX_SCRIPT_BYTES = 8  # Of a superscript or subscript.
MAX_COLUMNS = 1000
_SPACE, _TAB, _NEWLINE, _QUOTE, _LESS, _GREATER, _SLASH, _EQUALS, _DASH = b' \t\n"<>/=-'


def _hashed(*names: str) -> tuple[int, ...]:
    return tuple(sum(byte * 131**place for place, byte in enumerate(reversed(name.encode()))) % 2**31 for name in names)


_RAW = _hashed("script", "style", "xmp", "iframe", "noembed", "noframes", "plaintext", "title", "textarea")
_TELLING = _hashed(
    *("class", "id", "role", "style", "hidden", "bgcolor", "background", "color", "itemtype", "itemprop", "rel"),
    *("colspan", "rowspan", "start"),
)
_SCRIPT, _IFRAME, _ADDRESS, _SOURCE, _ALT, _TITLE, _WIDTH, _HEIGHT = _hashed(
    "script", "iframe", "href", "src", "alt", "title", "width", "height"
)
_FRAMES, _ACTIONS = _hashed("iframe", "frame", "embed"), _hashed("action", "formaction")
_OBJECT, _DATA = _hashed("object", "data")


# These end by themselves, so however many are left open, they do not nest.
_NAME_SLOTS = 1 << 14
_FLAT = np.isin(
    np.arange(_NAME_SLOTS),
    np.array(
        _hashed(
            *("p", "li", "dd", "dt", "td", "th", "tr", "tbody", "option", "a", "br", "hr", "img", "input", "meta"),
            *("link", "area", "col", "wbr", "source", "param", "track", "embed", "rp", "rt", "path", "use", "circle"),
            *("rect", "line", "polygon", "polyline", "ellipse", "stop"),
        )
    )
    % _NAME_SLOTS,
)


@kernel
def nesting(source: ReadOnlyVector[np.uint8]) -> int:
    """About how deep the elements of a page go, before it is parsed: the most that are open at once."""
    opened = np.zeros(_NAME_SLOTS, np.int32)
    depth = deepest = position = 0
    while position < len(source) - 2:
        position += 1
        if source[position - 1] != _LESS:
            continue
        closes, name = source[position] == _SLASH, 0
        position += closes
        while position < len(source) and (
            97 <= source[position] | 32 <= 122 or (name and 45 <= source[position] <= 58 and source[position] != _SLASH)
        ):
            name = (name * 131 + (np.int64(source[position]) | 32)) & 0x7FFFFFFF
            position += 1
        slot = name % _NAME_SLOTS
        if name and not _FLAT[slot]:
            step = -min(opened[slot], 1) if closes else 1
            opened[slot] += step
            depth += step
            deepest = max(deepest, depth)
    return deepest


@kernel_part
def _name_at(data: ReadOnlyVector[np.uint8], position: int, is_attribute: bool) -> tuple[Any, int]:
    """The hash of a name, and where it ends."""
    name = np.int64(data[position])
    position += 1
    while position < len(data) - 1 and data[position] > _SPACE and data[position] != _GREATER:
        if is_attribute and data[position] == _EQUALS:
            break
        name = (name * 131 + data[position]) & 0x7FFFFFFF
        position += 1
    return name, position


@kernel
def find_tags(data: ReadOnlyVector[np.uint8]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tags; their different signatures; and the attributes that may send a visitor elsewhere.

    A signature is a name with the attributes that matter, and ends in NUL. An attribute is given as the number
    of its tag, its start and its end. `data` ends in a tag.
    """
    size, most, quotes = len(data) - 1, 1, 1
    for byte in data:
        most += byte == _LESS
        quotes += byte == _QUOTE
    leads, lead_count = np.empty((quotes, 3), np.int32), 0
    tags = np.zeros((most, SHOWN + 1), np.int32)
    signatures, written = np.empty(size + 2, np.uint8), 0
    slots = 64
    while slots < 2 * most:
        slots *= 2
    known, numbers = np.zeros(slots, np.int64), np.empty(slots, np.int32)
    count = position = distinct = 0
    while position < size - 1:
        if data[position] != _LESS:
            position += 1
            continue
        tag, first = tags[count], data[position + 1]
        count += 1
        tag[START], tag[SIGNATURE] = position, _END_TAG if first == _SLASH else _COMMENT
        name, position = _name_at(data, position + 1 + (first == _SLASH), False)
        tag[_NAME] = name
        if first < 64:  # No letter: an end tag, a comment, or an instruction.
            is_comment = first == 33 and data[tag[START] + 2] == _DASH
            while position < size and not (
                data[position] == _GREATER
                and (not is_comment or (data[position - 1] == _DASH and data[position - 2] == _DASH))
            ):
                position += 1
            tag[END] = position = position + 1
            continue
        start, end, state = tag[START] + 1, written, np.int64(0)
        while True:
            for source in range(start, position):
                signatures[end] = data[source]
                state = (state ^ data[source]) * 0x100000001B3
                end += 1
            if position >= size - 2 or data[position] != _SPACE:
                break
            start = position
            attribute, value = _name_at(data, position + 1, True)
            position = value = min(value + 2, size - 1)
            while position < size - 1 and data[position] != _QUOTE:
                position += 1
            if attribute == _ADDRESS or (attribute == _SOURCE and not tag[HREF]):
                tag[HREF], tag[_HREF_END] = value, position
            elif attribute == _ALT or (attribute == _TITLE and not tag[_LABEL]):
                tag[_LABEL], tag[_LABEL_END] = value, position
            if value < position and (
                (data[start + 1] == 111 and data[start + 2] == 110)  # on…
                or (attribute == _ADDRESS and (data[value] | 32 == 106 or data[value] <= _SPACE))  # javascript:
                or (attribute == _SOURCE and name in _FRAMES)
                or (attribute == _DATA and name == _OBJECT)
                or attribute in _ACTIONS
            ):
                leads[lead_count, 0], leads[lead_count, 1], leads[lead_count, 2] = count - 1, start + 1, position
                lead_count += 1
            position += 1
            if not (attribute in _TELLING or (name == _IFRAME and attribute in (_WIDTH, _HEIGHT))):
                start = position
        slot = (state >> 20) & (slots - 1)
        while known[slot] and known[slot] != state | 1:
            slot = (slot + 1) & (slots - 1)
        if not known[slot]:
            known[slot], numbers[slot], signatures[end] = state | 1, distinct, 0
            distinct, written = distinct + 1, end + 1
        tag[SIGNATURE] = numbers[slot]
        escaped = 0  # Within `<!--`, a script may spell out another's start and end tags.
        while name in _RAW and position < size - 2:
            position += 1
            if data[position] == _LESS:
                closes = data[position + 1] == _SLASH
                inner, end = _name_at(data, position + 1 + closes, False)
                if inner == name and closes and escaped < 2:
                    position = end
                    break
                if name == _SCRIPT and data[position + 1] == 33 and data[position + 2] == _DASH:
                    escaped = max(escaped, 1)
                elif inner == name and escaped:
                    escaped = 2 - closes
            elif data[position] == _GREATER and data[position - 1] == _DASH and data[position - 2] == _DASH:
                escaped = 0
        tag[END] = position = position + 1
    return tags[:count], signatures[:written], leads[:lead_count]


@kernel_part
def _is_grid(tags: Matrix[np.int32], rules: Matrix[np.int32], table: int) -> bool:
    """Whether a table holds data, and does not lay out the page: it has columns, and its cells hold little markup."""
    rows = columns = widest = blocks = most_blocks = headers = 0
    for number in range(table + 1, len(tags)):
        if tags[number, _NAME] == tags[table, _NAME]:
            most = 12 if headers else 3 if rows > 1 else 0
            return tags[number, SIGNATURE] == _END_TAG and widest > 1 and most_blocks <= most
        if tags[number, SIGNATURE] >= 0:
            rule = rules[tags[number, SIGNATURE]]
            if 1 <= rule[TAG] <= 6 or rule[TAG] == PREFORMATTED or rule[TAG] == FORM:
                break
            if rule[TAG] == TR:
                rows, columns = rows + 1, 0
            elif rule[TAG] == TD or rule[TAG] == TH:
                columns, blocks, headers = columns + 1, 0, headers + (rule[TAG] == TH)
            elif columns and (rule[ROLE] == BLOCK or rule[ROLE] == BREAK):
                blocks += 1
            widest, most_blocks = max(widest, columns), max(most_blocks, blocks)
    return False


@kernel
def walk(
    data: ReadOnlyVector[np.uint8],
    tags: Matrix[np.int32],
    rules: Matrix[np.int32],
    rows: Matrix[np.uint8],
    blank_lines: Vector[np.uint8],
) -> tuple[np.ndarray, np.ndarray]:
    """Fills the rows, and counts the empty lines of preformatted text. Returns the rows' lengths, and the leaves.

    Each row, and `blank_lines`, needs room for the data and two bytes more.
    """
    filled = np.empty(len(rows), np.int64)
    for stream in range(len(rows)):
        rows[stream, 0], filled[stream] = _NEWLINE, 1
    leaves, leaf_count = np.empty(len(tags), np.int32), 0
    stack, depth = np.empty((len(tags) + 1, 4), np.int64), 0
    context = background = position = image = hidden_kind = 0
    collapse, script = blank_lines[:0], np.empty(_MAX_SCRIPT_BYTES, np.uint8)
    taken_until = np.zeros(MAX_COLUMNS, np.int64)  # For each column of a grid, the last row that a cell above covers.
    grid_row = column = tabs = 0
    for number in range(len(tags)):
        tag = tags[number]
        stream = _SKIPPED if context & (IGNORED | OPAQUE) else HIDDEN if context & UNSEEN else TEXT
        row, before = rows[stream], filled[stream]
        if position < tag[START]:
            blanks = blank_lines if context & PRE and stream == TEXT else collapse
            filled[stream] = write(data, position, tag[START], row, before, blanks)
            tag[WRITTEN] = max(filled[stream] - before, 0) if stream != _SKIPPED else 0
            if stream == TEXT and context & EMPHASIS:
                filled[STRESSED] = write(data, position, tag[START], rows[STRESSED], filled[STRESSED], collapse)
            hidden_kind |= (stream == HIDDEN) and (context & CLOAKED) > 0
        position, closes = tag[END], tag[SIGNATURE] == _END_TAG
        inner, behind, role, sets, name, text_start = context, background, INLINE, 0, 0, 0
        if closes and depth and tags[stack[depth - 1, 0], _NAME] == tag[_NAME]:
            depth -= 1
            tag, inner, behind, text_start = tags[stack[depth, 0]], stack[depth, 1], stack[depth, 2], stack[depth, 3]
            tag[CLOSED_AT] = number
        if tag[SIGNATURE] >= 0:
            rule = rules[tag[SIGNATURE]]
            role, sets, name = np.int64(rule[ROLE]), np.int64(rule[SETS]), np.int64(rule[TAG])
        if tag[SIGNATURE] >= 0 and not closes:
            rule = rules[tag[SIGNATURE]]
            behind = np.int64(rule[BACKGROUND]) if rule[BACKGROUND] else background
            sets &= ~(UNSEEN | FRAME) if tag[SHOWN] else -1
            inner |= sets & (2 * IGNORED - 1) & ~(0 if tag[HREF] else IN_LINK)
            if sets & IN_MAIN and not sets & IS_ARTICLE:
                inner &= ~(FRAME | SIDEBAR)  # An article in a sidebar is a teaser, but `main` is the content.
            elif sets & IS_MARGIN and context & IN_MAIN:
                inner = inner & ~FRAME | context & FRAME
            if rule[COLOUR] and rule[COLOUR] == behind:
                inner |= UNSEEN | CLOAKED
            if name == TABLE and not inner & PRE and _is_grid(tags, rules, number):
                inner, grid_row = inner | IN_GRID, grid_row + MAX_COLUMNS
        is_seen = not (context | inner) & (UNSEEN | IGNORED | OPAQUE)
        in_grid = context & inner & IN_GRID and name != TR and name != CAPTION
        if name == TR and not closes:
            grid_row, column, tabs = grid_row + 1, 0, 0
        elif in_grid and is_seen and not closes and name in (TD, TH):
            while column < MAX_COLUMNS and taken_until[column] >= grid_row:
                column += 1
            filled[TEXT] -= row[filled[TEXT] - 1] == _SPACE
            while tabs < column and filled[TEXT] < position:  # The row never holds more than was read.
                row[filled[TEXT]] = _TAB
                filled[TEXT], tabs = filled[TEXT] + 1, tabs + 1
            for _ in range(max(1, min(rules[tag[SIGNATURE], NUMBER], MAX_COLUMNS - column))):
                taken_until[min(column, MAX_COLUMNS - 1)] = grid_row + rules[tag[SIGNATURE], ROW_SPAN] - 1
                column += 1
        elif closes and is_seen and name in (SUP, SUB):
            plain_end = filled[TEXT]
            filled[TEXT] = raise_or_lower(row, text_start, plain_end, name == SUB, position, script)
            # The tags within move to the end, or their offsets could now lie inside a character.
            for within in range(stack[depth, 0] + 1, number if filled[TEXT] != plain_end else 0):
                if tags[within, OFFSET] > text_start:
                    tags[within, OFFSET] = filled[TEXT]
        if role in (BLOCK, BREAK, CELL) and (is_seen or stream != TEXT):
            ends_line = is_seen and role != CELL and not in_grid
            filled[stream] = separate(row, filled[stream], _NEWLINE if ends_line else _SPACE)
        if context & EMPHASIS and (role != INLINE or not inner & EMPHASIS):
            filled[STRESSED] = separate(rows[STRESSED], filled[STRESSED], _SPACE)
        tags[number, CONTEXT] = own = context if closes else inner
        tags[number, OFFSET], tags[number, OPEN] = filled[TEXT], stack[depth - 1, 0] if depth else 0
        if role == IMAGE and tag[_LABEL_END] > tag[_LABEL] and not own & (IGNORED | OPAQUE):
            image = number
            filled[ALTS] = write(data, tag[_LABEL], tag[_LABEL_END], rows[ALTS], filled[ALTS], collapse)
            filled[ALTS] = separate(rows[ALTS], filled[ALTS], _SPACE)
        elif (
            role == LEAF and not own & IGNORED and (not own & OPAQUE or (tag[_NAME] == _SCRIPT and not own & NOSCRIPT))
        ):
            leaves[leaf_count] = number
            leaf_count += 1
        elif tag[HREF] and not own & OPAQUE and (closes if role == ANCHOR else role == EMBED and not own & NOSCRIPT):
            for source in range(tag[HREF], tag[_HREF_END]):
                rows[HREFS, filled[HREFS]] = data[source]
                filled[HREFS] += data[source] not in (9, 10, 13)
            anchor, start = rows[ANCHORS], filled[ANCHORS]
            # Nested links repeat each other's text. The row never holds more than was read, so it cannot overflow.
            room = min(_MAX_ANCHOR_BYTES, position - start - 1)
            end = start
            for source in range(text_start, min(filled[stream], text_start + room) if closes else 0):
                anchor[end] = max(row[source], _SPACE)
                end += row[source] > _SPACE or anchor[end - 1] > _SPACE
            if end == start:
                label = tags[image] if closes and not tag[_LABEL] and image > stack[depth, 0] else tag
                last = min(label[_LABEL_END], label[_LABEL] + room)
                end = write(data, label[_LABEL], last, anchor, start, collapse)
            tag[LINK] = filled[LINK_MARKS]  # Counted from 1.
            filled[ANCHORS] = end - (anchor[end - 1] == _SPACE)
            hidden = (own & UNSEEN or sets & IS_TINY) and not own & IGNORED
            rows[LINK_MARKS, filled[LINK_MARKS]] = (MARK_NOFOLLOW if sets & NOFOLLOW else 0) + (
                MARK_HIDDEN if hidden else 0
            )
            rows[HREFS, filled[HREFS]] = anchor[filled[ANCHORS]] = _NEWLINE
            for stream in (HREFS, ANCHORS, LINK_MARKS):
                filled[stream] += 1
        if closes and context & ~inner & UNSEEN:
            if rows[HIDDEN, filled[HIDDEN] - 1] != _NEWLINE:
                rows[HIDDEN_KINDS, filled[HIDDEN_KINDS]] = hidden_kind
                filled[HIDDEN_KINDS] += 1
            filled[HIDDEN], hidden_kind = separate(rows[HIDDEN], filled[HIDDEN], _NEWLINE), 0
        if not closes and tag[SIGNATURE] >= 0 and role < BREAK:
            stream = _SKIPPED if inner & (IGNORED | OPAQUE) else HIDDEN if inner & UNSEEN else TEXT
            stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = (
                number,
                context,
                background,
                filled[stream],
            )
            depth += 1
            tag[OPEN] = number
        elif not closes:
            continue
        context, background = inner, behind
    for number in range(len(tags) - 2, -1, -1):  # White space that was trimmed later.
        tags[number, OFFSET] = min(tags[number, OFFSET], tags[number + 1, OFFSET])
    return filled, leaves[:leaf_count]
