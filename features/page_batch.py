"""Some pages with their texts and word counts, and the limits that keep such a batch small."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from .text.tokens import Counts

RECORD_COLUMNS = (
    "title",
    "description",
    "headings",
    "emphasis",
    "class_names",
    "schema_types",
    "block_kinds",
    "html_characters",
)
"""Of store.page_store.RECORDS."""
COLUMNS = ("main_text", "main_start", "side", "opening", *RECORD_COLUMNS)
"""`main_start` is the start of the main text. `PageTexts.context` describes `side` and `opening`."""
MAIN_START_CHARACTERS = 600

# Fixed, since the size of a matrix can reach the last digits of a product.
BATCH_PAGES, BATCH_BYTES = 4096, 32 << 20


@dataclass(frozen=True)
class PageBatch:
    """Every list and array has an element for each page."""

    rows: np.ndarray
    """The pages' positions in their corpus."""
    urls: list[str]
    hosts: list[str]
    languages: np.ndarray
    table: pa.Table
    """Those of `COLUMNS` that were asked for."""
    words: Counts
    """Of the main text, over the words that these pages have, in alphabetical order."""
    embeddings: np.ndarray | None
    """A unit row for each page, if there is an encoder."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> pa.Array:
        values = self.table[column]
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def slices(sizes: np.ndarray, most_bytes: int | None = None) -> list[slice]:
    """Cuts pages of these sizes into batches. One may pass the limit on bytes by its last page."""
    before = np.cumsum(sizes, dtype=np.int64) - sizes
    cuts = [0]
    while cuts[-1] < len(sizes):
        by_size = int(np.searchsorted(before, before[cuts[-1]] + (most_bytes or BATCH_BYTES)))
        cuts.append(min(cuts[-1] + BATCH_PAGES, by_size))
    return [slice(*ends) for ends in pairwise(cuts)]
