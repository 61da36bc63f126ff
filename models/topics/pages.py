"""The topic model's inputs: the pages' content and their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..common.neighbours import unit_rows

MAX_SHARED = 0.5
"""The greatest length of the mean vector that centring takes away."""

Scores = dict[str, np.ndarray]
"""(pages, classes) by the name of their source."""


class Content(NamedTuple):
    terms: Any
    """Sparse (pages, terms), float32: all fields side by side."""
    vectors: np.ndarray
    """(pages, dimensions): latent semantics, at most of length one."""
    roles: list[Any]
    """Sparse counts over one vocabulary for each group of tags, the body first. Only SAE-LBP needs them."""
    embeddings: np.ndarray | None = None
    """(pages, dimensions): the encoder's vectors, centred and of length one."""
    languages: Sequence[str | None] = ()
    """Given along with `embeddings`."""
    mentions: Any = None
    """Sparse (pages, words): how much each page uses the words of the descriptions, if there are any."""


class Labels(NamedTuple):
    y: np.ndarray
    """Each page's class, or -1. Topics come first; a class past them holds the pages labelled off-topic."""
    topics: int
    sites: np.ndarray
    folds: np.ndarray


class TermLayout(NamedTuple):
    """What it takes to explain a verdict by the columns of `Content.terms`."""

    shown_as: np.ndarray
    """For each column, a number for the term that a person sees, or -1."""
    latent_columns: np.ndarray
    projection: np.ndarray
    """From those columns to the latent vectors."""


@dataclass(frozen=True)
class ByteVectors:
    """Vectors of at most length one, in a byte for each dimension. Indexing gives floats."""

    values: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> Self:
        return cls(np.rint(vectors * 127).astype(np.int8))

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.values[rows] / np.float32(127)


def centre_of(vectors: np.ndarray, max_length: float = MAX_SHARED) -> np.ndarray:
    """The mean vector, with a limited length: if pages share more than a language, the rest is a topic."""
    mean = vectors.sum(axis=0) / np.float32(len(vectors) + 10)
    return mean * (max_length / max(float(np.linalg.norm(mean)), max_length))


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit_rows(vectors - lengths * centre) * lengths
