"""What there is to learn from tonight: the labels and the seeds, as rows, and the descriptions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ....features.corpus import Corpus
from ....store.user_files.topic_labels import OFF_TOPIC
from ...labels import described_texts
from .encoding import Encoded


class LabelledRows(NamedTuple):
    """The parts of a `TrainingSet` that turn verdicts into rows of page_topics."""

    urls: list[str]
    """Of the corpus alone, like `is_clean`."""
    topics: list[str]
    y: np.ndarray
    is_clean: np.ndarray
    has_descriptions: bool


@dataclass(frozen=True)
class TrainingSet:
    """Rows are the corpus's pages, and then the labelled pages that have left it."""

    corpus: Corpus
    absent: Corpus
    urls: list[str]
    topics: list[str]
    y: np.ndarray
    """A place in `topics`, `len(topics)` for a page labelled off-topic, or -1."""
    is_trainable: np.ndarray
    """A labelled page is trained on, whatever else is wrong with it."""
    references: np.ndarray
    """The rows that `relevance` compares with: the seeds, or for an archive the pages labelled with a topic."""
    labels: Mapping[str, str]
    is_clean: np.ndarray
    """For each page of the corpus: it is original and no spam."""
    described_texts: Mapping[str, str]
    """Each description with its topic's name, in the order of `classes`."""
    encoded: Encoded | None = None

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        absent: Corpus,
        labels: Mapping[str, str],
        descriptions: Mapping[str, str],
        is_clean: np.ndarray,
    ) -> Self:
        urls = corpus.urls + absent.urls
        topics = sorted({*descriptions, *(labels[url] for url in urls if url in labels)} - {OFF_TOPIC})
        numbers: dict[str | None, int] = {name: number for number, name in enumerate([*topics, OFF_TOPIC])}
        y = np.array([numbers.get(labels.get(url), -1) for url in urls])
        is_trainable = np.append(is_clean, np.ones(len(absent), bool)) | (y >= 0)
        seeds = np.flatnonzero((corpus.hops == 0) & corpus.is_ok & (y[: len(corpus)] != len(topics)))
        references = seeds if len(seeds) else np.flatnonzero((y >= 0) & (y < len(topics)))
        texts = described_texts(descriptions) if topics else {}
        return cls(corpus, absent, urls, topics, y, is_trainable, references, labels, is_clean, texts)

    @property
    def classes(self) -> list[str]:
        return [*self.topics, OFF_TOPIC]

    @property
    def rows(self) -> LabelledRows:
        return LabelledRows(self.corpus.urls, self.topics, self.y, self.is_clean, bool(self.described_texts))

    def content_keys(self) -> np.ndarray:
        """For each page of the corpus, a number that changes with its main text."""
        sketches = self.corpus.sketches
        return sketches.astype(np.uint64) @ np.arange(1, 2 * sketches.shape[1], 2, dtype=np.uint64) ** np.uint64(5)
