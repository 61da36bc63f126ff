"""Pages that are no part of a crawl, read as if each alone had joined it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..store.ids import links_id
from ..store.page_store import PageStore
from .corpus import Corpus
from .encoder import Encoder
from .link_table import LinkTable
from .page_entry import PageEntry
from .template import Template


class NewPages(Corpus):
    """Addresses may repeat, and are in any order. No page influences how another is read."""

    def __init__(
        self,
        pages: Sequence[PageEntry],
        page_store: PageStore,
        template: Template,
        usual: Mapping[str | None, str],
        encoder: Encoder | None,
    ) -> None:
        """`template` is the crawl's. `usual` has each host's commonest language, and the crawl's under None."""
        super().__init__(pages, page_store, {}, encoder)
        self.template, self._usual = template, usual

    @cached_property
    def languages(self) -> np.ndarray:
        detected, otherwise = self.field("language").to_pylist(), self._usual.get(None, "en")
        pages = zip(detected, self.hosts, strict=True)
        return np.array([own or self._usual.get(host, otherwise) for own, host in pages], str)

    @cached_property
    def links(self) -> LinkTable:
        """The pages keep their own links, which all lead to one address that is no page."""
        keys = list(map(links_id, self.urls, self.record_ids))
        lists = self._page_store.links.take(keys, ["targets", "anchors", "nofollow", "hidden"]).columns
        source = np.repeat(np.arange(len(self)), pc.list_value_length(lists[0]).to_numpy())
        targets, anchors, *marks = (column.combine_chunks().flatten() for column in lists)
        kept = np.flatnonzero(pc.not_equal(targets, pa.array(self.urls).take(source)))
        return LinkTable(
            [*self.urls, ""],
            source[kept],
            np.full(len(kept), len(self)),
            anchors.take(kept).dictionary_encode(),
            *(np.asarray(column, bool)[kept] for column in marks),
            len(self),
        )
