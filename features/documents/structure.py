"""Reads the structure of a page's text: headings, lists, quotes, code, tables, links and emphasis."""

import numpy as np

from ...models.common.compiled import Matrix, Vector, kernel
from . import block_shapes as shape
from . import blocks as block
from . import html_scan as scan

_MAX_DEPTH = 8
_SPACE, _TAB = b" \t"
# What an element inherits. _UNIT is the paragraph, code or table that it is part of.
_STYLE, _QUOTES, _DEPTH, _LIST, _ITEM, _UNIT, _MARK, _LINK = range(8)
_NUMBER = 8  # Not inherited: a list's next number, or an item's own until its first block has used it.


@kernel
def read_shapes(states: Matrix[np.int32], blank_lines: Vector[np.uint8], blocks: Matrix[np.int32]) -> np.ndarray:
    shapes, last_unit = np.zeros((len(blocks), shape.SHAPE_COLUMNS), np.int16), -1
    for number in range(len(blocks)):
        state, row = states[blocks[number, block.OWNER]], shapes[number]
        row[shape.STYLE], row[shape.QUOTE_DEPTH], row[shape.LIST_DEPTH] = state[_STYLE], state[_QUOTES], state[_DEPTH]
        row[shape.ITEM], states[state[_ITEM], _NUMBER] = states[state[_ITEM], _NUMBER], 0
        follows = number > 0 and blocks[number, block.FIRST_TAG] - blocks[number - 1, block.LAST_TAG] <= 1
        if state[_UNIT] == last_unit and (follows or state[_STYLE]):  # Two line breaks end a paragraph.
            row[shape.JOINS] = 1 + blank_lines[blocks[number, block.START]]
        last_unit = state[_UNIT]
    return shapes


@kernel
def read_spans(
    tags: Matrix[np.int32],
    states: Matrix[np.int32],
    text: Vector[np.uint8],
    blocks: Matrix[np.int32],
    scores: Vector[np.uint8],
) -> tuple[np.ndarray, np.ndarray]:
    """The spans of the blocks that have a score, and the numbers of the page's links that they refer to."""
    most = len(tags) + len(blocks)
    spans, links = np.zeros((most, shape.SPAN_COLUMNS), np.int32), np.empty(most, np.int32)
    span_count = link_count = last_link = 0
    span_end = 1
    for number in range(len(blocks)):
        line, may_extend = blocks[number], False
        if not scores[number] or states[line[block.OWNER], _STYLE] == shape.CODE_LINE:
            continue
        for tag in range(line[block.FIRST_TAG], line[block.LAST_TAG] + 1):
            start = max(tags[tag, scan.OFFSET], line[block.START])
            end = min(tags[tag + 1, scan.OFFSET], line[block.END])
            while start < end and text[start] <= _SPACE:
                may_extend &= text[start] != _TAB
                start += 1
            while start < end and text[end - 1] <= _SPACE:
                end -= 1
            if start >= end:
                continue
            mark, link = states[tags[tag, scan.OPEN], _MARK], states[tags[tag, scan.OPEN], _LINK]
            last = spans[span_count - 1]
            if may_extend and link == last_link and (link or last[shape.MARK] == mark):
                last[shape.LENGTH] += end - span_end
                last[shape.MARK] = mark if last[shape.MARK] == mark else shape.PLAIN
            elif mark or link:
                span = spans[span_count]
                span[shape.GAP], span[shape.LENGTH] = start - span_end, end - start
                links[link_count], link_count, last_link = link - 1, link_count + (link > 0), link
                span[shape.MARK], span[shape.TARGET] = mark, link_count if link else 0
                span_count += 1
            else:
                may_extend = False
                continue
            span_end, may_extend = end, text[end] != _TAB and text[min(end + 1, len(text) - 1)] != _TAB
    return spans[:span_count], links[:link_count]


@kernel
def read_states(tags: Matrix[np.int32], rules: Matrix[np.int32]) -> np.ndarray:
    """For each element, the structure that it is part of."""
    states = np.zeros((len(tags), _NUMBER + 1), np.int32)
    for element in range(1, len(tags)):
        if tags[element, scan.OPEN] != element:
            continue
        state, rule, parent = states[element], rules[tags[element, scan.SIGNATURE]], tags[element - 1, scan.OPEN]
        for column in range(_NUMBER):
            state[column] = states[parent, column]
        name, context = rule[scan.TAG], tags[element, scan.CONTEXT]
        mark = shape.CODE if name == scan.CODE else shape.BOLD if name == scan.STRONG else int(name == scan.EM)
        state[_MARK] = max(state[_MARK], mark)
        if tags[element, scan.LINK]:
            state[_LINK] = tags[element, scan.LINK]
        if name == scan.CAPTION and state[_STYLE] == shape.TABLE_ROW:
            state[_STYLE] = shape.PARAGRAPH
        if state[_STYLE] >= shape.CODE_LINE or rule[scan.ROLE] != scan.BLOCK:
            continue
        state[_UNIT] = element
        if 1 <= name <= 6:
            state[_STYLE] = name
        elif name == scan.PREFORMATTED:
            state[_STYLE] = shape.CODE_LINE
        elif name == scan.TABLE and context & scan.IN_GRID:
            state[_STYLE] = shape.TABLE_ROW
        elif name == scan.QUOTE:
            state[_QUOTES], state[_DEPTH], state[_ITEM] = min(state[_QUOTES] + 1, _MAX_DEPTH), 0, 0
        elif name == scan.UL or name == scan.OL:
            state[_LIST], state[_NUMBER] = element, rule[scan.NUMBER] + 1 if name == scan.OL else 0
            # A list may stand directly inside another, and not in one of its items.
            state[_DEPTH] = min(state[_DEPTH] + (states[parent, _LIST] == parent and parent > 0), _MAX_DEPTH)
        elif name == scan.LI:
            following = states[state[_LIST], _NUMBER]
            state[_DEPTH], state[_ITEM] = min(state[_DEPTH] + 1, _MAX_DEPTH), element
            state[_NUMBER] = min(following, 32_000) if following else shape.BULLET
            states[state[_LIST], _NUMBER] += following > 0 and tags[element, scan.CONTEXT] & scan.UNSEEN == 0
    return states
