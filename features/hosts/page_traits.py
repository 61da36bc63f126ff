"""What the spam signals need of every page, also of those that are not in their host's sample."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...store.ids import ids_of
from ...store.memory import release_memory
from ...store.urls import host_of, normalise, site_of
from ..corpus import Corpus
from ..documents.quality import PLACEHOLDERS


def page_traits(corpus: Corpus, earlier: pa.Table | None) -> pa.Table:
    """A row for each page, with the columns that `_traits` gives. Only the pages that `earlier` lacks are read."""
    keys = corpus.page_ids
    return rows_by_key(keys, earlier, _traits(corpus, missing_keys(keys, earlier)))


def missing_keys(keys: np.ndarray, earlier: pa.Table | None) -> np.ndarray:
    """The positions of the keys that are not in its column `key`."""
    return np.arange(len(keys)) if earlier is None else np.flatnonzero(~np.isin(keys, earlier["key"].to_numpy()))


def rows_by_key(keys: np.ndarray, earlier: pa.Table | None, new: Iterable[pa.Table]) -> pa.Table:
    """For each key, the row of one of these tables that has it in the column `key`."""
    rows = pa.concat_tables([*([] if earlier is None else [earlier]), *new])
    release_memory()  # What reading the pages has freed, before the rows are in memory twice.
    return rows.take(pc.index_in(keys, rows["key"].combine_chunks()))


def _traits(corpus: Corpus, rows: np.ndarray) -> Iterator[pa.Table]:
    for pages, records in corpus.records(rows, ("quality", "redirects_to", "scripts", "tracking_ids")):
        quality, targets = (records[name].to_pylist() for name in ("quality", "redirects_to"))
        yield pa.table(
            {
                "key": corpus.page_ids[pages],
                "has_known_links": [kind not in PLACEHOLDERS for kind in quality],
                "is_parked": [kind == "parked" for kind in quality],
                "redirects_off_site": [_leaves(corpus, *page) for page in zip(pages.tolist(), targets, strict=True)],
                "scripts": _hashed(records["scripts"].combine_chunks(), r"^(?:https?:)?//"),
                "tracking_ids": _hashed(records["tracking_ids"].combine_chunks(), "^"),
            }
        )


def _leaves(corpus: Corpus, page: int, target: str | None) -> bool:
    url = target and normalise(target, corpus.urls[page])
    return bool(url and site_of(host_of(url)) != corpus.sites[page])


def _hashed(lists: pa.Array, prefix: str) -> pa.Array:
    """An id for each value that starts with the pattern `prefix`, less that prefix."""
    pages, values = np.asarray(pc.list_parent_indices(lists)), lists.flatten().dictionary_encode()
    codes = values.indices.to_numpy()
    kept = np.asarray(pc.match_substring_regex(values.dictionary, prefix), bool)[codes]
    ids = ids_of(pc.replace_substring_regex(values.dictionary, prefix, "", max_replacements=1).to_pylist())
    return pa.ListArray.from_arrays(np.searchsorted(pages[kept], np.arange(len(lists) + 1)), ids[codes[kept]])
