"""Measures each block of a page for the model of main text: its text, markup, place and neighbours.

No measure reads a word of the text, so they mean the same in any language. Train the model again after a change here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ...models.extraction.context import HOLDER, LEVELS, LIKE, PageBlocks, common_ancestors
from . import blocks as block
from . import html_scan as scan
from .block_kinds import FRAME, IN_MAIN, SIDEBAR
from .element_names import GROUPS, WORDS, groups_of

# What is summed over an element's blocks. Prose is the text outside links, in blocks that are long enough.
_LINES, _SIZE, _LINKED, _PROSE, _HEADINGS, _H1, _STOPS, _OWN_PROSE = range(8)
_COMMAS, _DIGITS, _CAPITALS, _SYMBOLS, _ENDING, _REPEATS, _EARLIER, _ECHO, _PRICES, _IN_SUMMARY, _IN_TITLE = range(
    8, 19
)
_PROSE_SIZE = 50
_GRAM, _MIX = (1 << 48) - 1, 0x2545F4914F6CDD1D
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
SIZE, EARLIER_COPIES, IN_COMMENTS, DECLARES_FORUM, FORUM_LINKS = 0, 42, 56, 59, 61
"""Columns of the features."""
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
    counts = text_counts(page.text, page.blocks, _grams(_utf8(hints.title)), _grams(_utf8(hints.summary)))
    declared, sample = " ".join(hints.schema_types).lower(), hints.hrefs[:: len(hints.hrefs) // 200 + 1]
    addresses = " ".join(sample)
    kinds = [float(any(map(declared.__contains__, words))) for words in _DECLARED_KINDS]
    kinds += [sum(map(addresses.count, words)) / (len(sample) + 1) for words in _LINKED_KINDS]
    groups = groups_of(page.signatures, len(page.rules), WORDS)
    return PageBlocks(
        *measure_blocks(page.html, page.tags, page.rules, groups, page.blocks, counts, np.array(kinds, np.float32))
    )


def _utf8(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


@njit(cache=True, nogil=True)
def _grams(text: np.ndarray) -> np.ndarray:
    """Marks the hash of each run of six bytes."""
    found, gram = np.zeros(1 << 14, np.uint8), 0
    for byte in text:
        gram = (gram << 8 | byte | 32) & _GRAM
        found[gram * _MIX >> 40 & 16383] = 1
    return found


@njit(cache=True, nogil=True)
def text_counts(text: np.ndarray, blocks: np.ndarray, in_title: np.ndarray, in_summary: np.ndarray) -> np.ndarray:
    """What each block's text alone shows. A character of Chinese, Japanese or Korean counts as 2.5 letters."""
    counts = np.zeros((len(blocks), _IN_TITLE + 1), np.float32)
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
        row[_EARLIER], row[_ECHO] = seen[hashes[number]], echoes / max(end - start - 16, 1)
        row[_PRICES], row[_IN_SUMMARY] = prices > 0 and digits > 0, summarised / max(end - start, 20)
        seen[hashes[number]] += 1
        row[_LINES], row[_SIZE] = 1, max(size / 2, 1)
        row[_LINKED] = row[_SIZE] * blocks[number, block.LINK_BYTES] / max(end - start, 1)
        row[_PROSE] = row[_SIZE] - row[_LINKED] if row[_SIZE] - row[_LINKED] >= _PROSE_SIZE else 0
        row[_STOPS], row[_COMMAS], row[_DIGITS], row[_CAPITALS] = stops, commas, digits, capitals
        row[_SYMBOLS], row[_ENDING], row[_IN_TITLE] = symbols, ending, shared / max(end - start, 8)
    for number in range(len(blocks)):
        counts[number, _REPEATS] = seen[hashes[number]]
    return counts


_LETTER, _CAPITAL, _DIGIT, _SYMBOL, _ELLIPSIS, _COMMA, _COLON, _STOP, _CLOSER, _CONTINUATION = range(10)
_BYTE_KINDS = np.zeros(256, np.int64)
for _kind, _bytes in {
    **{_CAPITAL: range(65, 91), _DIGIT: b"0123456789", _SYMBOL: b"|/@#>", _COMMA: b",;", _COLON: b":"},
    **{_STOP: b".!?", _CLOSER: b"\"')", _CONTINUATION: range(0x80, 0xC0)},
}.items():
    _BYTE_KINDS[list(_bytes)] = _kind
_WIDE_STOPS = tuple(int.from_bytes(stop.encode()) for stop in "。！？।")


