"""Trains and stores the topic model."""

from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....models.clustering.centres import membership
from ....models.common.metrics import predictions
from ....models.common.neighbours import NeighbourIndex, nearest_neighbours
from ....models.topics.centroids import CentroidModel
from ....models.topics.classifier_scorer import ClassifierScorer
from ....models.topics.described import DescribedModel
from ....models.topics.encoder import References
from ....models.topics.model import TopicModel
from ....models.topics.pages import Content, Labels, Scores, centre_of, centred
from ....models.topics.scorers import (
    EncoderScorer,
    LatentScorer,
    LinearScorer,
    NetworkScorer,
    PropagationScorer,
    Scorer,
)
from ....models.topics.surroundings import NEIGHBOURS, TrainingNeighbours, TrainingSurroundings
from ....models.topics.threshold import CutRule
from ....models.topics.verdicts import Validation, Verdicts
from ....store.errors import user_errors
from ...context import RunContext
from ...settings.topics import TopicSettings
from ...user_code import load_object
from .encoding import Encoded, encode
from .reading import ContentReader
from .rows import Scored, page_rows
from .scoring import crawl_verdicts, known_pages, link_graph
from .stored import MODEL, HeldOutLabel, TopicScorer, TrainedTopicModel, TrainingSummary
from .supervision import Supervision
from .training_set import TrainingSet

MAX_DENSE_TOPICS = 300
"""`TopicModel` holds a number for each topic and term, and for each topic and training page: about 3 MB a topic."""

Model = TopicModel | CentroidModel | DescribedModel


class TopicTraining(NamedTuple):
    trained: TrainedTopicModel
    summary: TrainingSummary
    rows: np.ndarray
    """The training pages that are in the corpus."""
    table: pa.Table
    """Their rows of page_topics."""


def train(run: RunContext, given: Supervision, sample_keys: np.ndarray, user_code: str) -> TopicTraining:
    pages = TrainingSet.of(given)
    urls, encoded = pages.urls, run.encoder and encode(run.encoder, list(given.described_texts.values()))
    reader, content = run.step(fit_topic_terms, pages, encoded, run.settings.topics)
    centre = centre_of(content.vectors[pages.is_trainable])
    vectors, references = centred(content.vectors, centre), np.flatnonzero(pages.is_reference)
    summary, scorer, scored = TrainingSummary(run.run_id, sample_keys), None, None
    if given.topics:
        model, labels = _new_model(run, given, reader, encoded, centre), pages.labels()
        around = _surroundings(run, pages, vectors)
        scores = run.step(train_topics, model, content, around, labels)
        validation = run.step(evaluate_topics, model, content, scores, around, labels)
        scored = Scored(model.predict(scores, around), around.neighbours)
        near = TrainingNeighbours(NeighbourIndex.fit(vectors), pages.is_trainable)
        scorer = _scorer(model, validation.chosen, pages, reader, near, scored.verdicts)
        summary = _with_validation(summary, model, validation, urls, given.classes)
        if isinstance(model, DescribedModel) and not (given.corpus.hops == 0).any():
            references = np.union1d(references, model.best_pages)
    trained = TrainedTopicModel(
        (run.settings.topics.encoder, run.encoder and run.encoder.fingerprint),
        reader,
        centre,
        References.fit(content, vectors, references, pages.y) if len(references) else None,
        scorer,
    )
    run.models.store(MODEL, trained, user_code)
    is_present = pages.corpus_rows >= 0
    known = known_pages(given, urls, np.append(given.is_clean, False)[pages.corpus_rows])
    table = page_rows(trained, is_present, known, content, vectors, scored)
    return TopicTraining(trained, summary, pages.rows[is_present], table[: is_present.sum()])


def fit_topic_terms(
    pages: TrainingSet, encoded: Encoded | None, settings: TopicSettings
) -> tuple[ContentReader, Content]:
    with_roles = 0 < len(pages.given.topics) <= MAX_DENSE_TOPICS and settings.model == "sae-lbp"
    return ContentReader.fit(pages, encoded, with_roles)


def train_topics(model: Model, content: Content, around: TrainingSurroundings, labels: Labels) -> Scores:
    return model.train(content, around, labels)


def evaluate_topics(
    model: Model, content: Content, scores: Scores, around: TrainingSurroundings, labels: Labels
) -> Validation:
    return model.validate(content, scores, around, labels)


