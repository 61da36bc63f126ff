"""The text of some pages, and the main text and Markdown that are made from it with their sites' templates."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .documents.block_kinds import FRAME, LINKS_ONLY, SIDEBAR
from .documents.block_scores import HEADLINE, LIKELY, MAIN, scores_by_region
from .documents.block_shapes import SHAPE_COLUMNS, SPAN_COLUMNS, STYLE
from .markdown import Structure, markdown_of
from .template import Blocks, Template, among, flat_bytes

_SHORT_BYTES = 500


class PageTexts:
    FIELDS = ("text", "block_kinds", "block_hashes", "block_scores", "block_shapes", "spans")

    def __init__(self, records: pa.Table, hosts: Sequence[str], template: Template) -> None:
        self.text = records["text"].combine_chunks()
        blocks = Blocks.of(records["block_hashes"].combine_chunks(), hosts)
        self._starts, self._spans = blocks.starts, records["spans"].fill_null(b"")
        kinds, scores, self._shapes = _block_arrays(records)
        is_main = template.without(blocks, scores, kinds, self._shapes)
        is_headline = (scores >= HEADLINE) & (self._shapes[:, STYLE] == 1) & ~among(blocks.keys, template.everywhere)
        self._in_markdown = is_main | is_headline
        lines = pc.split_pattern(pc.if_else(np.diff(self._starts) > 0, self.text, None), "\n").flatten()
        so_far = np.concatenate([[0], np.cumsum(pc.binary_length(lines).to_numpy() * is_main)])
        is_short = np.repeat(np.diff(so_far[self._starts]) <= _SHORT_BYTES, np.diff(self._starts))

        main = np.flatnonzero(is_main | (is_headline & is_short))
        offsets = np.searchsorted(main, self._starts)
        page = np.repeat(np.arange(len(hosts)), np.diff(offsets))
        self.main_lines = pa.ListArray.from_arrays(offsets, (main - self._starts[page] + 1).astype(np.int32))
        """Counted from 1."""
        self.main_text = pc.binary_join(
            pa.LargeListArray.from_arrays(offsets, lines.take(main)), pa.scalar("\n", lines.type)
        )

        is_prose = (kinds[main] & (FRAME | SIDEBAR | LINKS_ONLY) == 0) & (scores[main] > MAIN)
        is_content = is_prose | (~is_short[main] & (scores[main] >= LIKELY))
        self.is_boilerplate = np.bincount(page[is_content], minlength=len(hosts)) == 0
        """The main text is only menus or the like, because the page has nothing else."""

    def markdown(self, cited: pa.Array) -> pa.Array:
        """`cited` is that column of each page's links."""
        spans, starts = flat_bytes(self._spans)
        rows, targets = spans.view(np.int32).reshape(-1, SPAN_COLUMNS), pc.split_pattern(cited.fill_null(""), "\n")
        structure = Structure(self._shapes, rows, starts // (4 * SPAN_COLUMNS), targets)
        return markdown_of(self.text, self._starts, self._in_markdown, structure)


def _block_arrays(records: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Kinds, scores and shapes. A record that was cut, or is an earlier parser's, may lack the last two."""
    kinds, scores, shapes = (records[f"block_{name}"].to_pylist() for name in ("kinds", "scores", "shapes"))
    scores = [own or scores_by_region(blocks) for own, blocks in zip(scores, kinds, strict=True)]
    shapes = [own or bytes(2 * SHAPE_COLUMNS * len(blocks)) for own, blocks in zip(shapes, kinds, strict=True)]
    kind_array, score_array, shape_array = (
        np.frombuffer(b"".join(parts), np.uint8) for parts in (kinds, scores, shapes)
    )
    return kind_array, score_array, shape_array.view(np.int16).reshape(-1, SHAPE_COLUMNS)
