"""The encoder's vectors of all that the topic model learns from."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....features.corpus import Corpus

if TYPE_CHECKING:
    from ....features.encoder import Encoder

_UNRELATED_TEXTS = (
    "Whisk the eggs with sugar and bake for twenty minutes.",
    "The court ruled that the contract was void.",
    "A glacier carved this valley long ago.",
    "Restart the server after you change its configuration.",
    "She scored twice in the second half.",
    "The symphony opens with a slow horn solo.",
)


class Encoded(NamedTuple):
    pages: np.ndarray
    """Those of the corpus, and then the labelled ones that have left it."""
    descriptions: np.ndarray
    shared_length: float
    """Of the part that all of this encoder's vectors have in common. In some models that is most of a vector."""
    fingerprint: str


def encode(encoder: "Encoder", embeddings: np.ndarray, absent: Corpus, descriptions: list[str]) -> Encoded:
    """`embeddings` are those of the corpus."""
    unrelated = encoder.encode(_UNRELATED_TEXTS)
    cosines = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)]
    pages = np.vstack([embeddings, encoder.encode_pages(absent)]) if len(absent) else embeddings
    return Encoded(pages, encoder.encode(descriptions), float(cosines.mean().clip(0)) ** 0.5, encoder.fingerprint)
