"""Streams a MediaWiki XML export in constant memory.

Nearly all of an export is revision text that the next revision repeats. So the texts are cut out of the stream and
compared as they are, still escaped, and only the small rest goes through an XML parser.
"""

import html
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from ....features.edits.edit import Edit, is_anonymous
from ....features.edits.history import REVERT_RADIUS, History, Revision
from ....features.edits.lines import changed_lines
from ....store.errors import UserError
from .source import Source, file_name, wiki_name

CHUNK_BYTES = 1 << 18  # stays in the processor's cache
MAX_TEXT_BYTES = 16 << 20  # MediaWiki's own default limit is 2 MB

_TEXT_OPENS = re.compile(rb"<text(?: [^<>]*)?(?<!/)>")
_REFERENCE = re.compile(rb"(&(?:quot|lt|gt|amp|apos|#\w+);)")


@dataclass
class _Site:
    base: str = ""
    namespaces: dict[str, int] = field(default_factory=dict)  # by the prefix of their titles


class _Page(NamedTuple):
    key: str
    title: str
    namespace: int


class _ExportedRevision(NamedTuple):
    page: _Page
    edit: Edit  # without its texts
    parent_id: str
    text: bytes | None  # escaped


class _TextChange(NamedTuple):
    """Two escaped texts, their changed lines unescaped, and by how many bytes the page grew."""

    before: bytes
    after: bytes
    old_lines: bytes
    new_lines: bytes
    growth: int


def read_export(stream: IO[bytes], source: str, namespaces: Collection[int], whole_revisions: bool) -> Source:
    site, skipped = _Site(), Counter[str]()
    revisions = _revisions(stream, source, site)
    first = next(revisions, None)  # the site's name comes before it

    def wanted() -> Iterator[_ExportedRevision]:
        for revision in chain([first] if first else [], revisions):
            if revision.page.namespace in namespaces:
                yield revision
            else:
                skipped["in other namespaces"] += 1

    link = f"{site.base}{'&' if '?' in site.base else '?'}diff=" if re.match(r"https?://\w", site.base) else None
    name = wiki_name(site.base) if link else file_name(source)
    return Source(name, _labelled(_edits(wanted(), source, link, whole_revisions)), True, skipped)


def _labelled(edits: Iterator[tuple[Edit, Revision]]) -> Iterator[Edit]:
    """Holds each edit back until no later revision can revert it."""
    waiting: deque[tuple[Edit, Revision]] = deque()

    def finished() -> Edit:
        edit, revision = waiting.popleft()
        edit.reverted, edit.label = revision.reverted, revision.weak_label
        return edit

    for pair in edits:
        waiting.append(pair)
        if len(waiting) > REVERT_RADIUS:
            yield finished()
    while waiting:
        yield finished()


def _edits(
    revisions: Iterator[_ExportedRevision], source: str, link: str | None, whole_revisions: bool
) -> Iterator[tuple[Edit, Revision]]:
    history, page, previous, size, last_parent_id = History(), None, None, None, None
    change = _TextChange(b"", b"", b"", b"", 0)
    for current_page, edit, parent_id, text in revisions:
        if current_page != page:
            history.forget(page.key if page else "")
            page, last_parent_id = current_page, None
            # An export may start in the middle of a page's history.
            previous, size = (None, None) if parent_id not in ("", "0") else (b"", 0)
        if edit.edit_id == last_parent_id:
            raise UserError(f"{source} lists the revisions of {edit.title!r} newest first. Export them oldest first.")
        edit.old_size, edit.diff_url = size, link and link + edit.edit_id
        if text is not None and previous is not None and size is not None:
            change = _change(previous, text, change)
            size += change.growth
            edit.set_texts(change.old_lines, change.new_lines)
        else:
            size = None if text is None else len(_unescaped(text))
        revision = Revision(edit.edit_id, edit.editor, edit.timestamp.timestamp() if edit.timestamp else 0, text)
        history.add(current_page.key, revision)
        edit.restores, edit.record = revision.restores, history.record(current_page.key)
        if whole_revisions:
            edit.revision = None if text is None else _unescaped(text).decode(errors="replace")
        previous, last_parent_id = text, parent_id
        yield edit, revision


def _change(before: bytes, after: bytes, last: _TextChange) -> _TextChange:
    if (after, before) == (last.before, last.after):  # a revert
        return _TextChange(before, after, last.new_lines, last.old_lines, -last.growth)
    old_lines, new_lines = changed_lines(before, after)
    old, new = _unescaped(old_lines), _unescaped(new_lines)
    return _TextChange(
        before, after, old, new, len(after) - len(before) + len(old_lines) - len(old) - len(new_lines) + len(new)
    )


