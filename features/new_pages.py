"""Pages that are no part of a crawl, read as if each alone had joined it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ..store.page_store import PageStore
from .corpus import Corpus
from .encoder import Encoder
from .link_updates import LinkingPages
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
        self.texts.template, self._usual = template, usual

    @cached_property
    def languages(self) -> np.ndarray:
        detected, otherwise = self.field("language").to_pylist(), self._usual.get(None, "en")
        pages = zip(detected, self.hosts, strict=True)
        return np.array([own or self._usual.get(host, otherwise) for own, host in pages], str)

    @property
    def linking_pages(self) -> LinkingPages:
        """The pages keep their own links, and no link leads to any of them."""
        return super().linking_pages._replace(url_ids=self.page_ids, row_of={})
