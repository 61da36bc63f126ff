"""What is remembered of pages, to and from the table `internal.tracked`."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from itertools import islice
from operator import attrgetter

import pyarrow as pa

from ...store.columns import BATCH_ROWS, column_batches
from ..contract import PageSnapshot
from ..staging import COPY_FIELDS, copy_columns
from .tracking import PageState, TrackedPage

_OWN_FIELDS = tuple(field.name for field in fields(TrackedPage))[1:]
_STATES = {state.value: state for state in PageState}


def tracked_from(table: pa.Table) -> dict[str, TrackedPage]:
    tracked = {}
    batches = column_batches(table, COPY_FIELDS), column_batches(table, ["url", *_OWN_FIELDS])
    for of_copies, (urls, states, *others) in zip(*batches, strict=True):
        copies = [None if row[0] is None else PageSnapshot(*row) for row in zip(*of_copies, strict=True)]
        tracked.update(zip(urls, map(TrackedPage, copies, map(_STATES.__getitem__, states), *others), strict=True))
    return tracked


def tracked_batches(tracked: Mapping[str, TrackedPage], schema: pa.Schema) -> Iterator[pa.Table]:
    remaining = iter(tracked)
    while urls := list(islice(remaining, BATCH_ROWS)):
        pages = [tracked[url] for url in urls]
        columns = {name: list(map(attrgetter(name), pages)) for name in _OWN_FIELDS}
        yield pa.table({"url": urls, **columns, **copy_columns([page.copy for page in pages])}, schema)
