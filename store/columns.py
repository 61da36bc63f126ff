"""Between Arrow columns and Python values, where a crawl has a value for each page."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

BATCH_ROWS = 32_768
_EPOCH = datetime.fromtimestamp(0, UTC)


def column_batches(table: pa.Table, names: Sequence[str]) -> Iterator[list[list[Any]]]:
    """These columns as lists, some rows at a time. Equal values are one object, which saves memory and time."""
    for first in range(0, len(table), BATCH_ROWS):
        yield [_values(table[name].slice(first, BATCH_ROWS).combine_chunks()) for name in names]


def table_of(rows: Iterable[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    """Holds only some of the rows at a time."""
    remaining, parts = iter(rows), [schema.empty_table()]
    while batch := list(islice(remaining, BATCH_ROWS)):
        parts.append(pa.table(list(zip(*batch, strict=True)), schema=schema))
    return pa.concat_tables(parts)


def _values(column: pa.Array) -> list[Any]:
    encoded = column.dictionary_encode()
    if pa.types.is_timestamp(column.type):  # Arrow's own conversion looks the time zone up for every value.
        distinct = [_EPOCH + timedelta(0, 0, micros) for micros in encoded.dictionary.cast(pa.int64()).to_pylist()]
    else:
        distinct = encoded.dictionary.to_pylist()
    return np.array([*distinct, None], object)[encoded.indices.fill_null(-1).to_numpy()].tolist()
