"""What is kept of a training. Every night reads the small summary, and only one with pages to score reads the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from ....models.topics.encoder import References
    from ....models.topics.evidence import TermExplainer
    from ....models.topics.pages import TermLayout
    from ....models.topics.surroundings import TrainingNeighbours
    from .reading import ContentReader
    from .training import Model

SUMMARY, MODEL = "topics", "topic-model"
"""Their names in the model store."""


class HeldOutLabel(NamedTuple):
    url: str
    predicted: str
    chance: float


class TrainingSummary(NamedTuple):
    run_id: int
    sample_keys: np.ndarray
    """To tell how much the crawl has changed since."""
    chosen: str | None = None
    """The name of the model. None if there are no topics."""
    metrics: Mapping[str, Mapping[str, float]] = {}
    held_out: Sequence[HeldOutLabel] = ()
    unmatched: Sequence[str] = ()
    """The topics whose description matches no page."""
    alike: Sequence[tuple[str, str]] = ()
    """The pairs of topics whose descriptions match the same pages."""


@dataclass(frozen=True)
class TopicScorer:
    """A model, and what its verdicts are explained with. Arrays have an element for each training page."""

    model: "Model"
    name: str
    topics: list[str]
    neighbours: "TrainingNeighbours"
    urls: pa.Array
    y: np.ndarray
    weights: np.ndarray
    """How many of the crawl's pages each stands for."""
    has_topic: np.ndarray
    middles: np.ndarray
    """(topics, dimensions): the sum of the vectors of each topic's examples."""
    spellings: pa.Array
    layout: "TermLayout"

    @cached_property
    def explainer(self) -> "TermExplainer":
        return self.model.explainer(self.layout)


@dataclass(frozen=True)
class TrainedTopicModel:
    encoder: tuple[str, str | None]
    """Its name and fingerprint."""
    reader: "ContentReader"
    centre: np.ndarray
    references: "References | None"
    scorer: TopicScorer | None
    """None if there are no topics."""
