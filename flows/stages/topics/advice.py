"""What a person could do next: label these pages, look again at these labels, adopt these topics."""

import numpy as np

from ....models.common.metrics import predictions
from ....models.topics.described import DescribedModel
from ....models.topics.model import Verdicts
from ....models.topics.queries import most_informative, uncertainty
from ....models.topics.suggestions import dense_groups
from ....store.label_origins import CHECKED, LabelOrigins
from ....store.queries import SQL
from ....store.wording import counted, listed
from ...context import RunContext
from .training import PageScores, TrainedTopicModel
from .training_set import TrainingSet

QUEUE_LENGTH, _MIN_QUEUE_LENGTH = 200, 20
_QUEUE_DIMENSIONS = 48
_MIN_DOUBT = 0.02
_LEAST_CUT_WEIGHT = 0.3
_SUSPECT_CHANCE, _MAX_SUSPECTS = 0.85, 50
_NAMING_PAGES = 6_000


def queue_pages(run: RunContext, training_set: TrainingSet, pages: PageScores, verdicts: Verdicts) -> None:
    which, whether = uncertainty(verdicts)
    # The more of a crawl is refused, the more the cut matters beside the choice among topics.
    cut_weight = np.clip(2 * np.mean(verdicts.novelty > 0.5), _LEAST_CUT_WEIGHT, 1) if which.any() else 1
    weights, y = np.maximum(which, cut_weight * whether), training_set.y[: len(which)]
    unlabelled = np.flatnonzero(training_set.is_trainable[: len(y)] & (y < 0))
    # A model that is sure of every page may still be wrong, so its least sure pages are always asked about.
    count = max(np.count_nonzero(weights[unlabelled] >= _MIN_DOUBT), _MIN_QUEUE_LENGTH)
    candidates = np.sort(unlabelled[np.argsort(-weights[unlabelled], kind="stable")[:count]])
    vectors = pages.vectors[:, :_QUEUE_DIMENSIONS]
    picked = most_informative(vectors, weights, candidates, np.flatnonzero(y >= 0), QUEUE_LENGTH)
    topics, chances = verdicts.likeliest()

    def reason(row: int) -> str:
        if weights[row] > which[row]:
            return f"On the border between {training_set.topics[topics[row, 0]]} and off-topic"
        pairs = zip(topics[row], chances[row], strict=True)
        return " or ".join(f"{training_set.topics[topic]} ({chance:.0%})" for topic, chance in pairs) + "?"

    entries = (
        (training_set.urls[row], reason(row), 0.7 - 0.6 * place / QUEUE_LENGTH) for place, row in enumerate(picked)
    )
    run.queue_for_review("topic", entries)


def queue_suspect_labels(run: RunContext, training_set: TrainingSet, trained: TrainedTopicModel) -> None:
    """Labels that a model which never saw them contradicts with confidence, unless a person has checked them."""
    assert trained.validation is not None
    entries, checked = [], set(LabelOrigins(run.project).pages(training_set.labels).get(CHECKED, ()))
    for url, best, chance in zip(trained.validated_urls, *predictions(trained.validation.probabilities), strict=True):
        label, found = training_set.labels[url], training_set.classes[best]
        if found != label and chance >= _SUSPECT_CHANCE and url in training_set.corpus.index and url not in checked:
            entries.append((url, f"Labelled {label}, but it looks like {found} ({chance:.0%})", 0.9 * chance))
    entries = sorted(entries, key=lambda entry: -entry[2])[:_MAX_SUSPECTS]
    run.queue_for_review("topic_label", entries)
    if entries:
        run.remind(f"{counted(len(entries), 'label')} to check in `review`: {listed((e[0] for e in entries), 1)}")


def check_descriptions(run: RunContext, training_set: TrainingSet, trained: TrainedTopicModel) -> None:
    """Names the descriptions that match no page, and those that match the same pages."""
    if not isinstance(trained.model, DescribedModel):
        return
    names = training_set.classes
    if unmatched := [names[number] for number in trained.model.unmatched()]:
        advice = "Use words that its pages use" + " (in their language, or set [topics] encoder)" * (not run.encoder)
        run.remind(f"no page clearly matches the description of {listed(unmatched)}. {advice}, or label a page")
    if pairs := [f"{names[first]} and {names[second]}" for first, second in trained.model.alike()]:
        run.remind(
            f"these topics match nearly the same pages: {listed(pairs)}. Reword them, or label a few pages of each"
        )


def propose_topics(run: RunContext, training_set: TrainingSet, pages: PageScores) -> None:
    corpus = training_set.corpus
    refused = run.db.column(SQL["off_topic_urls"])
    has_topic = np.ones(len(pages.vectors), bool)
    has_topic[[corpus.index[url] for url in refused]] = False
    candidates = np.flatnonzero(~has_topic[: len(corpus)] & training_set.is_clean)
    is_labelled = np.array([url in training_set.labels for url in corpus.urls])
    groups = dense_groups(pages.vectors, pages.neighbours, candidates, has_topic, is_labelled)
    if not groups:
        return
    from ....features.text.naming import name_groups

    group_of = np.full(len(corpus), -1)
    for number, rows in enumerate(groups):
        group_of[rows] = number
    contrast = np.arange(0, len(corpus), 1 + len(corpus) // _NAMING_PAGES)
    sample = np.unique(np.concatenate([contrast, *(rows[:100] for rows in groups)]))
    names = name_groups(
        corpus.words.take(sample), group_of[sample], corpus.title_words.take(sample), training_set.topics
    )
    for number, rows in enumerate(groups):
        common = {"suggestion_id": number + 1, "name": names[number].name, "size": len(rows)}
        members = {"url": [corpus.urls[row] for row in rows], "rank": np.arange(1, len(rows) + 1)}
        run.db.append("topic_suggestions", members | {name: [value] * len(rows) for name, value in common.items()})
