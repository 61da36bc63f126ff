"""The published results beside the label files as they are now: what is still to be asked, and what is answered."""

import json
from collections import Counter
from collections.abc import Container, Hashable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from statistics import mode
from typing import get_args

from duckdb import DuckDBPyConnection

from ...store.errors import UserError
from ...store.label_origins import CHECKED
from ...store.urls import host_of
from ...store.user_files.forgotten import Forgotten
from ...store.user_files.topic_labels import OFF_TOPIC, topic_key
from ..named_queries import Queries, Row
from .answers import LabelFileName
from .labelling import Labeller
from .seed_text import ADDED, REFUSED

_SQL = Path(__file__).with_name("review.sql")
_NUMBER_KEYS = 9
_QUEUED_SEEDS = 10
ADOPTED_PAGES = 20


class ReviewQueue:
    def __init__(self, connection: DuckDBPyConnection, labeller: Labeller, numbered: list[str]) -> None:
        """`numbered` is kept between requests and only grows, so that a topic keeps its key while a person works."""
        self.queries, self._labeller, self._numbered = Queries(connection, _SQL), labeller, numbered

    @cached_property
    def redirects(self) -> dict[str, str]:
        return {row["url"]: row["final_url"] for row in self.queries.rows("redirects")}

    @cached_property
    def labels(self) -> dict[LabelFileName, dict[Hashable, str]]:
        return {file: self._labeller.labels(file, self.redirects) for file in get_args(LabelFileName)}

    @cached_property
    def descriptions(self) -> dict[str, str]:
        return self._labeller.descriptions()

    @cached_property
    def _pages_by_origin(self) -> dict[str, list[str]]:
        return self._labeller.origins.pages(self.labels["topics"])

    @cached_property
    def _group_pages(self) -> dict[str, list[str]]:
        return {origin: urls for origin, urls in self._pages_by_origin.items() if origin != CHECKED}

    def group_name(self, kind: str, item: str) -> str:
        """A proposal that was made a topic is proposed no more, so the cluster of that topic takes over its name."""
        own = f"{kind} {item}"
        if kind != "cluster" or own in self._group_pages:
            return own
        topics = {row["url"]: row["topic"] for row in self.queries.rows("cluster_topics", id=item)}
        sizes = Counter(topics.values())
        for group, urls in self._group_pages.items():
            inside = [topics[url] for url in urls if url in topics]
            if 2 * len(inside) > len(urls) and (topic := mode(inside)) and 2 * sizes[topic] > len(topics):
                return group
        return own

    def labelled_by(self, group: str) -> list[str]:
        """The pages that have their label from an answer about this group."""
        return self._group_pages.get(group, [])

    @cached_property
    def topics(self) -> list[str]:
        """The largest first, and then those that only the files know yet."""
        known = [*(row["topic"] for row in self.queries.rows("topics")), *dict.fromkeys(self.labels["topics"].values())]
        with suppress(UserError):  # Labelling goes on. The list of descriptions says what is wrong with their file.
            known += self.descriptions
        names = {OFF_TOPIC: ""}
        for name in known:
            names.setdefault(topic_key(name), name)
        return [name for name in names.values() if name]

    def described_topics(self) -> list[Row]:
        """Every topic, with its size in the results and its description. That is None if the file has no row for it."""
        texts = {topic_key(topic): text for topic, text in self.descriptions.items()}
        sizes = {row["topic"]: row["pages"] for row in self.queries.rows("topics")}
        return [
            {"topic": topic, "pages": sizes.get(topic, 0), "description": texts.get(topic_key(topic))}
            for topic in self.topics
        ] + [{"topic": "Off-topic", "pages": 0, "description": text} for key, text in texts.items() if key == OFF_TOPIC]

    @property
    def numbered_topics(self) -> list[str]:
        known = [name for name in self._numbered if name in self.topics]
        self._numbered[:] = list(dict.fromkeys([*known, *self.topics]))[:_NUMBER_KEYS]
        return list(self._numbered)

    def items(self) -> list[Row]:
        """Groups come first while there are no topics. An item that the files already answer has its `answer`."""
        groups = self._groups()
        items = [
            row | {"answer": self.answer(row["kind"], row["item"], row["label"])} for row in self.queries.rows("queue")
        ]
        seeds = [
            row | {"answer": self.answer("seed", row["item"]), "reason": None} for row in self.seeds[:_QUEUED_SEEDS]
        ]
        # For a lone topic, the pages near the cut matter more than other topics do.
        ahead = {0: len(groups), 1: 0}.get(len(self.queries.rows("topics")), 3)
        return [*groups[:ahead], *items[:20], *seeds, *items[20:50], *groups[ahead:], *items[50:]]

    @cached_property
    def seeds(self) -> list[Row]:
        """The suggested ones."""
        return self.queries.rows("seeds") if self.queries.has_view("seed_suggestions") else []

    @cached_property
    def _seed_answers(self) -> tuple[Container[Hashable], Container[Hashable]]:
        """The seeds, and the refused ones. A file that cannot be read says why when an answer is written to it."""
        added, refused = {}, {}
        with suppress(UserError):
            added = self._labeller.labels("seeds", {})
        with suppress(UserError):
            refused = self._labeller.labels("refusals", {})
        return added, Forgotten(map(str, refused))

    def _groups(self) -> list[Row]:
        """One is also answered once it has most of the labels that making it a topic would give."""
        topics, groups = self.labels["topics"], self.queries.rows("groups")
        labelled = self.queries.rows("newly_labelled", labelled=json.dumps(list(topics)))
        given = {(row["kind"], row["item"]): [topics[url] for url in row["urls"]] for row in labelled}
        for group in groups:
            labels = given.get((group["kind"], group["item"]), [])
            if own := self.labelled_by(f"{group['kind']} {group['item']}"):
                group["answer"] = topics[own[0]]
            else:
                group["answer"] = mode(labels) if 2 * len(labels) > min(ADOPTED_PAGES, group["size"]) else None
        return groups

    def answer(self, kind: str, item: str, learnt: str | None = None) -> str | None:
        if kind == "seed":
            added, refused = self._seed_answers
            return ADDED if item in added else REFUSED if item in refused else None
        topics, spam, edits = (self.labels[file] for file in get_args(LabelFileName))
        if kind == "edit":
            wiki, _, edit_id = item.partition(" ")
            return edits.get((wiki.lower(), edit_id)) or edits.get(("", edit_id))
        if kind == "change":
            return edits.get((f"run-{self._latest_changes.get(item)}", item))
        if kind in ("topic", "topic_label"):
            label = topics.get(item, "")
            is_new = kind == "topic" or topic_key(label) != topic_key(learnt or "")
            if label and (is_new or item in self._pages_by_origin.get(CHECKED, ())):
                return label
            return "spam" if (spam.get(item) or spam.get(host_of(item))) == "spam" else None
        return spam.get(item) if kind == "spam" else None

    @cached_property
    def _latest_changes(self) -> dict[str, int]:
        return {row["url"]: row["run_id"] for row in self.queries.rows("latest_changes")}