def _revisions(stream: IO[bytes], source: str, site: _Site) -> Iterator[_ExportedRevision]:
    texts: deque[bytes] = deque()
    page_element = page = None
    try:
        for parent, element in _elements(_without_texts(stream, texts, source), source):
            prefix, name = _split_tag(element.tag)
            if name == "revision":
                if page is None or parent is not page_element:
                    page_element, page = parent, _page(parent, prefix, site)
                text = _text(element.find(prefix + "text"), texts)
                for content in element.findall(prefix + "content"):  # the other slots of a revision
                    for _ in content.iter(prefix + "cut"):
                        texts.popleft()
                edit = _described(element, prefix, page.title, source)
                yield _ExportedRevision(page, edit, _field(element, prefix + "parentid"), text)
            elif name == "siteinfo":
                site.base = _field(element, prefix + "base")
                site.namespaces = {
                    space.text or "": int(space.get("key", "0")) for space in element.iter(prefix + "namespace")
                }
    except (ParseError, ValueError) as error:
        cause = str(error).partition(": line")[0]
        where = f" in or after the page {page.title!r}" if page else ""
        raise UserError(f"{source} is cut short or is not well-formed XML{where}: {cause}.") from error


def _elements(chunks: Iterable[bytes], source: str) -> Iterator[tuple[Element, Element]]:
    """Each finished revision, and each finished child of the root but pages, with its parent.

    They are taken out of the tree as it grows, which is much faster than handling the parser's events.
    """
    builder = TreeBuilder()
    document, parser = builder.start("document", {}), XMLParser(target=builder)

    def finished(is_end: bool) -> Iterator[tuple[Element, Element]]:
        for root in document:
            prefix, name = _split_tag(root.tag)
            if name != "mediawiki":
                raise UserError(f"{source} starts with <{root.tag}>, so it is not a MediaWiki export.")
            # Only an element's last child can still be open.
            for child in root:
                is_open = child is root[-1] and not is_end
                if child.tag == prefix + "page":
                    done = child.findall(prefix + "revision")
                    if is_open and done and done[-1] is child[-1]:
                        done.pop()
                    for revision in done:
                        yield child, revision
                        child.remove(revision)
                elif not is_open:
                    yield root, child
            del root[:-1]

    try:
        for chunk in chunks:
            parser.feed(chunk)
            yield from finished(False)
        parser.close()
    except ParseError:
        yield from finished(False)  # so that the message can say where
        raise
    yield from finished(True)


def _without_texts(stream: IO[bytes], texts: deque[bytes], source: str) -> Iterator[bytes]:
    """The XML with `<cut/>` in place of each revision's text, which goes to `texts`."""
    buffer = b""
    while chunk := stream.read(CHUNK_BYTES):
        buffer, position, markup = buffer + chunk, 0, []
        while opening := _TEXT_OPENS.search(buffer, position):
            start = opening.end()
            end = buffer.find(b"<", start)
            if end < 0 or end + len(b"</text>") > len(buffer):
                keep_from = opening.start()
                break
            markup.append(buffer[position:start])
            position = start
            if buffer.startswith(b"</text>", end):  # otherwise CDATA, which is left to the parser
                texts.append(buffer[start:end])
                markup.append(b"<cut/>")
                position = end
        else:
            keep_from = max(buffer.rfind(b"<"), position)
        markup.append(buffer[position:keep_from])
        buffer = buffer[keep_from:]
        if len(buffer) > MAX_TEXT_BYTES:
            raise UserError(f"{source} holds a text of more than the limit of {MAX_TEXT_BYTES >> 20} MB.")
        yield b"".join(markup)
    yield buffer


def _text(element: Element | None, texts: deque[bytes]) -> bytes | None:
    if element is None:
        return None
    text = texts.popleft() if len(element) else html.escape(element.text or "", quote=False).encode()
    # A stub export gives a text's size and not the text.
    return None if "deleted" in element.attrib or (not text and element.get("bytes", "0") != "0") else text


def _page(element: Element, prefix: str, site: _Site) -> _Page:
    title = _field(element, prefix + "title")
    by_title = site.namespaces.get(title.partition(":")[0], 0) if ":" in title else 0
    return _Page(_field(element, prefix + "id") or title, title, int(_field(element, prefix + "ns") or by_title))


def _described(revision: Element, prefix: str, title: str, source: str) -> Edit:
    edit_id, time = _field(revision, prefix + "id"), _field(revision, prefix + "timestamp")
    try:
        timestamp = datetime.fromisoformat(time)
        int(edit_id)
    except ValueError:
        raise UserError(f"{source}: a revision of {title!r} has the id {edit_id!r} and the time {time!r}.") from None
    contributor, comment = revision.find(prefix + "contributor"), revision.find(prefix + "comment")
    editor = _field(contributor, prefix + "username") or _field(contributor, prefix + "ip") or None
    comment_hidden = comment is not None and "deleted" in comment.attrib
    return Edit(
        edit_id,
        title=title,
        editor=editor,
        anonymous=is_anonymous(editor),
        comment=None if comment_hidden else _field(revision, prefix + "comment"),
        timestamp=timestamp,
    )


def _split_tag(tag: str) -> tuple[str, str]:
    """The XML namespace in its braces, and the name."""
    end = tag.rfind("}") + 1
    return tag[:end], tag[end:]


def _field(element: Element | None, tag: str) -> str:
    return "" if element is None else element.findtext(tag, "").strip()


def _unescaped(text: bytes) -> bytes:
    if b"\r" in text:
        text = text.replace(b"\r", b"")
    if b"&" not in text:
        return text
    parts = _REFERENCE.split(text)
    parts[1::2] = map(_character, parts[1::2])
    return b"".join(parts)


@lru_cache(maxsize=256)
def _character(reference: bytes) -> bytes:
    return html.unescape(reference.decode()).encode()
