"""What a person could do next: label these pages, and adopt these topics. Both follow from the rows of page_topics."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from ....models.common.neighbours import thread_pools
from ....models.topics.pages import ByteVectors
from ....models.topics.queries import most_informative
from ....models.topics.suggestions import MIN_PAGES, Closeness, dense_groups
from ....store.queries import SQL
from ...context import RunContext
from .supervision import Supervision

QUEUE_LENGTH, _MIN_QUEUE_LENGTH = 200, 20
_QUEUE_DIMENSIONS = 48
_MIN_DOUBT = 0.02
_LEAST_CUT_WEIGHT = 0.3
_CONTRASTING_PAGES, _NAMING_PAGES = 3_000, 100
_REGROUPED_SHARE = 0.1


class _ScoredPages(NamedTuple):
    """Each has an element for each page of the corpus. The table page_topics describes them."""

    vectors: ByteVectors
    topic_doubt: np.ndarray
    cut_doubt: np.ndarray
    closeness: np.ndarray
    known_closeness: np.ndarray
    off_topic: np.ndarray
    is_labelled: np.ndarray
    is_grouped: np.ndarray

    @classmethod
    def read(cls, run: RunContext, keys: np.ndarray) -> Self:
        table = run.db.execute(
            SQL["scores_for_advice"], tonight_keys={"content_key": keys, "row": np.arange(len(keys))}
        )
        width = len(table["vector"][0].as_py())
        packed = table["vector"].combine_chunks().cast(pa.binary(width)).buffers()[1]
        vectors = ByteVectors(np.frombuffer(packed, np.int8, len(table) * width).reshape(-1, width))
        return cls(vectors, *(table[name].to_numpy() for name in cls._fields[1:]))


def keep_advice(run: RunContext) -> None:
    run.db.execute(SQL["keep_topic_queue"])
    run.db.carry_over("topic_suggestions")


def renew_advice(run: RunContext, given: Supervision, keys: np.ndarray) -> None:
    """`keys` has each page's content key."""
    if not len(keys):
        return
    pages = _ScoredPages.read(run, keys)
    with thread_pools().limit(limits=1):
        _queue_pages(run, pages, given.is_clean, keys)
    # Grouping reads many pages to name the groups, so it waits until enough of the refused pages are new.
    refused = pages.off_topic & given.is_clean
    if np.sum(refused & ~pages.is_grouped) <= _REGROUPED_SHARE * refused.sum():
        run.db.execute(SQL["keep_topic_suggestions"], {"min_pages": MIN_PAGES})
    else:
        with thread_pools().limit(limits=1):
            _propose_topics(run, given, pages)
        run.db.execute(SQL["mark_grouped"])


def _queue_pages(run: RunContext, pages: _ScoredPages, is_clean: np.ndarray, keys: np.ndarray) -> None:
    # The more of a crawl is refused, the more the cut matters beside the choice among topics.
    cut_weight = np.clip(2 * pages.off_topic.mean(), _LEAST_CUT_WEIGHT, 1) if pages.topic_doubt.any() else 1
    weights = np.maximum(pages.topic_doubt, cut_weight * pages.cut_doubt)
    unlabelled = np.flatnonzero(is_clean & ~pages.is_labelled)
    # A model that is sure of every page may still be wrong, so its least sure pages are always asked about.
    count = max(np.count_nonzero(weights[unlabelled] >= _MIN_DOUBT), _MIN_QUEUE_LENGTH)
    candidates = np.sort(unlabelled[np.argsort(-weights[unlabelled], kind="stable")[:count]])
    vectors = pages.vectors.values[:, :_QUEUE_DIMENSIONS]
    picked = most_informative(vectors, weights, candidates, np.flatnonzero(pages.is_labelled), QUEUE_LENGTH)
    found = run.db.rows(SQL["likeliest_topics"], picked={"content_key": keys[picked], "place": np.arange(len(picked))})
    entries = []
    for place, (row, page) in enumerate(zip(picked, found, strict=True)):
        if weights[row] > pages.topic_doubt[row]:
            reason = f"On the border between {page['best_topic']} and off-topic"
        else:
            pairs = (page["best_topic"], page["topic_chance"]), (page["runner_up"], page["runner_up_chance"])
            reason = " or ".join(f"{topic} ({chance:.0%})" for topic, chance in pairs if topic) + "?"
        entries.append((page["url"], reason, 0.7 - 0.6 * place / QUEUE_LENGTH))
    run.queue_for_review("topic", entries)


def _propose_topics(run: RunContext, given: Supervision, pages: _ScoredPages) -> None:
    corpus, closeness = given.corpus, Closeness(pages.closeness, pages.known_closeness)
    candidates = np.flatnonzero(pages.off_topic & given.is_clean)
    if not (groups := dense_groups(pages.vectors, closeness, candidates, ~pages.off_topic, pages.is_labelled)):
        return
    from ....features.text.naming import name_groups

    group_of = np.full(len(corpus), -1)
    for number, rows in enumerate(groups):
        group_of[rows] = number
    contrast = corpus.sample(np.arange(len(corpus)), _CONTRASTING_PAGES)
    sample = np.unique(np.concatenate([contrast, *(rows[:_NAMING_PAGES] for rows in groups)]))
    names = name_groups(corpus.batch(sample, ()).words, group_of[sample], corpus.title_words.take(sample), given.topics)
    for number, rows in enumerate(groups):
        common = {"suggestion_id": number + 1, "name": names[number].name, "size": len(rows)}
        members = {"url": [corpus.urls[row] for row in rows], "rank": np.arange(1, len(rows) + 1)}
        run.db.append(
            "topic_suggestions", members | {name: pa.repeat(value, len(rows)) for name, value in common.items()}
        )
