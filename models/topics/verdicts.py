"""What a topic model gives: verdicts on pages, and its validation."""

from typing import Any, NamedTuple

import numpy as np


class Belonging(NamedTuple):
    """Whether each page has any of the known topics."""

    novelty: np.ndarray
    """Above one half: it has none."""
    on_topic: np.ndarray
    """The probability that it has one."""

    @property
    def is_kept(self) -> np.ndarray:
        return self.novelty <= 0.5

    def doubted(self, off_topic: np.ndarray) -> "Belonging":
        """With one more reason to refuse pages, given as a probability. The strongest reason decides."""
        return Belonging(np.maximum(self.novelty, off_topic), np.minimum(self.on_topic, 1 - off_topic))

    def towards(self, other: "Belonging", shares: np.ndarray) -> "Belonging":
        """Each page's values, moved by its share of the way to the other's."""
        return Belonging(*((1 - shares) * own + shares * theirs for own, theirs in zip(self, other, strict=True)))


class Verdicts(NamedTuple):
    topics: np.ndarray
    """(pages, candidates): the topics that each page may have."""
    probabilities: np.ndarray
    """Of each candidate, given that the page has a topic."""
    novelty: np.ndarray
    on_topic: np.ndarray

    @classmethod
    def of_all_topics(cls, probabilities: np.ndarray, belonging: Belonging) -> "Verdicts":
        return cls(np.broadcast_to(np.arange(probabilities.shape[1]), probabilities.shape), probabilities, *belonging)

    @property
    def belonging(self) -> Belonging:
        return Belonging(self.novelty, self.on_topic)

    def likeliest(self) -> tuple[np.ndarray, np.ndarray]:
        """Each page's two likeliest topics, and their probabilities. One column if there is only one topic."""
        order = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :2]
        return np.take_along_axis(self.topics, order, 1), np.take_along_axis(self.probabilities, order, 1)


class Validation(NamedTuple):
    rows: np.ndarray
    probabilities: Any
    """Dense or sparse (rows, classes) by the chosen candidate, each row from models that never saw its fold."""
    metrics: dict[str, dict[str, float]]
    chosen: str
