"""The text of some pages, and the main text and Markdown that are made from it with their sites' templates."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .documents.block_kinds import FRAME, LINKS_ONLY, SIDEBAR
from .documents.block_scores import HEADLINE, LIKELY, MAIN, scores_by_region
from .documents.block_shapes import SHAPE_COLUMNS, SPAN_COLUMNS, STYLE
from .markdown import Structure, markdown_of
from .template import Blocks, Template, flat_bytes, main_blocks

_SHORT_BYTES = 500
_MAX_SIDE_BYTES = 200  # Of a block. Longer ones are comments or notices.
_SIDE_CHARACTERS, _OPENING_CHARACTERS = 5000, 3000


class PageTexts:
    FIELDS = ("text", "block_kinds", "block_hashes", "block_scores", "block_shapes", "spans")

    def __init__(self, records: pa.Table, hosts: Sequence[str], template: Template) -> None:
        self.text = records["text"].combine_chunks()
        blocks = Blocks.of(records["block_hashes"].combine_chunks(), hosts)
        self._starts, self._spans = blocks.starts, records["spans"].fill_null(b"")
        kinds, scores, self._shapes = _block_arrays(records)
        in_section, in_template = template.marks(blocks)
        is_main = main_blocks(self._starts, (in_section, in_template), scores, kinds, self._shapes)
        is_headline = ((scores == HEADLINE) | ((scores > HEADLINE) & (self._shapes[:, STYLE] == 1))) & ~in_template
        self._in_markdown = is_main | is_headline
        self._lines = pc.split_pattern(pc.if_else(np.diff(self._starts) > 0, self.text, None), "\n").flatten()
        page = np.repeat(np.arange(len(hosts)), np.diff(self._starts))
        sizes = pc.binary_length(self._lines).to_numpy()
        is_short = (np.bincount(page, sizes * is_main) <= _SHORT_BYTES)[page]
        is_main = is_main | (is_headline & is_short)

        main = np.flatnonzero(is_main)
        numbers = (main - self._starts[page[main]] + 1).astype(np.int32)
        self.main_lines = pa.ListArray.from_arrays(np.searchsorted(main, self._starts), numbers)
        """Counted from 1."""
        self.main_text = self._joined(main)
        in_place = kinds & (FRAME | SIDEBAR) == 0
        is_side = in_place & ~is_main & (sizes <= _MAX_SIDE_BYTES) & ~in_section
        self._is_side, self._is_main = is_side, is_main
        is_content = (in_place & (kinds & LINKS_ONLY == 0) & (scores > MAIN)) | (~is_short & (scores >= LIKELY))
        self.is_boilerplate = np.bincount(page[is_main & is_content], minlength=len(hosts)) == 0
        """The main text is only menus or the like, because the page has nothing else."""

    def choice_keys(self) -> np.ndarray:
        """For each page, a number that changes with the blocks that were chosen for any of its texts."""
        roles = self._is_main + 2 * self._is_side + 4 * self._in_markdown
        places = np.arange(len(roles)) - np.repeat(self._starts[:-1], np.diff(self._starts))
        weights = np.random.default_rng(0).bit_generator.random_raw(places.max(initial=0) + 1).view(np.int64)
        return np.diff(np.append(0, np.cumsum(roles * weights[places]))[self._starts])

    def context(self) -> dict[str, pa.Array]:
        """Bylines, addresses, product tiles and lists of links are no main text, but show what kind of page it is.

        `side` has such blocks, outside menus and the template. `opening` has the main text with them. Both are cut.
        """
        side, both = (self._joined(np.flatnonzero(marks)) for marks in (self._is_side, self._is_side | self._is_main))
        return {
            "side": pc.utf8_slice_codeunits(side, 0, _SIDE_CHARACTERS),
            "opening": pc.utf8_slice_codeunits(both, 0, _OPENING_CHARACTERS),
        }

    def _joined(self, lines: np.ndarray) -> pa.Array:
        of_pages = pa.LargeListArray.from_arrays(np.searchsorted(lines, self._starts), self._lines.take(lines))
        return pc.binary_join(of_pages, pa.scalar("\n", self._lines.type))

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
