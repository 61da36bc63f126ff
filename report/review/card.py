"""A card of the review page: a question, its evidence, and the answers on offer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...store.user_files.topic_labels import OFF_TOPIC
from ..explain import Paragraph
from ..named_queries import Row
from ..search.hits import SearchHit
from .answers import Labelling


class Choice(NamedTuple):
    key: str
    text: str
    action: Labelling


class FoundPage(NamedTuple):
    hit: SearchHit
    label: str
    """In the topic labels' file, or ""."""
    verdict: str
    is_open: bool
    """It has no label and is no spam, so "Tick all" takes it."""


@dataclass
class Card:
    question: str
    title: str
    url: str = ""
    remark: str = ""
    labels: list[str] = field(default_factory=list)
    """Its present labels in the label files."""
    text: str = ""
    change: Row | None = None
    pages: list[Row] = field(default_factory=list)
    is_search: bool = False
    found: list[FoundPage] = field(default_factory=list)
    has_more: bool = False
    """The search found more pages than those."""
    is_stored_page: bool = False
    why: list[Paragraph] = field(default_factory=list)
    suggestion: Choice | None = None
    topic_choices: list[Choice] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    naming: Labelling | None = None
    """The action for a topic that is typed, but for its label."""

    def offer_topics(
        self,
        naming: Labelling,
        numbered: list[str],
        guess: str | None,
        confirming: Labelling | None = None,
        likeliest: Sequence[str | None] = (),
    ) -> None:
        """Enter gives `guess`, by `confirming` if that is given. 0 gives the first of `likeliest` that has no key."""

        def choice(key: str, label: str, action: Labelling = naming) -> Choice:
            return Choice(key, "Off-topic" if label == OFF_TOPIC else label, action.model_copy(update={"label": label}))

        self.naming = naming
        self.suggestion = choice("Enter", guess, confirming or naming) if guess else None
        keyless = [name for name in likeliest if name and name not in (guess, OFF_TOPIC, *numbered)]
        self.topic_choices = [choice("0", name) for name in keyless[:1]]
        self.topic_choices += [choice(str(key), name) for key, name in enumerate(numbered, 1)]
        self.topic_choices.append(choice("o", OFF_TOPIC))


def name_from(words: str) -> str:
    """A name to suggest for a topic: no path, and nothing that starts a formula."""
    return " ".join(words.replace("/", " ").replace('"', "").split()).lstrip("=+-@ ")[:100]
