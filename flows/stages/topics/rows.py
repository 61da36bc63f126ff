"""The rows of page_topics: verdicts, overruled by labels, with their evidence."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....models.common.neighbours import Neighbours
from ....models.topics.evidence import nearest_labelled
from ....models.topics.pages import ByteVectors, Content
from ....models.topics.queries import uncertainty
from ....models.topics.suggestions import Closeness
from ....models.topics.verdicts import Verdicts
from .stored import TopicScorer, TrainedTopicModel
from .supervision import with_labels

_NEAREST_PAGES = 3
_MIN_SIMILARITY = 0.05


class KnownPages(NamedTuple):
    """What is known of some pages before a model sees them."""

    urls: pa.Array
    labels: pa.Array
    is_clean: np.ndarray


class Scored(NamedTuple):
    verdicts: Verdicts
    neighbours: Neighbours
    """Among the training pages."""


def page_rows(
    trained: TrainedTopicModel,
    is_shown: np.ndarray | None,
    pages: KnownPages,
    content: Content,
    vectors: np.ndarray,
    scored: Scored | None,
) -> pa.Table:
    """`vectors` are the centred ones. `is_shown` marks the training pages that may be named; None is all."""
    columns: dict[str, Any] = {"url": pages.urls, "off_topic": np.zeros(len(vectors), bool)}
    if trained.references:
        columns["relevance"] = trained.references.relevance(content, vectors)
    if trained.scorer is None or scored is None:
        return with_labels(pa.table(columns), pages.labels)

    scorer, names = trained.scorer, pa.array(trained.scorer.topics, pa.string())
    columns |= _verdicts(scored.verdicts, names) | {"model": pa.repeat(scorer.name, len(vectors))}
    columns |= _for_advice(scored, vectors, scorer.has_topic)
    rows = with_labels(pa.table(columns), pages.labels)

    best = pc.index_in(rows["best_topic"], names).to_numpy().astype(np.int64)
    # Closeness to the middle of its topic's labelled pages, so that neither an oddity nor a duplicate is typical.
    typicality = np.einsum("ij,ij->i", vectors, scorer.middles[best]) * rows["confidence"].to_numpy()
    terms = scorer.explainer(content.terms, best)
    evidence = {
        "typicality": pa.array(typicality, mask=~pages.is_clean),
        "terms": _lists(scorer.spellings.take(terms[terms >= 0]), terms >= 0),
        **_neighbours(scorer, is_shown, pages.urls, vectors, best, scored.neighbours),
    }
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | evidence)


def _verdicts(verdicts: Verdicts, names: pa.Array) -> dict[str, Any]:
    (ranked, chances), on_topic = verdicts.likeliest(), verdicts.on_topic
    if len(names) > 1:  # The blend is calibrated already, and lowered only for a page that may have none.
        on_topic = np.minimum(2 * np.minimum(on_topic, 1 - verdicts.novelty), 1)
    refused, is_alone = verdicts.novelty > 0.5, np.full(len(ranked), len(names) < 2)
    return {
        "best_topic": names.take(ranked[:, 0]),
        "topic": names.take(pa.array(ranked[:, 0], mask=refused)),
        "confidence": chances[:, 0] * on_topic,
        "novelty": verdicts.novelty,
        "runner_up": names.take(pa.array(ranked[:, -1], mask=is_alone)),
        "runner_up_confidence": pa.array(chances[:, -1] * on_topic, mask=is_alone),
        "off_topic": refused,
        "topic_chance": chances[:, 0].astype(np.float32),
        "runner_up_chance": chances[:, -1].astype(np.float32),
    }


def _for_advice(scored: Scored, vectors: np.ndarray, has_topic: np.ndarray) -> dict[str, Any]:
    numbers = [*uncertainty(scored.verdicts), *Closeness.of(scored.neighbours, has_topic)]
    names = ("topic_doubt", "cut_doubt", "closeness", "known_closeness")
    packed = pa.Array.from_buffers(
        pa.binary(vectors.shape[1]), len(vectors), [None, pa.py_buffer(ByteVectors.of(vectors).values.tobytes())]
    )
    return {"vector": packed} | {name: values.astype(np.float32) for name, values in zip(names, numbers, strict=True)}


def _neighbours(
    scorer: TopicScorer,
    is_shown: np.ndarray | None,
    urls: pa.Array,
    vectors: np.ndarray,
    best: np.ndarray,
    neighbours: Neighbours,
) -> dict[str, Any]:
    is_shown = np.ones(len(scorer.y), bool) if is_shown is None else is_shown
    labelled = nearest_labelled(vectors, best, scorer.neighbours.index.vectors, np.where(is_shown, scorer.y, -1))
    nearest = neighbours.first(_NEAREST_PAGES)
    others = np.hstack([labelled.indices, nearest.indices])
    similarities = 1 - np.hstack([labelled.distances, nearest.distances])
    itself = pc.index_in(urls, scorer.urls).fill_null(-1).to_numpy()
    shown = (similarities >= _MIN_SIMILARITY) & (others != itself[:, None]) & is_shown[others]
    for column in range(1, others.shape[1]):
        shown[:, column] &= ~(shown[:, :column] & (others[:, :column] == others[:, [column]])).any(axis=1)
    return {
        "neighbours": _lists(scorer.urls.take(others[shown]), shown),
        "similarities": _lists(similarities[shown], shown),
    }


def _lists(values: Any, present: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32), values)
