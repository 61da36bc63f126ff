"""Tonight's changes, kept on disk without the copies that they are about, since every page may have changed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...store.batching import batched
from ...store.page_store import PageStore
from ...store.scratch import ScratchFile
from .comparison import PageChange
from .exits import Exit
from .versions import Version, read_versions

_BATCH_PAGES, _BATCH_CHARACTERS = 2000, 24 << 20
_NOT_IN_RESULTS = ("class_names", "scripts", "inline_scripts", "frames", "handlers", "form_actions", "redirects_to")
_FINDINGS = [field.name for field in fields(PageChange) if field.name not in ("url", "old", "new")]


class Copies(NamedTuple):
    """The two records of a page that are compared."""

    url: str
    old_record_id: int
    new_record_id: int
    is_rebuilt: bool
    """The old one was made from the results, which do not have all of its fields."""


def read_copies(page_store: PageStore, pages: Sequence[Copies]) -> Iterator[tuple[Version, Version]]:
    olds = read_versions(page_store, [(page.url, page.old_record_id) for page in pages])
    news = read_versions(page_store, [(page.url, page.new_record_id) for page in pages])
    for page, old, new in zip(pages, olds, news, strict=True):
        yield replace(old, **{name: getattr(new, name) for name in _NOT_IN_RESULTS}) if page.is_rebuilt else old, new


class ChangeFile:
    def __init__(self, page_store: PageStore) -> None:
        self._page_store, self._file = page_store, ScratchFile(page_store.folder)
        self._sizes: list[int] = []

    def __len__(self) -> int:
        return sum(self._sizes)

    def extend(self, changes: Iterable[tuple[Copies, PageChange]]) -> None:
        rows = (page._asdict() | {name: getattr(change, name) for name in _FINDINGS} for page, change in changes)
        for batch in batched(rows, _BATCH_PAGES, _BATCH_CHARACTERS, _text_size):
            self._file.append(pa.Table.from_pylist(batch))
            self._sizes.append(len(batch))

    def row_batches(self, columns: Sequence[str] = (*Copies._fields, *_FINDINGS)) -> Iterator[list[dict[str, Any]]]:
        """The fields of `Copies`, and those of `PageChange` but for its two versions."""
        for number, size in enumerate(self._sizes):
            yield self._file.read(number, np.arange(size), columns).to_pylist()

    def rows(self, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(self.row_batches(columns))

    def batches(self) -> Iterator[list[PageChange]]:
        """With their versions, which are read again."""
        pages = [Copies(**row) for row in self.rows(Copies._fields)]
        changes = (
            PageChange(new.url, old, new, new_exits=list(starmap(Exit, row.pop("new_exits"))), **row)
            for row, (old, new) in zip(self.rows(_FINDINGS), read_copies(self._page_store, pages), strict=True)
        )
        return batched(changes, _BATCH_PAGES, _BATCH_CHARACTERS, lambda one: len(one.old.text) + len(one.new.text))


def _text_size(row: dict[str, Any]) -> int:
    return len(row["inserted_text"]) + len(row["removed_text"])
