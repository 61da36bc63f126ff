"""Finds the blocks (the lines of a page's visible text) in the tags that `html_scan.walk` has filled in."""

from typing import NamedTuple

import numpy as np

from ...models.common.compiled import Matrix, Vector, kernel
from . import html_scan as scan
from .block_kinds import FRAME, HEADING, IN_MAIN, LINKS_ONLY, SIDEBAR

# Columns of a block. OWNER is the innermost element around all of its text, and FIRST_TAG the last tag before that.
START, END, KIND, OWNER, FIRST_TAG, LAST_TAG, LINK_BYTES, LINKS, STRESSED_BYTES = range(9)
_SPACE, _NEWLINE = b" \n"


class ScannedPage(NamedTuple):
    html: np.ndarray
    tags: np.ndarray
    rules: np.ndarray
    signatures: np.ndarray
    text: np.ndarray
    """UTF-8, with a line end before the first block and after each."""
    blank_lines: np.ndarray
    blocks: np.ndarray


@kernel
def find_blocks(tags: Matrix[np.int32], text: Vector[np.uint8]) -> np.ndarray:
    count = 0
    for position in range(1, len(text)):
        count += text[position] == _NEWLINE
    blocks = np.zeros((count + 1, STRESSED_BYTES + 1), np.int32)
    blocks[0, START], count, is_started, context, around = 1, 0, False, 0, 0
    for number in range(len(tags) - 1):
        element = tags[number, scan.OPEN]
        around = min(around, element)  # An ancestor has a lower number.
        position, end = tags[number, scan.OFFSET], tags[number + 1, scan.OFFSET]
        while position < end:
            block, start, has_text = blocks[count], position, False
            while position < end and text[position] != _NEWLINE:
                has_text |= text[position] > _SPACE
                position += 1
            if has_text:
                if not is_started:
                    block[FIRST_TAG], around, is_started = number, element, True
                block[OWNER], block[LAST_TAG], context = around, number, tags[element, scan.CONTEXT]
                block[LINK_BYTES] += position - start if context & scan.IN_LINK else 0
                block[STRESSED_BYTES] += position - start if context & scan.EMPHASIS else 0
            if position < end:
                all_link = 10 * block[LINK_BYTES] >= 7 * (position - block[START])
                block[KIND] = context & (FRAME | SIDEBAR | HEADING | IN_MAIN) | (LINKS_ONLY if all_link else 0)
                block[END], count, is_started, position = position, count + 1, False, position + 1
                blocks[count, START] = position
        blocks[count, LINKS] += is_started and tags[number + 1, scan.LINK] > 0
    return blocks[:count]
