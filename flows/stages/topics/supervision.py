"""What a person has said about tonight's pages: labels, descriptions and seeds. A label wins over any model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....features.corpus import Corpus
from ....store.user_files.topic_labels import OFF_TOPIC
from ...labels import described_texts

LABEL_COLUMNS = pa.schema(
    dict.fromkeys(("label", "topic", "best_topic", "runner_up"), pa.string())
    | dict.fromkeys(("confidence", "novelty", "runner_up_confidence"), pa.float64())
    | {"off_topic": pa.bool_()}
)
"""The columns of page_topics that a label decides."""


@dataclass(frozen=True)
class Supervision:
    """Rows are the corpus's pages, and then the labelled pages that have left it."""

    corpus: Corpus
    absent: Corpus
    is_clean: np.ndarray
    """For each page of the corpus: it is original and no spam."""
    labels: dict[str, str]
    topics: list[str]
    y: np.ndarray
    """A place in `classes`, or -1."""
    seeds: np.ndarray
    """The rows of those that have content and are not labelled off-topic."""
    described_texts: Mapping[str, str]
    """Each description with its topic's name, in the order of `classes`."""

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        absent: Corpus,
        labels: Mapping[str, str],
        descriptions: Mapping[str, str],
        is_clean: np.ndarray,
    ) -> Self:
        labels = {url: label for url, label in labels.items() if url in corpus.index or url in absent.index}
        topics = sorted({*descriptions, *labels.values()} - {OFF_TOPIC})
        numbers = {name: number for number, name in enumerate([*topics, OFF_TOPIC])}
        y = np.full(len(corpus) + len(absent), -1)
        for url, label in labels.items():
            y[corpus.index[url] if url in corpus.index else len(corpus) + absent.index[url]] = numbers[label]
        seeds = np.flatnonzero((corpus.hops == 0) & corpus.is_ok & (y[: len(corpus)] != len(topics)))
        return cls(corpus, absent, is_clean, labels, topics, y, seeds, described_texts(descriptions) if topics else {})

    @property
    def classes(self) -> list[str]:
        return [*self.topics, OFF_TOPIC]


def with_labels(rows: pa.Table, labels: pa.Array) -> pa.Table:
    """Overrules the rows whose label is not null. Any of `LABEL_COLUMNS` that they lack is added."""
    is_off_topic = pc.equal(labels, OFF_TOPIC)
    said_none, said_topic = is_off_topic.fill_null(False), pc.invert(is_off_topic).fill_null(False)
    columns = {field.name: pa.nulls(len(rows), field.type) for field in LABEL_COLUMNS}
    columns |= dict(zip(rows.column_names, rows.columns, strict=True)) | {"label": labels}
    of_topic = {"topic": labels, "best_topic": labels, "confidence": 1.0, "novelty": 0.0, "off_topic": False}
    of_topic |= {"runner_up": None, "runner_up_confidence": None}
    of_none = {"topic": None, "confidence": 0.0, "novelty": 1.0, "off_topic": True}
    of_none |= {"runner_up_confidence": pc.multiply(columns["runner_up_confidence"], 0.0)}
    for said, values in ((said_topic, of_topic), (said_none, of_none)):
        columns |= {name: pc.if_else(said, value, columns[name]) for name, value in values.items()}
    return pa.table(columns)
