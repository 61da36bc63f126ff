"""The encoder's vectors of the descriptions, and what kind of encoder it is."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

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
_TRANSLATIONS = (  # of the first
    "Die Eier mit Zucker verquirlen und zwanzig Minuten backen.",
    "Bate los huevos con azúcar y hornea durante veinte minutos.",
    "Взбейте яйца с сахаром и выпекайте двадцать минут.",
    "把鸡蛋和糖打匀，烤二十分钟。",
)
_MIN_TRANSLATED = 0.5  # from an unrelated text at 0 to the same text at 1


class Encoded(NamedTuple):
    descriptions: np.ndarray
    shared_length: float
    """Of the part that all of this encoder's vectors have in common. In some models that is most of a vector."""
    is_multilingual: bool


def encode(encoder: "Encoder", descriptions: list[str]) -> Encoded:
    unrelated = encoder.encode(_UNRELATED_TEXTS)
    cosines = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)]
    shared = float(cosines.mean().clip(0))
    translated = float((encoder.encode(_TRANSLATIONS) @ unrelated[0]).max())
    is_multilingual = translated - shared >= _MIN_TRANSLATED * (1 - shared)
    return Encoded(encoder.encode(descriptions), shared**0.5, is_multilingual)
