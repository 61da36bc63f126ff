"""How a record marks its main text: `block_scores` has a byte for each block."""

import numpy as np

from .block_kinds import FRAME, SIDEBAR

LEFT_OUT = 0
HEADLINE = 1
"""The heading above the main text. It is in the Markdown, and in the main text only if that is short."""
MAIN = 2
"""From here on a block is main text, and the score grows with the model's probability."""
LIKELY, SURE = 78, 230


def score_of(probabilities: np.ndarray) -> np.ndarray:
    return (MAIN + probabilities * (255 - MAIN)).astype(np.uint8)


def scores_by_region(block_kinds: bytes) -> bytes:
    """Where the model is not used, all is main text but menus and sidebars."""
    scores = block_kinds.translate(_BY_REGION)
    return scores if any(scores) else bytes([MAIN]) * len(scores)


_BY_REGION = bytes(LEFT_OUT if kind & (FRAME | SIDEBAR) else SURE - 1 for kind in range(256))
