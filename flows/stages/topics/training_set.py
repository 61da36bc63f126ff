"""The pages that the topic model is trained on: the labelled ones, the seeds, and a sample of the crawl."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....features.corpus import Corpus
from ....models.topics.folds import assign_folds, even_sample, renumbered
from ....models.topics.pages import Labels
from ....store.ids import id_of
from .supervision import Supervision

SAMPLE_PAGES, MAX_LABELLED, MAX_SEEDS = 12_000, 20_000, 10_000


@dataclass(frozen=True)
class TrainingSet:
    """Each array has an element for each training page. Those that have left the crawl come last."""

    given: Supervision
    rows: np.ndarray
    """In `given`."""
    is_trainable: np.ndarray
    """A labelled page is trained on, whatever else is wrong with it."""
    is_typical: np.ndarray
    """It is trainable, and part of a fair sample of the crawl."""
    weights: np.ndarray
    """How many of the crawl's pages it stands for."""
    is_reference: np.ndarray
    """`relevance` compares with it: a seed, or for an archive a page that is labelled with a topic."""

    @classmethod
    def of(cls, given: Supervision) -> Self:
        corpus, clean = given.corpus, np.flatnonzero(given.is_clean)
        labelled = even_sample(given.y, max(MAX_LABELLED, len(given.classes)))
        chosen = np.union1d(labelled, corpus.sample(given.seeds, MAX_SEEDS))
        drawn = corpus.sample(clean, SAMPLE_PAGES)
        is_whole = len(drawn) == len(clean)
        # Duplicates and spam influence no other page. Where there is room for them, they need no pass of their own.
        others = corpus.sample(np.flatnonzero(~given.is_clean), (SAMPLE_PAGES - len(drawn)) * is_whole)
        rows = np.unique(np.concatenate([chosen, drawn, others]))
        y = given.y[rows]
        is_trainable = (y >= 0) | np.isin(rows, clean)
        weights = np.where(np.isin(rows, chosen), 1, max(len(clean), 1) / max(len(drawn), 1))
        is_reference = np.isin(rows, given.seeds) if len(given.seeds) else (y >= 0) & (y < len(given.topics))
        return cls(given, rows, is_trainable, is_trainable & (np.isin(rows, drawn) | is_whole), weights, is_reference)

    @property
    def y(self) -> np.ndarray:
        return self.given.y[self.rows]

    @property
    def corpus_rows(self) -> np.ndarray:
        """-1 for a page that has left the crawl."""
        return np.where(self.rows < len(self.given.corpus), self.rows, -1)

    @property
    def parts(self) -> list[tuple[Corpus, np.ndarray]]:
        """The pages, as rows of the corpus and of the absent ones."""
        pages = len(self.given.corpus)
        present, absent = np.split(self.rows, [np.searchsorted(self.rows, pages)])
        parts = (self.given.corpus, present), (self.given.absent, absent - pages)
        return [(corpus, rows) for corpus, rows in parts if len(rows)]

    @property
    def urls(self) -> list[str]:
        return [corpus.urls[row] for corpus, rows in self.parts for row in rows.tolist()]

    @property
    def hosts(self) -> np.ndarray:
        return _numbered([corpus.hosts[row] for corpus, rows in self.parts for row in rows.tolist()])

    def labels(self) -> Labels:
        y, sites = self.y, _numbered([corpus.sites[row] for corpus, rows in self.parts for row in rows.tolist()])
        duplicate_of = np.append(self.given.corpus.duplicate_of, -1)[self.corpus_rows]
        originals = np.where(duplicate_of >= 0, duplicate_of, self.rows)
        # An original that is no training page is represented by its first copy.
        order = np.argsort(duplicate_of >= 0, kind="stable")
        _, first, group = np.unique(originals[order], return_index=True, return_inverse=True)
        originals[order] = order[first[group]]
        folds = assign_folds(renumbered(y)[1], sites, originals) if (y >= 0).any() else np.full(len(y), -1)
        return Labels(y, len(self.given.topics), sites, folds)


def sample_keys(corpus: Corpus) -> np.ndarray:
    """Hashes of the address and main text of sampled pages. The share that changes estimates that of the crawl."""
    rows = corpus.sample(np.arange(len(corpus)), SAMPLE_PAGES).tolist()
    return np.array([id_of(corpus.urls[row].encode() + corpus.sketches[row].tobytes()) for row in rows], np.int64)


def _numbered(names: list[str]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])
