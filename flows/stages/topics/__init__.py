"""The stage `topics`: each page's topic and relevance, proposed topics and seeds, and the pages worth labelling."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ....store.queries import SQL
from ....store.user_files.topic_labels import OFF_TOPIC
from ....store.wording import listed
from ...context import RunContext
from ...stage import stage
from ..crawl import CrawlResult
from ..features import FeaturesResult
from ..known_spam import known_spam_hosts
from ..spam import SpamResult
from .prediction import predict_topics
from .seed_suggestions import suggest_seeds
from .supervision import Supervision, with_labels

_MIN_PAGES = 4


@dataclass(frozen=True)
class TopicsResult:
    sizes: dict[str | None, int]
    """How many pages each topic has, the largest first. None counts those that have no topic."""


@stage()
def topics(run: RunContext, crawled: CrawlResult, pages: FeaturesResult, spam: SpamResult) -> TopicsResult:
    corpus, labels = pages.corpus, crawled.topic_labels.topics
    absent = corpus.with_pages(crawled.state.entries(labels.keys() - corpus.index.keys()))
    descriptions = crawled.topic_labels.descriptions
    run.db.write("topic_descriptions", [{"topic": name, "description": text} for name, text in descriptions.items()])
    has_labels = any(label != OFF_TOPIC for label in labels.values())
    has_topics = has_labels or bool(descriptions.keys() - {OFF_TOPIC})
    has_words = corpus.different_words > 0
    different = len(np.unique(corpus.sketches[has_words], axis=0)) if len(corpus) < 1_000 else has_words.sum()
    has_enough = different + len(absent) >= _MIN_PAGES and (spam.is_trainable.any() or has_labels)
    if has_enough and (has_topics or (corpus.hops == 0).any()):
        predict_topics(run, Supervision.of(corpus, absent, labels, descriptions, spam.is_trainable))
    else:
        _write_labels_alone(run, corpus.urls, labels)
    sizes = run.db.mapping(SQL["topic_sizes"])
    if not has_enough:
        run.skip(f"it takes {_MIN_PAGES} different pages with text to learn topics, and there are fewer")
    elif has_topics:
        _summarise(run, sizes)
    else:
        run.skip(
            "no page has a topic label, so none is dropped as off-topic. To narrow the crawl to one subject, give all "
            "seeds the same label, in a `label` column. For several topics, give several labels, there or in "
            "labels/topics.csv, describe each topic in labels/descriptions.csv, or make a cluster a topic in "
            "`crawl-classify review`"
        )
    suggest_seeds(run, corpus, spam.is_trainable, known_spam_hosts(run.db, crawled.spam_labels))
    return TopicsResult(sizes)


def _write_labels_alone(run: RunContext, urls: list[str], label_of: Mapping[str, str]) -> None:
    rows = pa.table({"url": pa.array(urls, pa.string()), "off_topic": np.zeros(len(urls), bool)})
    run.db.write("page_topics", with_labels(rows, pa.array(map(label_of.get, urls), pa.string())))


def _summarise(run: RunContext, sizes: Mapping[str | None, int]) -> None:
    largest = listed((f"{topic} {pages:,}" for topic, pages in sizes.items() if topic is not None), 8)
    run.note(f"pages by topic: {largest}" if largest else "no page has a topic")
    if names := run.db.column(SQL["suggested_topics"]):
        run.remind("proposed topics: " + listed(f'"{name}"' for name in names), f"{len(names)} proposals")
