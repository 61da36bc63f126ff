"""Measures each block of a page for the model of main text: its text, markup, place and neighbours.

No measure reads a word of the text, so they mean the same in any language. Train the model again after a change here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...models.common.compiled import Matrix, ReadOnlyVector, Vector, kernel
from ...models.extraction.context import HOLDER, LEVELS, LIKE, PageBlocks, common_ancestors
from . import blocks as block
from . import html_scan as scan
from .block_counts import (
    CAPITALS,
    COMMAS,
    DIGITS,
    EARLIER,
    ECHO,
    ENDING,
    H1,
    HEADINGS,
    IN_SUMMARY,
    IN_TITLE,
    LINES,
    LINKED,
    OWN_PROSE,
    PRICES,
    PROSE,
    REPEATS,
    SIZE,
    STOPS,
    SYMBOLS,
    count_blocks,
)
from .block_kinds import FRAME, IN_MAIN, SIDEBAR
from .element_names import GROUPS, WORDS, groups_of

_DECLARED_KINDS = (
    ("article", "blogposting"),
    ("product",),
    ("forum", "qapage", "discourse"),
    ("collection", "itemlist"),
)
_LINKED_KINDS = (("forum", "/thread", "/discussion/", "/member", "/user", "user?"), ("/product", "/collection", "/p/"))

_TAG_GROUPS = np.zeros(scan.INPUT + 1, np.int64)
_ANCESTORS = (
    *(scan.ARTICLE, scan.MAIN, scan.HEADER, scan.FOOTER, scan.NAV, scan.ASIDE, scan.FORM, scan.FIGURE, scan.QUOTE),
    *(scan.LI, scan.TABLE, scan.PREFORMATTED, scan.SECTION, scan.SELECT),
)
_TAG_GROUPS[list(_ANCESTORS)] = 1 << len(GROUPS) + np.arange(len(_ANCESTORS))
_GROUPS = len(GROUPS) + len(_ANCESTORS)
_PAGE_GROUPS = tuple(list(GROUPS).index(name) for name in ("comments", "post", "forum", "card", "product", "byline"))
_NAMED_BOILERPLATE = sum(
    1 << list(GROUPS).index(name) for name in ("comments", "menu", "footer", "side", "related", "dialog", "offer")
)
_NEIGHBOURS = (-2, -1, 1, 2)
_COMMENTS = 1 << list(GROUPS).index("comments")
BLOCK_SIZE, HOLDER_TAG, EARLIER_COPIES, IN_COMMENTS, DECLARES_FORUM, FORUM_LINKS = 0, 12, 42, 56, 59, 61
"""Columns of the features."""
TAG_VALUES = (2 ** (np.arange(scan.INPUT + 1) / 4)).astype(np.float32)
"""A tag as a feature. The values stay apart on the model's log scale."""
FEATURES = (
    57 + len(_DECLARED_KINDS) + len(_LINKED_KINDS) + 5 * len(_NEIGHBOURS) + 7 * LEVELS + _GROUPS + len(_PAGE_GROUPS)
)


class PageHints(NamedTuple):
    """What a page says of itself outside its text."""

    title: str
    summary: str
    schema_types: Sequence[str]
    hrefs: Sequence[str]


