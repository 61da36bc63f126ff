"""Chooses the blocks of a page that are its main text, from that page alone."""

from dataclasses import dataclass, field

import numpy as np

from ...models.extraction.block_model import BlockModel, best_blocks
from . import block_shapes as shape
from .block_features import (
    BLOCK_SIZE,
    DECLARES_FORUM,
    EARLIER_COPIES,
    FORUM_LINKS,
    HOLDER_TAG,
    IN_COMMENTS,
    TAG_VALUES,
    PageHints,
    measure,
)
from .block_scores import HEADLINE, score_of, scores_by_region
from .blocks import ScannedPage
from .html_scan import DT, LI
from .record_limits import MAX_BLOCKS, MAX_TEXT_BYTES
from .structure import read_shapes, read_spans, read_states

_MODEL = BlockModel.load()
_MAX_SCORED_TAGS, _MAX_SCORED_BLOCKS = 400_000, 50_000  # The features take about 1 kB a block.
_MIN_POST_SIZE = 150
_MIN_FORUM_LINKS = 0.05
_MIN_REPEAT_SIZE = 60
_MIN_TO_FOLLOW = 0.25


@dataclass(slots=True)
class MainText:
    """store/page_store.py describes the fields."""

    block_scores: bytes = b""
    block_shapes: bytes = b""
    spans: bytes = b""
    cited: list[int] = field(default_factory=list)


def find_main_text(page: ScannedPage, lines: list[str], kinds: bytes, hints: PageHints, is_web_page: bool) -> MainText:
    """`lines` and `kinds` are the record's. If they are cut, they do not match the page, and get no structure."""
    if not 0 < len(page.blocks) <= MAX_BLOCKS or len(page.text) - 2 > MAX_TEXT_BYTES:
        return MainText(scores_by_region(kinds))
    states = read_states(page.tags, page.rules)
    shapes = read_shapes(states, page.blank_lines, page.blocks)
    if not is_web_page:
        scores = score_of(np.ones(len(shapes)))
    elif len(page.tags) > _MAX_SCORED_TAGS or len(page.blocks) > _MAX_SCORED_BLOCKS:
        scores = np.frombuffer(bytearray(scores_by_region(kinds)), np.uint8)
    else:
        blocks = measure(page, hints)
        scores = choose(_MODEL.probabilities(blocks), blocks.features, shapes, lines)
    spans, cited = read_spans(page.tags, states, page.text, page.blocks, scores)
    return MainText(scores.tobytes(), shapes.tobytes(), spans.tobytes(), cited.tolist())


def choose(probabilities: np.ndarray, features: np.ndarray, shapes: np.ndarray, lines: list[str]) -> np.ndarray:
    """The blocks' scores. A list, a table or a piece of code is taken or left as a whole."""
    styles, sizes = shapes[:, shape.STYLE], features[:, BLOCK_SIZE]
    probabilities = _without_repeats(_without_comments(probabilities, features), features, styles, lines)
    is_item = (features[:, HOLDER_TAG] >= TAG_VALUES[LI]) & (features[:, HOLDER_TAG] <= TAG_VALUES[DT])
    is_joined = (styles >= shape.CODE_LINE) & (shapes[:, shape.JOINS] > 0)
    is_joined[1:] |= is_item[1:] & is_item[:-1]
    units = (~is_joined).cumsum() - 1
    probabilities = (np.bincount(units, probabilities * sizes) / np.bincount(units, sizes))[units]
    is_main = best_blocks(probabilities, sizes)
    # Their lines are short, so the model doubts them. Directly after main text, they need less.
    follows_main = is_main[~is_joined][units - 1] & (units > 0)
    is_main |= follows_main & (is_item | (styles >= shape.CODE_LINE)) & (probabilities > _MIN_TO_FOLLOW)
    scores = score_of(probabilities) * is_main
    first = int(is_main.argmax())
    opening = styles[: first + 3].tolist()
    headlines = [row for row, style in enumerate(opening) if style == 1]
    headlines = headlines or [row for row in range(max(first - 2, 0), first + 1) if 1 <= opening[row] <= 3]
    if headlines:
        scores[headlines[-1]] = max(scores[headlines[-1]], HEADLINE)
    return scores


def _without_comments(probabilities: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Readers' comments follow a text of the page's own. A forum's posts may have the same names."""
    in_comments = features[:, IN_COMMENTS] > 0
    if not in_comments.any() or features[0, DECLARES_FORUM] or features[0, FORUM_LINKS] >= _MIN_FORUM_LINKS:
        return probabilities
    first = np.argmax(in_comments)
    follows_post = features[:first, BLOCK_SIZE] @ (probabilities[:first] > 0.5) >= _MIN_POST_SIZE
    return probabilities * ~in_comments if follows_post else probabilities


def _without_repeats(
    probabilities: np.ndarray, features: np.ndarray, styles: np.ndarray, lines: list[str]
) -> np.ndarray:
    """A paragraph that comes again is a quotation, or a copy for another screen. Manuals of code repeat on purpose."""
    is_paragraph = (styles == shape.PARAGRAPH) & (features[:, BLOCK_SIZE] >= _MIN_REPEAT_SIZE) & (probabilities > 0.3)
    if not features[is_paragraph, EARLIER_COPIES].any() or shape.CODE_LINE in styles:
        return probabilities
    first_of: dict[str, int] = {}
    rest = probabilities.copy()
    rest[[row for row in np.flatnonzero(is_paragraph).tolist() if first_of.setdefault(lines[row], row) != row]] = 0
    return rest
