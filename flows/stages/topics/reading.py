"""Turns pages and descriptions into what the topic model takes: terms, vectors and the descriptions' words."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from ....features.topics.fields import FieldCounts, LinkedBatch, count_fields, linked_batches, stack_field
from ....features.topics.mentions import MENTION_FIELDS, DescriptionWords
from ....features.topics.terms import FIELDS, LATENT_FIELDS, TAG_ROLES, TermSpace, TrainingSample
from ....models.topics.descriptions import Descriptions
from ....models.topics.pages import MAX_SHARED, Content, centre_of, centred
from .encoding import Encoded
from .supervision import Supervision
from .training_set import TrainingSet


@dataclass
class ContentReader:
    fields: list[str]
    space: TermSpace
    words: DescriptionWords | None
    embedding_centre: np.ndarray | None = None

    @classmethod
    def fit(cls, pages: TrainingSet, encoded: Encoded | None, with_roles: bool) -> tuple[Self, Content]:
        """Also returns the content of the training pages."""
        topics, texts = len(pages.given.topics), list(pages.given.described_texts.values())
        term_fields = FIELDS if topics else LATENT_FIELDS
        fields = list(dict.fromkeys([*term_fields, *TAG_ROLES * with_roles, *(MENTION_FIELDS if texts else ())]))
        batches = (batch for corpus, rows in pages.parts for batch in linked_batches(corpus, rows, topics > 0))
        parts, embeddings = zip(*pages.given.corpus.runner.map(partial(_count, fields), batches), strict=True)
        counts = {name: stack_field([part.pop(name) for part in parts]) for name in fields}
        languages = [name for corpus, rows in pages.parts for name in corpus.languages[rows].tolist()]
        words = DescriptionWords.of(texts, languages) if texts else None
        mentions = words.mentions(counts) if words else None

        rows = np.flatnonzero(pages.is_trainable)
        sample = TrainingSample(rows, pages.hosts[rows], np.flatnonzero(pages.y >= 0), topics)
        space, content = TermSpace.fit(counts, term_fields, sample, with_roles)
        reader, content = cls(fields, space, words), content._replace(languages=languages, mentions=mentions)
        if encoded:
            embeddings = np.vstack(embeddings)
            reader.embedding_centre = centre_of(embeddings[rows], max(encoded.shared_length, MAX_SHARED))
            content = content._replace(embeddings=centred(embeddings, reader.embedding_centre))
        return reader, content

    def read(self, batch: LinkedBatch) -> Content:
        counts, embeddings = _count(self.fields, batch)
        content = self.space.read(counts)._replace(languages=batch.pages.languages.tolist())
        if self.words:
            content = content._replace(mentions=self.words.mentions(counts))
        if embeddings is not None and self.embedding_centre is not None:
            content = content._replace(embeddings=centred(embeddings, self.embedding_centre))
        return content

    def descriptions(self, given: Supervision, encoded: Encoded | None) -> Descriptions:
        """A row for each topic, and one for off-topic if that has a label or a description."""
        assert self.words is not None
        numbers = {name: number for number, name in enumerate(given.classes)}
        rows = np.array([numbers[name] for name in given.described_texts])
        classes = max(len(given.topics), rows.max() + 1, given.y.max() + 1)
        places = sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))), (classes, len(rows)))
        found = Descriptions(places @ self.words.counts, None, self.words.language, places.sum(axis=1) > 0)
        if encoded and self.embedding_centre is not None:
            embeddings = places @ centred(encoded.descriptions, self.embedding_centre)
            return found._replace(embeddings=embeddings, is_multilingual=encoded.is_multilingual)
        return found


def _count(fields: list[str], batch: LinkedBatch) -> tuple[FieldCounts, np.ndarray | None]:
    return count_fields(fields, batch), batch.pages.embeddings
