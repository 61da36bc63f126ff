"""Turns pages and descriptions into what the topic model takes: terms, vectors and the descriptions' words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ....features.corpus import Corpus
from ....features.topics.fields import field_counter
from ....features.topics.mentions import DescriptionWords
from ....features.topics.terms import FIELDS, LATENT_FIELDS, TermSpace, TrainingSample
from ....models.topics.descriptions import Descriptions
from ....models.topics.model import MAX_SHARED, centre_of, centred
from ....models.topics.pages import Content
from .training_set import TrainingSet


@dataclass
class ContentReader:
    space: TermSpace
    words: DescriptionWords | None
    embedding_centre: np.ndarray | None

    @classmethod
    def fit(cls, training_set: TrainingSet, with_roles: bool) -> tuple[Self, Content]:
        """Also returns the content of all rows of the training set."""
        corpora = [corpus for corpus in (training_set.corpus, training_set.absent) if len(corpus)]
        count = field_counter([(corpus, np.arange(len(corpus))) for corpus in corpora])
        rows, hosts = np.flatnonzero(training_set.is_trainable), training_set.corpus.hosts + training_set.absent.hosts
        labelled, topics = np.flatnonzero(training_set.y >= 0), len(training_set.topics)
        sample = TrainingSample(rows, numbered(hosts)[rows], labelled, topics)
        space, content = TermSpace.fit(count, FIELDS if topics else LATENT_FIELDS, sample, with_roles)
        reader, texts, encoded = cls(space, None, None), training_set.described_texts, training_set.encoded
        content = content._replace(languages=[name for corpus in corpora for name in corpus.languages.tolist()])
        if texts:
            reader.words = DescriptionWords.of(list(texts.values()), content.languages)
            content = content._replace(mentions=reader.words.mentions(count))
        if encoded:
            reader.embedding_centre = centre_of(encoded.pages[rows], max(encoded.shared_length, MAX_SHARED))
            content = content._replace(embeddings=centred(encoded.pages, reader.embedding_centre))
        return reader, content

    def read(self, corpus: Corpus, rows: np.ndarray, embeddings: np.ndarray | None) -> Content:
        """Of these rows, in rising order. `embeddings` are the encoder's for the whole corpus, if there is one."""
        count = field_counter([(corpus, rows)])
        content = self.space.read(count)
        if self.words:
            content = content._replace(mentions=self.words.mentions(count))
        if embeddings is not None and self.embedding_centre is not None:
            languages = corpus.languages[rows].tolist()
            content = content._replace(embeddings=centred(embeddings[rows], self.embedding_centre), languages=languages)
        return content

    def descriptions(self, training_set: TrainingSet) -> Descriptions:
        """A row for each topic, and one for off-topic if that has a label or a description."""
        assert self.words is not None
        texts, topics = training_set.described_texts, len(training_set.topics)
        numbers = {name: number for number, name in enumerate(training_set.classes)}
        rows = np.array([numbers[name] for name in texts])
        classes = max(topics, rows.max() + 1, training_set.y.max() + 1)
        places = sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))), (classes, len(rows)))
        found = Descriptions(places @ self.words.counts, None, self.words.language, places.sum(axis=1) > 0)
        if (encoded := training_set.encoded) and self.embedding_centre is not None:
            embeddings = places @ centred(encoded.descriptions, self.embedding_centre)
            return found._replace(embeddings=embeddings, is_multilingual=encoded.is_multilingual)
        return found


def numbered(names: list[str]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])
