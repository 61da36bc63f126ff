"""The PAN-WVC-10 edits and a Wikipedia history, for the vandalism benchmarks."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from crawl_classify.crawler.sources.wikis.files import open_edits
from crawl_classify.features.edits.edit import as_table
from crawl_classify.store.user_files.edit_table import LAYOUT
from crawl_classify.store.user_files.tables import read_table


def edits_file(data: Path) -> Path:
    return data / "pan-wvc-10" / "edits.csv.gz"


def history_file(data: Path) -> Path:
    return data / "mediawiki" / "anarchism-history.xml.lzma"


def column(data: Path, name: str) -> np.ndarray:
    return np.array(read_table(edits_file(data), LAYOUT).column(name))


def edits(data: Path, split: str) -> pa.Table:
    with open_edits(edits_file(data), with_labels=True) as source:
        return as_table(list(source.edits)).filter(column(data, "split") == split)
