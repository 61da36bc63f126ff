"""Hands a corpus's pages to the clustering in batches, and places pages in the clusters that exist."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from ....features.clusters.terms import COLUMNS, SubjectTerms
from ....features.corpus import Corpus
from ....features.page_batch import PageBatch
from ....features.template import without_template
from ....models.clustering.centres import Placement, looked_up
from ....models.clustering.links import ClusterLinks, bounded
from ....models.clustering.pages import Pages
from ....models.common.neighbours import thread_pools
from .previous import ClusterModel

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class CorpusPages:
    """Some rows of a corpus, as `OtherPages`."""

    corpus: Corpus
    rows: np.ndarray
    terms: SubjectTerms

    def take(self, rows: np.ndarray) -> Pages:
        return _pages_of(self.terms, self.corpus.batch(self.rows[rows], COLUMNS))

    def map(
        self, function: Callable[..., _Result], arguments: Callable[[np.ndarray], tuple[Any, ...]] = lambda _: ()
    ) -> Iterator[_Result]:
        """The function gets each batch's pages, and then the `arguments` of their rows in the corpus."""
        tasks = ((batch, *arguments(batch.rows)) for batch in self.corpus.batches(self.rows, COLUMNS))
        return self.corpus.runner.map(partial(_apply, function, self.terms), tasks)


def place_pages(model: ClusterModel, corpus: Corpus, rows: np.ndarray, ids: np.ndarray | None = None) -> Placement:
    """The id of the cluster that each page joins, or -1. Without all pages' `ids`, it is placed by its text alone."""
    labels = model.labels_of(np.full(len(corpus), -1) if ids is None else ids)
    uses_links = ids is not None and model.clusters.uses_links and len(rows)
    linked = ClusterLinks(content_links(corpus), labels, len(model.ids)) if uses_links else None
    with thread_pools().limit(limits=1):
        pages = CorpusPages(corpus, rows, model.terms)
        found = Placement.joined(pages.map(model.clusters.place, lambda own: (linked and linked.of(own), labels[own])))
    return Placement(looked_up(model.ids, found.labels), found.similarity)


def content_links(corpus: Corpus) -> sparse.csr_array:
    """The links between pages, without those of menus and footers."""
    starts, targets, _ = corpus.links.between_pages
    links = sparse.csr_array((np.ones(len(targets), bool), targets, starts), (len(corpus), len(corpus)))
    return bounded(without_template(links, corpus.hosts))


def _apply(function: Callable[..., _Result], terms: SubjectTerms, task: tuple[Any, ...]) -> _Result:
    return function(_pages_of(terms, task[0]), *task[1:])


def _pages_of(terms: SubjectTerms, batch: PageBatch) -> Pages:
    return Pages(terms.of(batch), batch.languages, batch.embeddings)
