"""What a focused crawl knows before it starts: a person's labels and descriptions, and the last night's verdicts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from ....models.focus.relevance import MAX_TOPICS, REFUSED
from ....store.urls import without_scheme_and_www
from ....store.user_files.topic_labels import OFF_TOPIC
from ..discovery import address_of


def loose(url: str) -> str:
    """What stays the same when a person types an address, or its site moves to HTTPS."""
    return without_scheme_and_www(address_of(url)).removesuffix("/")


@dataclass(frozen=True)
class Guidance:
    labels: Mapping[str, str]
    """Topics, by address."""
    spam_hosts: Set[str]
    honest_hosts: Set[str]
    """Both kinds of host are without their `www.`."""
    spam_pages: Set[str]
    kept: Set[str]
    """The last night's pages that had a topic."""
    looked_on_topic: Set[str]
    """Those that only the last crawl itself took to be on topic, since no label told the subject."""
    linked_from: Mapping[str, str]
    """The last night's paths."""
    descriptions: Mapping[str, str]
    """By topic, each with its topic's name. Empty unless a topic other than off-topic has one."""

    @cached_property
    def topics(self) -> list[str]:
        """The most labelled first. Past `MAX_TOPICS`, the others count as the last."""
        uses = Counter(topic for topic in self.labels.values() if topic != OFF_TOPIC)
        return sorted({*uses, *self.descriptions} - {OFF_TOPIC}, key=lambda topic: (-uses[topic], topic))

    @cached_property
    def topic_numbers(self) -> dict[str, int]:
        """By the loose form of each labelled address."""
        return dict(zip(map(loose, self.labels), self.numbers_of(self.labels.values()), strict=True))

    def numbers_of(self, topics: Iterable[str]) -> list[int]:
        numbers = {topic: min(number, MAX_TOPICS - 1) for number, topic in enumerate(self.topics)}
        return [numbers.get(topic, REFUSED) for topic in topics]
