"""What the topic labels' file cannot say: which labels came from an answer about a group, and which were checked."""

import json
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from .files import read_json, write_private
from .project import ProjectFolder

CHECKED = "checked"
"""The origin of a label that a person looked at a second time."""
Origin = list[str]
"""A group's name or `CHECKED`, and the label that the page got."""


class LabelOrigins:
    """Kept outside the label file, which belongs to the user. If it is lost, every label counts as given by hand."""

    def __init__(self, project: ProjectFolder) -> None:
        self._project, self._path = project, project.state / "group_labels.json"

    def pages(self, labels: Mapping[Any, str]) -> dict[str, list[str]]:
        """By origin, the pages that still have the label which it gave them."""
        pages: dict[str, list[str]] = {}
        for url, (origin, label) in read_json(self._path, {}).items():
            if labels.get(url, "").casefold() == label.casefold():
                pages.setdefault(origin, []).append(url)
        return pages

    def update(self, origins: Mapping[Hashable, Origin | None]) -> dict[Hashable, Origin | None]:
        """None marks a page as labelled by hand. Returns these pages' earlier origins. Hold the lock `labels`."""
        stored = read_json(self._path, {})
        earlier = {url: stored.get(url) for url in origins}
        if earlier != origins:
            write_private(self._path, json.dumps({url: origin for url, origin in (stored | origins).items() if origin}))
        return earlier

    def erase(self, is_erased: Callable[[str], bool]) -> None:
        with self._project.locked("labels", wait=True):
            self.update(dict.fromkeys(filter(is_erased, read_json(self._path, {}))))
