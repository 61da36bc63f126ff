"""Topic labels: those of the seeds, overridden by labels/topics.csv. Also the topics' descriptions."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from unicodedata import normalize

from ..store.user_files.columns import is_typo
from ..store.user_files.descriptions import Description
from ..store.user_files.topic_labels import OFF_TOPIC, Label, meant_label

_MAX_USES_OF_A_TYPO = 3
_TIMES_AS_COMMON = 3
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\u200b\ufeff]")


@dataclass
class TopicLabels:
    topics: dict[str, str] = field(default_factory=dict)
    """By the final address of a page that is or was stored. `OFF_TOPIC` marks one that has none of the topics."""
    unmatched: list[Label] = field(default_factory=list)
    """Rows of the labels file that name no stored page."""
    conflicts: list[list[Label]] = field(default_factory=list)
    """Rows of one file that give a page different labels. The last one counts."""
    typos: list[tuple[Label, str]] = field(default_factory=list)
    """Rows whose label is rare and one letter away from a common one, each with that one."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """By topic, which may have labels too."""
    description_typos: list[tuple[str, str]] = field(default_factory=list)
    """Described topics with no label that are one letter away from a labelled topic with no description."""


def match_labels(
    of_seeds: Iterable[Label],
    of_file: Iterable[Label],
    page_of: Callable[[str], str | None],
    descriptions: Iterable[Description] = (),
) -> TopicLabels:
    found = TopicLabels()
    winners: dict[str, Label] = {}
    spellings: dict[str, str] = {OFF_TOPIC: OFF_TOPIC}
    for rows, is_file in ((of_seeds, False), (of_file, True)):
        by_page: dict[str, list[Label]] = {}
        for row in rows:
            if not (topic := _spelt_as_first(row.label, spellings)):
                continue
            if page := row.url and page_of(row.url):
                by_page.setdefault(page, []).append(row._replace(label=topic))
            elif is_file:
                found.unmatched.append(row)
        winners |= {page: labels[-1] for page, labels in by_page.items()}
        found.conflicts += [labels for labels in by_page.values() if len({row.label for row in labels}) > 1]
    found.topics = {page: row.label for page, row in winners.items()}
    found.typos = _likely_typos(list(winners.values()))
    labelled = dict.fromkeys(found.topics.values())
    found.descriptions = match_descriptions(descriptions, spellings.values())
    found.description_typos = [
        (topic, other)
        for topic in found.descriptions
        for other in labelled
        if topic not in labelled and other not in found.descriptions and is_typo(topic.casefold(), other.casefold())
    ]
    return found


def match_descriptions(rows: Iterable[Description], labels: Iterable[str] = ()) -> dict[str, str]:
    """Each described topic, spelt as in `labels` if it is there. The texts of several rows for one topic are joined."""
    spellings: dict[str, str] = {OFF_TOPIC: OFF_TOPIC}
    for label in dict.fromkeys(labels):
        _spelt_as_first(label, spellings)
    texts: dict[str, list[str]] = {}
    for row in rows:
        if topic := _spelt_as_first(row.topic, spellings):
            texts.setdefault(topic, []).append(_UNSEEN.sub("", normalize("NFC", row.text)))
    return {topic: " ".join(filter(None, dict.fromkeys(own))) for topic, own in texts.items()}


def described_texts(descriptions: Mapping[str, str]) -> dict[str, str]:
    """Each description with its topic's name, which describes it too. Off-topic comes last."""
    topics = sorted(descriptions, key=lambda topic: (topic == OFF_TOPIC, topic))
    return {topic: _with_name(topic, descriptions[topic]) for topic in topics}


def _with_name(topic: str, description: str) -> str:
    name = "" if topic == OFF_TOPIC else topic.replace("_", " ").replace("/", ", ")
    if description.casefold().startswith(name.casefold()):
        return description
    return f"{name}: {description}" if description else name


def _likely_typos(rows: list[Label]) -> list[tuple[Label, str]]:
    """Each level of a path is compared with the others under the same parent."""
    uses = Counter(path for row in rows for path in _paths(row.label))
    common: dict[str, list[str]] = {}
    for path, count in uses.most_common():
        if count >= _TIMES_AS_COMMON:
            common.setdefault(path.rpartition("/")[0], []).append(path)
    meant = {}
    for path in (path for path, count in uses.items() if count <= _MAX_USES_OF_A_TYPO):
        parent, _, name = path.rpartition("/")
        for other in common.get(parent, ()):
            if uses[other] < _TIMES_AS_COMMON * uses[path]:
                break
            if is_typo(name.casefold(), other.rpartition("/")[2].casefold()):
                meant.setdefault(path, other)
    return [(row, meant[path]) for row in rows for path in _paths(row.label) if path in meant]


def _paths(label: str) -> Iterable[str]:
    return accumulate(label.split("/"), "{}/{}".format)


def _spelt_as_first(label: str, spellings: dict[str, str]) -> str:
    """Spells a label as it was first spelt. `Sports` and `sports ` are one topic, at each level of a path."""
    path = ""
    for part in filter(None, (" ".join(part.split()) for part in _UNSEEN.sub("", normalize("NFC", label)).split("/"))):
        path = f"{path}/{part}" if path else part
        path = spellings.setdefault(path.casefold(), path)
    return meant_label(path)
