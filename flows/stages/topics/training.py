"""Training, and what is kept of it so that a later night scores only the pages that changed."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ....models.common.neighbours import Neighbours, nearest_neighbours, updated_neighbours
from ....models.topics.centroids import CentroidModel
from ....models.topics.classifier_scorer import ClassifierScorer
from ....models.topics.described import DescribedModel
from ....models.topics.encoder import References
from ....models.topics.folds import assign_folds, renumbered
from ....models.topics.model import Labels, Scores, TopicModel, Validation, centre_of, centred
from ....models.topics.pages import NEIGHBOURS, Content, Surroundings, padded
from ....models.topics.scorers import (
    EncoderScorer,
    LatentScorer,
    LinearScorer,
    NetworkScorer,
    PropagationScorer,
    Scorer,
)
from ....models.topics.threshold import CutRule
from ....store.errors import user_errors
from ....store.queries import SQL
from ...context import RunContext
from ...settings.topics import TopicSettings
from ...user_code import load_object
from .reading import ContentReader, numbered
from .training_set import LabelledRows, TrainingSet

MAX_DENSE_TOPICS = 300
"""`TopicModel` holds a number for each topic and term, and for each topic and page: about 3 MB a topic."""

Model = TopicModel | CentroidModel | DescribedModel


class PageScores(NamedTuple):
    """The model's view of every page of a corpus."""

    vectors: np.ndarray
    """Centred."""
    scores: Scores
    neighbours: Neighbours


@dataclass
class TrainedTopicModel:
    run_id: int
    reader: ContentReader
    centre: np.ndarray
    references: References | None
    model: Model | None
    validation: Validation | None
    validated_urls: list[str]
    keys: dict[str, tuple[int, int]]
    """Each page's row in `pages`, and its content key."""
    pages: PageScores
    rows: LabelledRows
    around: Surroundings | None
    """With `rows`, what `classify` needs of the crawl. None without a model."""

    def rows_of(self, urls: list[str], keys: np.ndarray) -> np.ndarray:
        """Each page's row at training, or -1 if it is new or has changed."""
        stored = (self.keys.get(url, (-1, None)) for url in urls)
        return np.array([row if was == key else -1 for (row, was), key in zip(stored, keys.tolist(), strict=True)])


def train(run: RunContext, training_set: TrainingSet) -> tuple[TrainedTopicModel, Content, Surroundings]:
    """All rows of the training set are in what this returns."""
    settings, everyone = run.settings.topics, len(training_set.urls)
    reader, content = run.step(fit_topic_terms, training_set, settings)
    centre = centre_of(content.vectors[training_set.is_trainable])
    vectors = centred(content.vectors, centre)
    neighbours = nearest_neighbours(vectors, NEIGHBOURS if training_set.topics else 0)
    links, verdicts = padded(training_set.corpus.adjacency, everyone), crawl_verdicts(run, training_set.urls)
    around = Surroundings(neighbours, links, training_set.is_trainable, verdicts)
    model, validation, scores = None, None, {}
    if training_set.topics:
        labels, model = _labels(training_set), _new_model(run, training_set, reader, centre)
        scores = run.step(train_topics, model, content, around, labels)
        validation = run.step(evaluate_topics, model, content, around, labels)
    references = training_set.references
    if isinstance(model, DescribedModel) and not (training_set.corpus.hops == 0).any():
        references = np.union1d(references, model.best_pages)
    keys = zip(training_set.corpus.urls, enumerate(training_set.content_keys().tolist()), strict=True)
    trained = TrainedTopicModel(
        run.run_id,
        reader,
        centre,
        References.fit(content, vectors, references, training_set.y) if len(references) else None,
        model,
        validation,
        [training_set.urls[row] for row in validation.rows] if validation else [],
        dict(keys),
        PageScores(vectors, scores, neighbours),
        training_set.rows,
        model and replace(around),  # A copy without its cached graphs.
    )
    return trained, content, around


def crawl_verdicts(run: RunContext, urls: list[str]) -> np.ndarray | None:
    """For `Surroundings`. None unless the crawl was focused."""
    found = run.db.mapping(SQL["crawl_verdicts"])
    return np.array([found.get(url, 0) for url in urls], np.int8) if found else None


def train_topics(model: Model, content: Content, around: Surroundings, labels: Labels) -> Scores:
    return model.train(content, around, labels)


def evaluate_topics(model: Model, content: Content, around: Surroundings, labels: Labels) -> Validation:
    return model.validate(content, around, labels)


def score_changed_topics(
    trained: TrainedTopicModel, training_set: TrainingSet, stored_rows: np.ndarray
) -> tuple[PageScores, Content]:
    """Tonight's pages: as at training where `stored_rows` has a row, else read now. Also the content of those read."""
    fresh, old = np.flatnonzero(stored_rows < 0), trained.pages
    content = trained.reader.read(training_set.corpus, fresh, training_set.encoded and training_set.encoded.pages)
    vectors = old.vectors[stored_rows].astype(np.float32)
    vectors[fresh] = centred(content.vectors, trained.centre)
    scores = {name: own[stored_rows] for name, own in old.scores.items()}
    if trained.model and len(fresh):
        for name, own in trained.model.score(content).items():
            scores[name][fresh] = own
    return PageScores(vectors, scores, updated_neighbours(old.neighbours, stored_rows, vectors)), content


def fit_topic_terms(training_set: TrainingSet, settings: TopicSettings) -> tuple[ContentReader, Content]:
    return ContentReader.fit(
        training_set, 0 < len(training_set.topics) <= MAX_DENSE_TOPICS and settings.model == "sae-lbp"
    )


def _labels(training_set: TrainingSet) -> Labels:
    y, sites = training_set.y, numbered(training_set.corpus.sites + training_set.absent.sites)
    originals = np.arange(len(y))
    copies = np.flatnonzero(training_set.corpus.duplicate_of >= 0)
    originals[copies] = training_set.corpus.duplicate_of[copies]
    folds = assign_folds(renumbered(y)[1], sites, originals) if (y >= 0).any() else np.full(len(y), -1)
    return Labels(y, len(training_set.topics), sites, folds)


def _new_model(run: RunContext, training_set: TrainingSet, reader: ContentReader, centre: np.ndarray) -> Model:
    settings, classifier = run.settings.topics, None
    rule, y = CutRule(settings.recall_weight, settings.refused_share), training_set.y
    if settings.classifier:
        guard = partial(user_errors, f'The topic model "{settings.model}" failed')
        classifier = ClassifierScorer(load_object(run.project.folder, settings.model), guard)
    scorers, blended = _scorers(settings, classifier, training_set.encoded is not None)
    guesser = deepcopy(scorers[blended[0]]) if len(training_set.topics) <= MAX_DENSE_TOPICS else None
    labelled_topics = len(np.unique(y[(y >= 0) & (y < len(training_set.topics))]))
    if labelled_topics <= MAX_DENSE_TOPICS:
        model = TopicModel(scorers, blended, centre, rule)
    elif classifier:
        model = CentroidModel(centre, rule, settings.model, classifier)
    else:
        run.remind(f"with more than {MAX_DENSE_TOPICS} topics, a page gets the topic whose average page is nearest")
        model = CentroidModel(centre, rule)
    if not training_set.described_texts:
        return model
    return DescribedModel(reader.descriptions(training_set), centre, rule, guesser, model if labelled_topics else None)


def _scorers(
    settings: TopicSettings, classifier: Scorer | None, has_encoder: bool
) -> tuple[dict[str, Scorer], list[str]]:
    """All that train, and those that decide."""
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