def measure(page: block.ScannedPage, hints: PageHints) -> PageBlocks:
    """The page has at least one block."""
    counts = count_blocks(page, hints.title, hints.summary)
    declared, sample = " ".join(hints.schema_types).lower(), hints.hrefs[:: len(hints.hrefs) // 200 + 1]
    addresses = " ".join(sample)
    kinds = [float(any(map(declared.__contains__, words))) for words in _DECLARED_KINDS]
    kinds += [sum(map(addresses.count, words)) / (len(sample) + 1) for words in _LINKED_KINDS]
    groups = groups_of(page.signatures, len(page.rules), WORDS)
    return PageBlocks(
        *measure_blocks(page.html, page.tags, page.rules, groups, page.blocks, counts, np.array(kinds, np.float32))
    )


@kernel
def measure_blocks(
    html: ReadOnlyVector[np.uint8],
    tags: Matrix[np.int32],
    rules: Matrix[np.int32],
    groups: Vector[np.int64],
    blocks: Matrix[np.int32],
    counts: Matrix[np.float32],
    kinds: Vector[np.float32],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(blocks, FEATURES); each block's places; and the parent of each element that holds text.

    Elements are numbered anew, among those that hold text. There is at least one block.
    """
    lines = len(blocks)
    index = np.zeros(len(tags), np.int32)
    for line in range(lines):
        element = blocks[line, block.OWNER]
        while element and not index[element]:
            index[element], element = 1, tags[element - 1, scan.OPEN]
    elements, count = np.zeros(len(tags), np.int32), 1
    for element in range(1, len(tags)):
        if index[element]:
            index[element], elements[count], count = count, element, count + 1
    parents, holders, names = np.zeros(count, np.int32), np.zeros(count, np.int32), np.zeros(count, np.int32)
    ranks, paths = np.zeros(count, np.int32), np.zeros(count, np.int64)
    twins, twin_slots = np.zeros(8 * count + 1, np.int32), np.zeros(count, np.int64)
    for own in range(1, count):
        signature = tags[elements[own], scan.SIGNATURE]
        parents[own] = parent = index[tags[elements[own] - 1, scan.OPEN]]
        names[own] = rules[signature, scan.TAG]
        holders[own] = own if rules[signature, scan.ROLE] == scan.BLOCK else holders[parent]
        paths[own] = (paths[parent] * 1000003 + names[own] + 64 * groups[signature]) & 0xFFFFFFFFFF
        twin_slots[own] = (paths[own] + parent * 7919) % len(twins)
        twins[twin_slots[own]] += 1
        ranks[own] = twins[twin_slots[own]]

    sums = np.zeros((count, OWN_PROSE + 1), np.float32)
    like_sums = np.zeros((8 * lines + 1, PROSE + 1), np.float32)
    so_far = np.zeros((lines + 1, PROSE + 1), np.float32)
    places = np.zeros((lines, HOLDER + 1), np.int32)
    headline, headline_score, prices = 0, -1.0, 0.0
    for line in range(lines):
        owner, row = index[blocks[line, block.OWNER]], counts[line]
        name = names[holders[owner]]
        row[HEADINGS], row[H1] = 1 <= name <= 6, name == 1
        places[line, LIKE], places[line, HOLDER] = paths[holders[owner]] % len(like_sums), holders[owner]
        for column in range(OWN_PROSE):
            sums[owner, column] += row[column]
        for column in range(PROSE + 1):
            like_sums[places[line, LIKE], column] += row[column]
            so_far[line + 1, column] = so_far[line, column] + row[column]
        prices += row[PRICES]
        score = row[H1] + 0.4 * row[HEADINGS] + row[IN_TITLE] * min(row[SIZE], 40) / 30 - row[LINKED] / 200
        if score > headline_score:
            headline, headline_score = line, score
    for own in range(count - 1, 0, -1):
        for column in range(OWN_PROSE):
            sums[parents[own], column] += sums[own, column]
    page, all_prose = sums[0], sums[0, PROSE] + 1

    # For each element: the next ancestor with more blocks, and the share of the page in its nearest one of each group.
    wider, repeats = np.zeros(count, np.int32), np.zeros(count, np.int32)
    shares, is_named = np.zeros((count, _GROUPS), np.float32), np.zeros(count, np.int32)
    on_page = np.zeros(_GROUPS, np.float32)
    for own in range(1, count):
        parent = parents[own]
        wider[own] = parent if sums[parent, LINES] > sums[own, LINES] else wider[parent]
        is_record = sums[own, LINES] > 1 and twins[twin_slots[own]] > 1
        repeats[own] = own if is_record else repeats[parent]
        bits = groups[tags[elements[own], scan.SIGNATURE]] | _TAG_GROUPS[names[own]]
        share = 0.002 + (sums[own, PROSE] + 0.1 * sums[own, SIZE]) / (page[PROSE] + 0.1 * page[SIZE])
        is_named[own] = is_named[parent] or (bits & _NAMED_BOILERPLATE > 0 and share < 0.85)
        for group in range(_GROUPS):
            has = bits >> group & 1
            shares[own, group] = share if has else shares[parent, group]
            on_page[group] += has

    # The core is the element that holds the most prose directly.
    core = 0
    for line in range(lines):
        owner = index[blocks[line, block.OWNER]]
        holder = holders[owner]
        container = holder if sums[holder, LINES] > 1 else wider[holder]
        weight = 0.2 if is_named[owner] or blocks[line, block.KIND] & (FRAME | SIDEBAR) else 1.0
        places[line, 0] = container
        for level in range(1, LEVELS):
            places[line, level] = wider[places[line, level - 1]]
        for level in range(2):
            own = places[line, level]
            sums[own, OWN_PROSE] += weight * counts[line, PROSE] / (1 + level)
            core = own if sums[own, OWN_PROSE] > sums[core, OWN_PROSE] else core
    with_core, with_headline = np.zeros(count, np.int32), np.zeros(count, np.int32)
    common_ancestors(parents, core, with_core)
    common_ancestors(parents, int(index[blocks[headline, block.OWNER]]), with_headline)
    outermost, is_thread = np.zeros(count, np.int32), np.zeros(count, np.int32)
    for own in range(1, count):  # One element named so may be a manual's chapter on comments. A thread has entries.
        outermost[own] = outer = outermost[parents[own]]
        is_block = holders[own] == own or sums[own, LINES] > 1
        if groups[tags[elements[own], scan.SIGNATURE]] & _COMMENTS and is_block and with_headline[own] != own:
            outermost[own] = outer or own
            is_thread[outermost[own]] |= outer > 0 or repeats[own] == own or names[own] in (scan.ARTICLE, scan.LI)
    core_first, core_last = lines, 0
    for line in range(lines):
        if with_core[places[line, HOLDER]] == core:
            core_first, core_last = min(core_first, line), line

    X = np.zeros((lines, FEATURES), np.float32)
    last_heading = 0
    for line in range(lines):
        own, row, out = blocks[line], counts[line], X[line]
        owner, size = index[own[block.OWNER]], row[SIZE]
        holder, like, record = holders[owner], like_sums[places[line, LIKE]], repeats[owner]
        last_heading = line if row[HEADINGS] else last_heading
        images = inputs = local_links = 0
        previous = blocks[line - 1, block.LAST_TAG] if line else 0
        for number in range(max(previous, own[block.FIRST_TAG] - 30), own[block.LAST_TAG] + 1):
            if tags[number, scan.SIGNATURE] >= 0:
                images += rules[tags[number, scan.SIGNATURE], scan.ROLE] == scan.IMAGE
                inputs += rules[tags[number, scan.SIGNATURE], scan.TAG] == scan.INPUT
                local_links += tags[number, scan.LINK] > 0 and html[tags[number, scan.HREF]] == 35
        low, high = max(line - 5, 0), min(line + 6, lines)
        near_size = so_far[high, SIZE] - so_far[low, SIZE]
        from_headline = (so_far[line, PROSE] - so_far[headline, PROSE]) / all_prose
        # Its text.
        out[0], out[1], out[2], out[3] = size, row[LINKED] / size, own[block.LINKS], row[STOPS]
        out[4], out[5], out[6], out[7] = row[COMMAS] / size, row[DIGITS] / size, row[SYMBOLS], row[ENDING]
        out[8], out[9], out[10] = row[CAPITALS] / size, row[REPEATS], row[IN_TITLE]
        out[11] = own[block.STRESSED_BYTES] / (own[block.END] - own[block.START] + 1)
        # Its markup.
        out[12], out[13] = TAG_VALUES[names[holder]], TAG_VALUES[names[owner]]
        out[14], out[15] = own[block.KIND] & (FRAME | SIDEBAR), own[block.KIND] & IN_MAIN
        out[16], out[17] = own[block.FIRST_TAG] - previous, own[block.LAST_TAG] - own[block.FIRST_TAG]
        out[18], out[19], out[20] = images, inputs, local_links
        # Its place on the page, and the blocks near it and like it.
        out[21], out[22] = so_far[line, PROSE] / all_prose, (page[PROSE] - so_far[line + 1, PROSE]) / all_prose
        out[23], out[24] = max(line - headline + 3, 0), max(from_headline, 0)
        out[25], out[26] = near_size / (high - low), (so_far[high, LINKED] - so_far[low, LINKED]) / near_size
        out[27], out[28], out[29] = like[LINES], like[SIZE] / like[LINES], like[LINKED] / like[SIZE]
        out[30], out[31] = like[PROSE] / all_prose, sums[with_core[owner], SIZE] / sums[core, SIZE]
        out[32], out[33] = max(core_first - line, 0), max(line - core_last, 0)
        out[34] = (all_prose - sums[with_headline[owner], PROSE]) / all_prose
        out[35], out[36] = twins[twin_slots[record]], sums[record, SIZE] / sums[record, LINES] if record else 0
        out[37], out[38] = sums[core, OWN_PROSE] / all_prose, page[PROSE] / page[SIZE]
        out[39], out[40] = row[PROSE] / all_prose, line - last_heading
        out[41] = sums[with_core[places[last_heading, HOLDER]], SIZE] / sums[core, SIZE]
        # What it repeats, the headline, and the record (a tile or a post) that it is part of.
        out[42], out[43], out[44], out[45] = row[EARLIER], row[ECHO], row[IN_SUMMARY], row[PRICES]
        out[46], out[47], out[48] = prices, sums[with_headline[owner], LINES], max(headline - line, 0)
        out[49], out[50] = so_far[line, PROSE] - so_far[min(headline, line), PROSE], page[PROSE]
        out[51], out[52] = sums[record, PROSE] / all_prose, sums[record, LINKED] / sums[record, SIZE]
        out[53], out[54] = sums[parents[record], PROSE] / all_prose, ranks[record]
        out[55] = sums[with_headline[core], PROSE] / (sums[core, PROSE] + 1)
        out[IN_COMMENTS] = is_thread[outermost[holder]]
        column = 57
        for kind in kinds:
            out[column] = kind
            column += 1
        # Its neighbours, its ancestors, their names, and the names on the whole page.
        for step in _NEIGHBOURS:
            if 0 <= line + step < lines:
                other = counts[line + step]
                out[column], out[column + 1] = other[SIZE], other[LINKED] / other[SIZE]
                out[column + 2], out[column + 3] = other[ENDING], other[HEADINGS]
                out[column + 4] = places[line + step, 0] == places[line, 0]
            column += 5
        for level in range(LEVELS):
            around = sums[places[line, level]]
            out[column], out[column + 1] = around[LINES], around[SIZE] / around[LINES]
            out[column + 2], out[column + 3] = around[LINKED] / around[SIZE], around[PROSE] / all_prose
            out[column + 4], out[column + 5] = around[HEADINGS] / around[LINES], around[STOPS] / around[LINES]
            out[column + 6] = around[OWN_PROSE] / (sums[core, OWN_PROSE] + 1)
            column += 7
        for group in range(_GROUPS):
            out[column + group] = shares[owner, group]
        column += _GROUPS
        for group in _PAGE_GROUPS:
            out[column] = on_page[group]
            column += 1
    return X, places, parents
