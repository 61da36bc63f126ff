"""A stored copy of a page, with what is needed to compare it with another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import compress, starmap

from ...store.ids import links_id
from ...store.page_store import PageStore
from ..documents.block_kinds import FRAME, IN_MAIN, SIDEBAR
from ..text.similarity import SAME_PAGE_FROM, SAME_SUBJECT_FROM, similarity

_NEWER_FIELDS = ("frames", "handlers", "form_actions")  # An old record lacks them, if it could not be parsed again.
_IS_CONTENT = bytes(not kind & (FRAME | SIDEBAR) for kind in range(256))
_IS_MAIN = bytes(kind & (FRAME | SIDEBAR | IN_MAIN) == IN_MAIN for kind in range(256))


@dataclass(frozen=True)
class Version:
    """store/page_store.py describes the fields."""

    url: str
    title: str
    text: str
    block_kinds: bytes
    language: str | None
    quality: str
    class_names: str
    hidden_text: str
    scripts: list[str]
    inline_scripts: list[str]
    frames: list[str]
    handlers: list[str]
    form_actions: list[str]
    redirects_to: str | None
    targets: list[str]
    anchors: list[str]
    nofollow: list[bool]
    hidden: list[bool]

    @cached_property
    def content(self) -> str:
        return content_of(self.text, self.block_kinds)

    def is_same_page(self, other: "Version", trust_title: bool = True) -> bool:
        """Whether the two are copies of one page. A front page keeps its title while its text is replaced."""
        needed = SAME_SUBJECT_FROM if trust_title and self.title and self.title == other.title else SAME_PAGE_FROM
        return self.text == other.text or similarity(self.content, other.content) >= needed

    def is_on_same_subject(self, other: "Version") -> bool:
        return similarity(self.content, other.content) >= SAME_SUBJECT_FROM


def content_of(text: str, block_kinds: bytes) -> str:
    """The text outside menus, footers and sidebars."""
    return "\n".join(compress(text.split("\n"), block_kinds.translate(_IS_CONTENT)))


def main_content_of(text: str, block_kinds: bytes) -> str:
    """What the page marks as its main content, or else all of its content."""
    return "\n".join(compress(text.split("\n"), block_kinds.translate(_IS_MAIN))) or content_of(text, block_kinds)


def read_versions(page_store: PageStore, pages: Sequence[tuple[str, int]]) -> Iterator[Version]:
    """One for each address and record id, in their order."""
    link_fields = ["targets", "anchors", "nofollow", "hidden"]
    record_fields = [field.name for field in fields(Version)[1:] if field.name not in link_fields]
    records = page_store.records.each((record_id for _, record_id in pages), record_fields)
    links = page_store.links.each(starmap(links_id, pages), link_fields)
    for (url, _), record, link in zip(pages, records, links, strict=False):
        absent = {name: [] for name in _NEWER_FIELDS if record[name] is None}
        yield Version(url, **record | absent, **link)
