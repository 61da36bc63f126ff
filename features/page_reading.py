"""Makes the main text, Markdown, word counts and summaries of some pages. It reads no file, so it runs anywhere."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .duplicates import sketches
from .page_batch import MAIN_START_CHARACTERS, RECORD_COLUMNS
from .page_summaries import PageSummaries
from .page_texts import PageTexts
from .template import Template
from .text.tokens import Counts, stack_counts, tokenise_words

FIELDS = tuple(dict.fromkeys([*PageTexts.FIELDS, *RECORD_COLUMNS]))


class StoredPages(NamedTuple):
    rows: np.ndarray
    page_ids: np.ndarray
    hosts: list[str]
    records: pa.Table
    """With the columns `FIELDS`."""
    template: Template
    cited: pa.Array | None
    """That column of the pages' links, if their Markdown is wanted."""


class ReadPages(NamedTuple):
    rows: np.ndarray
    table: pa.Table
    """With the columns of a `PageBatch`."""
    words: Counts
    summaries: PageSummaries
    shown: pa.Table | None
    """`title, text, main_lines, markdown`, for the results."""


def read_pages(pages: StoredPages) -> ReadPages:
    texts = PageTexts(pages.records, pages.hosts, pages.template)
    tokens = tokenise_words(texts.main_text)
    words = stack_counts([tokens.counts()])
    summaries = PageSummaries(
        pages.page_ids + texts.choice_keys(),
        np.diff(tokens.offsets),
        np.diff(words.matrix.indptr),
        pc.binary_length(texts.main_text).to_numpy(),
        texts.is_boilerplate,
        sketches(tokens),
    )
    start = pc.utf8_slice_codeunits(texts.main_text, 0, MAIN_START_CHARACTERS)
    columns = {"main_text": texts.main_text, "main_start": start, **texts.context()}
    columns |= {name: pages.records[name] for name in RECORD_COLUMNS}
    shown = None
    if pages.cited is not None:
        own = {"text": texts.text, "main_lines": texts.main_lines, "markdown": texts.markdown(pages.cited)}
        shown = pa.table({"title": pages.records["title"], **own})
    return ReadPages(pages.rows, pa.table(columns), words, summaries, shown)