@njit(cache=True, nogil=True, error_model="numpy")
def measure_blocks(
    html: np.ndarray,
    tags: np.ndarray,
    rules: np.ndarray,
    groups: np.ndarray,
    blocks: np.ndarray,
    counts: np.ndarray,
    kinds: np.ndarray,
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

    sums = np.zeros((count, _OWN_PROSE + 1), np.float32)
    like_sums = np.zeros((8 * lines + 1, _PROSE + 1), np.float32)
    so_far = np.zeros((lines + 1, _PROSE + 1), np.float32)
    places = np.zeros((lines, HOLDER + 1), np.int32)
    headline, headline_score, prices = 0, -1.0, 0.0
    for line in range(lines):
        owner, row = index[blocks[line, block.OWNER]], counts[line]
        name = names[holders[owner]]
        row[_HEADINGS], row[_H1] = 1 <= name <= 6, name == 1
        places[line, LIKE], places[line, HOLDER] = paths[holders[owner]] % len(like_sums), holders[owner]
        for column in range(_OWN_PROSE):
            sums[owner, column] += row[column]
        for column in range(_PROSE + 1):
            like_sums[places[line, LIKE], column] += row[column]
            so_far[line + 1, column] = so_far[line, column] + row[column]
        prices += row[_PRICES]
        score = row[_H1] + 0.4 * row[_HEADINGS] + row[_IN_TITLE] * min(row[_SIZE], 40) / 30 - row[_LINKED] / 200
        if score > headline_score:
            headline, headline_score = line, score
    for own in range(count - 1, 0, -1):
        for column in range(_OWN_PROSE):
            sums[parents[own], column] += sums[own, column]
    page, all_prose = sums[0], sums[0, _PROSE] + 1

    # For each element: the next ancestor with more blocks, and the share of the page in its nearest one of each group.
    wider, repeats = np.zeros(count, np.int32), np.zeros(count, np.int32)
    shares, is_named = np.zeros((count, _GROUPS), np.float32), np.zeros(count, np.int32)
    on_page = np.zeros(_GROUPS, np.float32)
    for own in range(1, count):
        parent = parents[own]
        wider[own] = parent if sums[parent, _LINES] > sums[own, _LINES] else wider[parent]
        is_record = sums[own, _LINES] > 1 and twins[twin_slots[own]] > 1
        repeats[own] = own if is_record else repeats[parent]
        bits = groups[tags[elements[own], scan.SIGNATURE]] | _TAG_GROUPS[names[own]]
        share = 0.002 + (sums[own, _PROSE] + 0.1 * sums[own, _SIZE]) / (page[_PROSE] + 0.1 * page[_SIZE])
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
        container = holder if sums[holder, _LINES] > 1 else wider[holder]
        weight = 0.2 if is_named[owner] or blocks[line, block.KIND] & (FRAME | SIDEBAR) else 1.0
        places[line, 0] = container
        for level in range(1, LEVELS):
            places[line, level] = wider[places[line, level - 1]]
        for level in range(2):
            own = places[line, level]
            sums[own, _OWN_PROSE] += weight * counts[line, _PROSE] / (1 + level)
            core = own if sums[own, _OWN_PROSE] > sums[core, _OWN_PROSE] else core
    with_core = common_ancestors(parents, core)
    with_headline = common_ancestors(parents, np.int64(index[blocks[headline, block.OWNER]]))
    outermost, is_thread = np.zeros(count, np.int32), np.zeros(count, np.int32)
    for own in range(1, count):  # One element named so may be a manual's chapter on comments. A thread has entries.
        outermost[own] = outer = outermost[parents[own]]
        is_block = holders[own] == own or sums[own, _LINES] > 1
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
        owner, size = index[own[block.OWNER]], row[_SIZE]
        holder, like, record = holders[owner], like_sums[places[line, LIKE]], repeats[owner]
        last_heading = line if row[_HEADINGS] else last_heading
        images = inputs = local_links = 0
        previous = blocks[line - 1, block.LAST_TAG] if line else 0
        for number in range(max(previous, own[block.FIRST_TAG] - 30), own[block.LAST_TAG] + 1):
            if tags[number, scan.SIGNATURE] >= 0:
                images += rules[tags[number, scan.SIGNATURE], scan.ROLE] == scan.IMAGE
                inputs += rules[tags[number, scan.SIGNATURE], scan.TAG] == scan.INPUT
                local_links += tags[number, scan.LINK] > 0 and html[tags[number, scan.HREF]] == 35
        low, high = max(line - 5, 0), min(line + 6, lines)
        near_size = so_far[high, _SIZE] - so_far[low, _SIZE]
        from_headline = (so_far[line, _PROSE] - so_far[headline, _PROSE]) / all_prose
        out[0], out[1], out[2], out[3] = size, row[_LINKED] / size, own[block.LINKS], row[_STOPS]
        out[4], out[5], out[6], out[7] = row[_COMMAS] / size, row[_DIGITS] / size, row[_SYMBOLS], row[_ENDING]
        out[8], out[9], out[10] = row[_CAPITALS] / size, row[_REPEATS], row[_IN_TITLE]
        out[11] = own[block.STRESSED_BYTES] / (own[block.END] - own[block.START] + 1)
        out[12], out[13] = 2 ** (names[holder] / 4), 2 ** (names[owner] / 4)
        out[14], out[15] = own[block.KIND] & (FRAME | SIDEBAR), own[block.KIND] & IN_MAIN
        out[16], out[17] = own[block.FIRST_TAG] - previous, own[block.LAST_TAG] - own[block.FIRST_TAG]
        out[18], out[19], out[20] = images, inputs, local_links
        out[21], out[22] = so_far[line, _PROSE] / all_prose, (page[_PROSE] - so_far[line + 1, _PROSE]) / all_prose
        out[23], out[24] = max(line - headline + 3, 0), max(from_headline, 0)
        out[25], out[26] = near_size / (high - low), (so_far[high, _LINKED] - so_far[low, _LINKED]) / near_size
        out[27], out[28], out[29] = like[_LINES], like[_SIZE] / like[_LINES], like[_LINKED] / like[_SIZE]
        out[30], out[31] = like[_PROSE] / all_prose, sums[with_core[owner], _SIZE] / sums[core, _SIZE]
        out[32], out[33] = max(core_first - line, 0), max(line - core_last, 0)
        out[34] = (all_prose - sums[with_headline[owner], _PROSE]) / all_prose
        out[35], out[36] = twins[twin_slots[record]], sums[record, _SIZE] / sums[record, _LINES] if record else 0
        out[37], out[38] = sums[core, _OWN_PROSE] / all_prose, page[_PROSE] / page[_SIZE]
        out[39], out[40] = row[_PROSE] / all_prose, line - last_heading
        out[41] = sums[with_core[places[last_heading, HOLDER]], _SIZE] / sums[core, _SIZE]
        out[42], out[43], out[44], out[45] = row[_EARLIER], row[_ECHO], row[_IN_SUMMARY], row[_PRICES]
        out[46], out[47], out[48] = prices, sums[with_headline[owner], _LINES], max(headline - line, 0)
        out[49], out[50] = so_far[line, _PROSE] - so_far[min(headline, line), _PROSE], page[_PROSE]
        out[51], out[52] = sums[record, _PROSE] / all_prose, sums[record, _LINKED] / sums[record, _SIZE]
        out[53], out[54] = sums[parents[record], _PROSE] / all_prose, ranks[record]
        out[55] = sums[with_headline[core], _PROSE] / (sums[core, _PROSE] + 1)
        out[IN_COMMENTS] = is_thread[outermost[holder]]
        column = 57
        for kind in kinds:
            out[column] = kind
            column += 1
        for step in _NEIGHBOURS:
            if 0 <= line + step < lines:
                other = counts[line + step]
                out[column], out[column + 1] = other[_SIZE], other[_LINKED] / other[_SIZE]
                out[column + 2], out[column + 3] = other[_ENDING], other[_HEADINGS]
                out[column + 4] = places[line + step, 0] == places[line, 0]
            column += 5
        for level in range(LEVELS):
            around = sums[places[line, level]]
            out[column], out[column + 1] = around[_LINES], around[_SIZE] / around[_LINES]
            out[column + 2], out[column + 3] = around[_LINKED] / around[_SIZE], around[_PROSE] / all_prose
            out[column + 4], out[column + 5] = around[_HEADINGS] / around[_LINES], around[_STOPS] / around[_LINES]
            out[column + 6] = around[_OWN_PROSE] / (sums[core, _OWN_PROSE] + 1)
            column += 7
        for group in range(_GROUPS):
            out[column + group] = shares[owner, group]
        column += _GROUPS
        for group in _PAGE_GROUPS:
            out[column] = on_page[group]
            column += 1
    return X, places, parents