def _surroundings(run: RunContext, pages: TrainingSet, vectors: np.ndarray) -> TrainingSurroundings:
    rows, verdicts = pages.corpus_rows, crawl_verdicts(run, pages.given.corpus)
    return TrainingSurroundings.of(
        nearest_neighbours(vectors, NEIGHBOURS),
        link_graph(pages.given, rows, pages.weights).paths(rows),
        pages.is_trainable,
        pages.is_typical,
        None if verdicts is None else np.append(verdicts, 0)[rows],
    )


def _scorer(
    model: Model, name: str, pages: TrainingSet, reader: ContentReader, near: TrainingNeighbours, verdicts: Verdicts
) -> TopicScorer:
    y, topics, vectors = pages.y, pages.given.topics, near.index.vectors
    has_topic = np.where(y >= 0, y < len(topics), verdicts.belonging.is_kept)
    # A described topic may have no labelled page, so its kept pages stand in.
    others = verdicts.likeliest()[0][:, 0] if pages.given.described_texts else -1
    examples = membership(np.where(has_topic, np.where(y >= 0, y, others), -1))
    examples.resize((len(topics), len(y)))
    urls, (spellings, layout) = pa.array(pages.urls, pa.string()), reader.space.readable_terms()
    return TopicScorer(
        model, name, topics, near, urls, y, pages.weights, has_topic, examples @ vectors, spellings, layout
    )


def _with_validation(
    summary: TrainingSummary, model: Model, validation: Validation, urls: list[str], classes: list[str]
) -> TrainingSummary:
    found = zip(validation.rows, *predictions(validation.probabilities), strict=True)
    held_out = [HeldOutLabel(urls[row], classes[best], float(chance)) for row, best, chance in found]
    summary = summary._replace(chosen=validation.chosen, metrics=validation.metrics, held_out=held_out)
    if not isinstance(model, DescribedModel):
        return summary
    alike = [(classes[first], classes[second]) for first, second in model.alike()]
    return summary._replace(unmatched=[classes[number] for number in model.unmatched()], alike=alike)


def _new_model(
    run: RunContext, given: Supervision, reader: ContentReader, encoded: Encoded | None, centre: np.ndarray
) -> Model:
    settings, classifier = run.settings.topics, None
    rule, y = CutRule(settings.recall_weight, settings.refused_share), given.y
    if settings.classifier:
        guard = partial(user_errors, f'The topic model "{settings.model}" failed')
        classifier = ClassifierScorer(load_object(run.project.folder, settings.model), guard)
    scorers, blended = _scorers(settings, classifier, encoded is not None)
    guesser = deepcopy(scorers[blended[0]]) if len(given.topics) <= MAX_DENSE_TOPICS else None
    labelled_topics = len(np.unique(y[(y >= 0) & (y < len(given.topics))]))
    if labelled_topics <= MAX_DENSE_TOPICS:
        model = TopicModel(scorers, blended, centre, rule)
    elif classifier:
        model = CentroidModel(centre, rule, settings.model, classifier)
    else:
        run.remind(f"with more than {MAX_DENSE_TOPICS} topics, a page gets the topic whose average page is nearest")
        model = CentroidModel(centre, rule)
    if not given.described_texts:
        return model
    return DescribedModel(
        reader.descriptions(given, encoded), centre, rule, guesser, model if labelled_topics else None
    )


def _scorers(
    settings: TopicSettings, classifier: Scorer | None, has_encoder: bool
) -> tuple[dict[str, Scorer], list[str]]:
    """All scorers that are trained, and the names of those that decide the topic."""
    encoder = {"encoder": EncoderScorer()} if has_encoder else {}
    scorers: dict[str, Scorer] = {"linear": LinearScorer(), **encoder}
    if settings.model == "auto":
        return scorers | {"latent": LatentScorer()}, ["linear", "latent", *encoder]
    if settings.model == "sae-lbp":
        parts = settings.model_dump(include={"tag_weights", "autoencoder", "adaptive_rate", "layerwise"})
        scorers["sae-lbp"] = NetworkScorer(**parts)
    elif settings.model == "propagation":
        scorers["propagation"] = PropagationScorer()
    elif classifier:
        scorers[settings.model] = classifier
    return scorers, [settings.model]
