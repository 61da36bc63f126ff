"""Chooses the blocks of a page that are its main text, from that page alone."""

from dataclasses import dataclass, field

import numpy as np

from ...models.extraction.block_model import BlockModel, best_blocks
from . import block_shapes as shape
from .block_features import measure
from .block_scores import HEADLINE, score_of
from .blocks import ScannedPage
from .record_limits import MAX_BLOCKS, MAX_TEXT_BYTES
from .structure import read_shapes, read_spans, read_states

_MODEL = BlockModel.load()


@dataclass(slots=True)
class MainText:
    """store/page_store.py describes the fields."""

    block_scores: bytes = b""
    block_shapes: bytes = b""
    spans: bytes = b""
    cited: list[int] = field(default_factory=list)


def find_main_text(page: ScannedPage, title: str, is_web_page: bool) -> MainText:
    """A page whose text is cut gets no scores, like one without text."""
    if not 0 < len(page.blocks) <= MAX_BLOCKS or len(page.text) - 2 > MAX_TEXT_BYTES:
        return MainText()
    states = read_states(page.tags, page.rules)
    shapes = read_shapes(states, page.blank_lines, page.blocks)
    if is_web_page:
        blocks = measure(page, title)
        scores = choose(_MODEL.probabilities(blocks), blocks.features[:, 0], shapes)
    else:
        scores = score_of(np.ones(len(shapes)))
    spans, cited = read_spans(page.tags, states, page.text, page.blocks, scores)
    return MainText(scores.tobytes(), shapes.tobytes(), spans.tobytes(), cited.tolist())


def choose(probabilities: np.ndarray, sizes: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The blocks' scores. Code, and a table, is taken or left as a whole."""
    styles = shapes[:, shape.STYLE]
    if (is_joined := (styles >= shape.CODE_LINE) & (shapes[:, shape.JOINS] > 0)).any():
        units = np.cumsum(~is_joined) - 1
        probabilities = (np.bincount(units, probabilities * sizes) / np.bincount(units, sizes))[units]
    is_main = best_blocks(probabilities, sizes)
    scores = score_of(probabilities) * is_main
    if len(headlines := np.flatnonzero(styles[: np.argmax(is_main) + 3] == 1)):
        scores[headlines[-1]] = max(scores[headlines[-1]], HEADLINE)
    return scores
