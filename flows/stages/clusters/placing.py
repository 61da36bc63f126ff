"""Places pages in the clusters that exist, a batch at a time."""

from functools import partial

import numpy as np
from scipy import sparse

from ....features.clusters.terms import COLUMNS
from ....features.corpus import Corpus
from ....features.page_batch import PageBatch
from ....features.template import without_template
from ....models.clustering.centres import Placement
from ....models.clustering.links import ClusterLinks
from ....models.common.neighbours import thread_pools
from .previous import ClusterReader


def place_pages(
    reader: ClusterReader,
    corpus: Corpus,
    rows: np.ndarray,
    labels: np.ndarray | None = None,
    preferred: np.ndarray | None = None,
    links: sparse.csr_array | None = None,
) -> Placement:
    """`labels` are the clusters to which links can draw them. It and `preferred` cover the whole corpus."""
    linked = None
    if labels is not None and reader.clusters.uses_links and len(rows):
        links = content_links(corpus) if links is None else links
        linked = ClusterLinks(links, labels, len(reader.clusters.centres), reader.fitted_pages)
    tasks = (
        (batch, linked and linked.of(batch.rows), None if preferred is None else preferred[batch.rows])
        for batch in corpus.batches(rows, COLUMNS)
    )
    with thread_pools().limit(limits=1):
        parts = [(np.zeros(0, np.int64), np.zeros(0, np.float32)), *corpus.runner.map(partial(_place, reader), tasks)]
    return Placement(*map(np.concatenate, zip(*parts, strict=True)))


def content_links(corpus: Corpus) -> sparse.csr_array:
    """Without menus and footers."""
    return without_template(corpus.adjacency.astype(bool, copy=False), corpus.hosts)


def _place(reader: ClusterReader, task: tuple[PageBatch, sparse.csr_array | None, np.ndarray | None]) -> Placement:
    batch, linked, preferred = task
    return reader.clusters.place(reader.pages_of(batch), linked, preferred)
