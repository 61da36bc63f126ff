"""The rows of page_topics: verdicts, overruled by labels, with their evidence."""

from typing import Any

import numpy as np
import pyarrow as pa

from ....models.topics.centroids import CentroidModel
from ....models.topics.described import DescribedModel
from ....models.topics.evidence import deciding_terms, nearest_labelled
from ....models.topics.model import Verdicts
from ....models.topics.pages import Content
from ....store.user_files.topic_labels import OFF_TOPIC
from .training import PageScores, TrainedTopicModel
from .training_set import LabelledRows

_NEAREST_PAGES = 3
_MIN_SIMILARITY = 0.05


def page_rows(
    known: LabelledRows,
    trained: TrainedTopicModel,
    pages: PageScores,
    verdicts: Verdicts | None,
    rows: np.ndarray,
    content: Content,
) -> pa.Table:
    """For these rows of the corpus. `content` starts with theirs."""
    y, classes = known.y[rows], pa.array([*known.topics, OFF_TOPIC])
    urls = pa.array(known.urls, pa.string())
    said_off_topic, said_topic = y == len(known.topics), (y >= 0) & (y < len(known.topics))
    columns = {"url": urls.take(rows), "label": classes.take(pa.array(y, mask=y < 0)), "off_topic": said_off_topic}
    if trained.references:
        columns["relevance"] = trained.references.relevance(content, pages.vectors[rows])
    if verdicts is None or trained.validation is None:
        return pa.table(columns)

    ranked, chances = (values[rows] for values in verdicts.likeliest())
    ranked[said_topic, 0], chances[said_topic, 0] = y[said_topic], 1
    novelty = np.select([said_topic, said_off_topic], [0.0, 1.0], verdicts.novelty[rows])
    on_topic = verdicts.on_topic[rows]
    if len(known.topics) > 1:  # The blend is calibrated already, and lowered only for a page that may have none.
        on_topic = np.minimum(2 * np.minimum(on_topic, 1 - novelty), 1)
    chances = chances * np.select([said_topic, said_off_topic], [1.0, 0.0], on_topic)[:, None]
    best, refused, no_runner_up = ranked[:, 0].copy(), novelty > 0.5, said_topic | (len(known.topics) < 2)
    # Closeness to the middle of its topic's labelled pages, so that neither an oddity nor a duplicate is typical.
    labels = known.y[: len(pages.vectors)]
    if known.has_descriptions:  # A topic may have no labelled page, so its kept pages stand in.
        labels = np.where((labels < 0) & (verdicts.novelty <= 0.5), verdicts.likeliest()[0][:, 0], labels)
    middles = [pages.vectors[labels == topic].sum(axis=0) for topic in range(len(known.topics))]
    typicality = np.einsum("ij,ij->i", pages.vectors[rows], np.array(middles)[best]) * chances[:, 0]
    columns |= {
        "best_topic": classes.take(best),
        "topic": classes.take(pa.array(best, mask=refused)),
        "confidence": chances[:, 0],
        "novelty": novelty,
        "model": pa.repeat(trained.validation.chosen, len(rows)),
        "runner_up": classes.take(pa.array(ranked[:, -1], mask=no_runner_up)),
        "runner_up_confidence": pa.array(chances[:, -1], mask=no_runner_up),
        "off_topic": refused,
        "typicality": pa.array(typicality, mask=~known.is_clean[rows]),
        "terms": _terms(trained, content, best),
    }
    return pa.table(columns | _neighbours(known, pages, rows, best, urls))


def _terms(trained: TrainedTopicModel, content: Content, best: np.ndarray) -> pa.Array:
    assert trained.model is not None
    space = trained.reader.space
    spellings, shown_as = space.readable_terms()
    if isinstance(trained.model, CentroidModel):
        found = trained.model.deciding_terms(content.terms, best, shown_as)
    elif isinstance(trained.model, DescribedModel):
        found = trained.model.deciding_terms(content.terms, best, shown_as, space.latent_columns, space.projection)
    else:
        weights = trained.model.term_weights(space.latent_columns, space.projection, len(shown_as))
        found = deciding_terms(content.terms, weights, best, shown_as)
    return _lists(spellings.take(found[found >= 0]), found >= 0)


def _neighbours(
    known: LabelledRows, pages: PageScores, rows: np.ndarray, best: np.ndarray, urls: pa.Array
) -> dict[str, Any]:
    labelled = nearest_labelled(pages.vectors, rows, best, known.y[: len(urls)])
    nearest = pages.neighbours.first(_NEAREST_PAGES)
    others = np.hstack([labelled.indices, nearest.indices[rows]])
    similarities = 1 - np.hstack([labelled.distances, nearest.distances[rows]])
    shown = (similarities >= _MIN_SIMILARITY) & (others != rows[:, None]) & (others < len(urls))
    for column in range(1, others.shape[1]):
        shown[:, column] &= ~(shown[:, :column] & (others[:, :column] == others[:, [column]])).any(axis=1)
    return {"neighbours": _lists(urls.take(others[shown]), shown), "similarities": _lists(similarities[shown], shown)}


def _lists(values: Any, present: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32), values)
