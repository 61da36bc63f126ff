"""Counts the fields of a page for the topic model: its words by tag, its address, its markup and its measures."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..corpus import Corpus
from ..documents.block_kinds import FRAME, HEADING, LINKS_ONLY, SIDEBAR
from ..page_batch import RECORD_COLUMNS, PageBatch
from ..page_entry import NO_ADDRESS
from ..text.content_words import without_function_words
from ..text.tokens import Counts, batches, stack_counts, tokenise_words, utf8_buffers

LEAD_CHARACTERS = 300
_FIELD_CHARACTERS = 1_500
_GRAM_CHARACTERS = 120
_WORD_FIELDS = {"text", "opening", "lead", "title", "heading", "description", "emphasis", "link_text", "incoming_link"}
_INDEX_FILE = re.compile(r"(?:index|home|default|welcome)\.\w+")
_SHAPES = bytes.maketrans(
    bytes([*range(97, 123), *range(128, 256), *range(65, 91), *range(48, 58)]), b"a" * 154 + b"A" * 26 + b"9" * 10
)
_ONE_DIGIT = bytes.maketrans(b"012345678", b"9" * 9)
_RUN = re.compile(rb"(.)\1+")

_COLUMNS = ("side", "opening", *RECORD_COLUMNS)

FieldCounts = dict[str, Counts]
"""By the name of the field."""


class LinkedBatch(NamedTuple):
    """Some pages, with what their fields need of the links."""

    pages: PageBatch
    main_bytes: np.ndarray
    anchors: tuple[pa.Array, pa.Array] | None
    """Each page's different outgoing and incoming anchors, so that a menu's thousand links are one."""
    degrees: tuple[np.ndarray, np.ndarray] | None


def linked_batches(corpus: Corpus, rows: np.ndarray, with_links: bool) -> Iterator[LinkedBatch]:
    for pages in corpus.batches(rows, _COLUMNS):
        anchors, degrees = None, None
        if with_links:
            anchors = corpus.links.outgoing_anchors(pages.rows), corpus.links.incoming_anchors(pages.rows)
            degrees = corpus.links.out_degrees[pages.rows], corpus.links.in_degrees[pages.rows]
        yield LinkedBatch(pages, corpus.main_bytes[pages.rows], anchors, degrees)


def count_fields(names: Iterable[str], batch: LinkedBatch) -> FieldCounts:
    """The words of a field are in no order."""
    fields, found = _Fields(batch), {}
    for name in names:
        counts = getattr(fields, name)().in_languages(batch.pages.languages)
        # English keeps its own, since they show a page's role, as "my" does. A German "war" must not count as war.
        found[name] = without_function_words(counts, keep_english=True) if name in _WORD_FIELDS else counts
    return found


def stack_field(parts: list[Counts]) -> Counts:
    """Joins the batches of one field, over its words in alphabetical order."""
    return stack_counts(parts).in_languages(np.concatenate([part.languages for part in parts]))  # pyright: ignore


def spell_gram(code: int) -> str:
    return code.to_bytes(4, "big").decode(errors="replace")


class _Fields:
    """One method for each field."""

    def __init__(self, batch: LinkedBatch) -> None:
        self._batch, self._pages = batch, batch.pages
        self._side, self._opening = batch.pages["side"], batch.pages["opening"]
        self._paths = [url.split("/", 3)[3].lower() for url in batch.pages.urls]

    def text(self) -> Counts:
        main, side = self._pages.words, _count_words(self._side)
        places = side.positions_in(main.words).copy()
        new = np.flatnonzero(places < 0)
        places[new] = len(main.words) + np.arange(len(new))
        words = pa.concat_arrays([main.words, side.words.take(new).cast(main.words.type)])
        shape = (len(self._pages), len(words))
        own = sparse.csr_matrix((main.matrix.data, main.matrix.indices, main.matrix.indptr), shape)
        return Counts(own + side.merged(places, len(words)), words)

    def opening(self) -> Counts:
        return _count_words(self._opening)

    def lead(self) -> Counts:
        return _count_words(pc.utf8_slice_codeunits(self._opening, 0, LEAD_CHARACTERS))

    def title(self) -> Counts:
        return self._words_of("title")

    def heading(self) -> Counts:
        return self._words_of("headings")

    def description(self) -> Counts:
        return self._words_of("description")

    def emphasis(self) -> Counts:
        return self._words_of("emphasis")

    def class_name(self) -> Counts:
        return _count_words(self._pages["class_names"])

    def schema_type(self) -> Counts:
        return _count_lists(self._pages["schema_types"])

    def link_text(self) -> Counts:
        assert self._batch.anchors is not None
        return _anchor_words(self._batch.anchors[0])

    def incoming_link(self) -> Counts:
        assert self._batch.anchors is not None
        return _anchor_words(self._batch.anchors[1])

    def address(self) -> Counts:
        return _count_grams([f"/{path[-_GRAM_CHARACTERS:]}$".encode().translate(_ONE_DIGIT) for path in self._paths])

    def address_shape(self) -> Counts:
        urls = self._pages.urls
        shapes = (
            [] if url == NO_ADDRESS else _address_shape(path) for url, path in zip(urls, self._paths, strict=True)
        )
        return _count_lists(pa.array(shapes, pa.list_(pa.string())))

    def title_shape(self) -> Counts:
        """Capitals, digits and punctuation: "Aa A. Aa" is a person, and "A 9: Aa" a course."""
        titles = pc.utf8_slice_codeunits(self._pages["title"], 0, _GRAM_CHARACTERS).to_pylist()
        return _count_grams([f"^{title}$".encode().translate(_SHAPES) for title in titles], collapse_runs=True)

    def measure(self) -> Counts:
        """Each measure's order of magnitude, on a fine and on a coarse scale."""
        measures = np.column_stack(list(self._measures().values()))
        fine = np.log2(1 + measures).astype(np.int64)
        first = 128 * np.arange(measures.shape[1])
        codes = np.hstack([first + fine, first + 64 + (fine + 1) // 2])
        return _count_items(pa.array(codes.ravel()), np.full(len(codes), codes.shape[1]))

    def _measures(self) -> Mapping[str, np.ndarray]:
        assert self._batch.degrees is not None
        pages, (links_out, links_in) = len(self._pages), self._batch.degrees
        kinds, starts = utf8_buffers(self._pages["block_kinds"].cast(pa.large_binary()).view(pa.large_string()))
        kinds, page = kinds[starts[0] : starts[-1]] & 15, np.repeat(np.arange(pages), np.diff(starts))
        blocks = np.bincount(16 * page + kinds, minlength=16 * pages).reshape(pages, 16)
        content = blocks[:, [kind for kind in range(16) if not kind & (FRAME | SIDEBAR)]].sum(axis=1)
        size = self._batch.main_bytes + pc.binary_length(self._side).to_numpy()
        return {
            "size": size,
            "markup": self._pages["html_characters"].to_numpy(),
            "blocks": content,
            "block size": size / (content + 1),
            "headings": blocks[:, HEADING],
            "linked headings": blocks[:, HEADING | LINKS_ONLY],
            "link blocks": blocks[:, LINKS_ONLY],
            "share of link blocks": 32 * blocks[:, LINKS_ONLY] / (content + 1),
            "title size": pc.binary_length(self._pages["title"]).to_numpy(),
            "links out": links_out,
            "links in": links_in,
            "prices": _count_signs(self._opening, "$€£¥"),
            "questions": _count_signs(self._opening, "?"),
        }

    def _words_of(self, column: str) -> Counts:
        return _count_words(pc.utf8_slice_codeunits(self._pages[column], 0, _FIELD_CHARACTERS))


def _count_words(texts: pa.Array) -> Counts:
    """`count_words` without its threads and its sorting, which a batch does not need."""
    return tokenise_words(texts).counts()


def _anchor_words(lists: pa.Array) -> Counts:
    anchors = _count_lists(lists)
    words = _count_words(anchors.words)
    return Counts(sparse.csr_matrix(anchors.matrix @ words.matrix), words.words)


def _count_signs(texts: Any, signs: str) -> np.ndarray:
    """Much faster than Arrow's `count_substring`."""
    totals = []
    for batch in batches(texts):
        data, starts = utf8_buffers(batch)
        data, starts = data[starts[0] : starts[-1]], starts - starts[0]
        total = np.zeros(len(batch), np.int64)
        for sign in map(str.encode, signs):
            ends = np.flatnonzero(data == sign[-1])
            for back in range(1, len(sign)):
                ends = ends[data[ends - back] == sign[-1 - back]]
            total += np.diff(np.searchsorted(ends, starts))
        totals.append(total)
    return np.concatenate(totals)


def _address_shape(path: str) -> list[str]:
    path, _, query = path.partition("?")
    *folders, file = path.split("/")
    file = "" if _INDEX_FILE.fullmatch(file) else file
    parts, kind = [part for part in (*folders, file) if part], "file" if file else "folder"
    depth = min(len(parts), 6)
    shape = [f"depth {depth}", f"{kind} at depth {depth}", f"ending {file.rpartition('.')[2] if '.' in file else kind}"]
    for back, part in enumerate(parts[:-4:-1]):
        shape += [f"{kind} {back} {part}", f"{kind} {back} like {_shape(part)}"]
    if query:
        shape.append("query")
    if parts:
        shape += [f"first {parts[0]}", f"hyphens {min(parts[-1].count('-'), 7)}"]
    if len(parts) > 1 and parts[-1].partition(".")[0] == parts[-2].lstrip("~"):
        shape.append("named as its folder")
    return shape


@lru_cache(maxsize=4096)
def _shape(part: str) -> str:
    return _RUN.sub(rb"\1", part[:40].encode().translate(_SHAPES))[:8].decode()


def _count_grams(texts: list[bytes], collapse_runs: bool = False) -> Counts:
    """Every four bytes in a row, as one number."""
    data = np.frombuffer(b"".join(texts), np.uint8).astype(np.uint32)
    page = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, texts)))
    if collapse_runs:
        differs = np.diff(data, prepend=256) != 0
        data, page = data[differs], page[differs]
    within = page[:-3] == page[3:]
    codes = data[:-3] << 24 | data[1:-2] << 16 | data[2:-1] << 8 | data[3:]
    return _count_items(pa.array(codes[within]), np.bincount(page[3:][within], minlength=len(texts)))


def _count_lists(lists: pa.Array) -> Counts:
    return _count_items(lists.flatten().cast(pa.large_string()), pc.list_value_length(lists).fill_null(0).to_numpy())


def _count_items(items: pa.Array, per_page: np.ndarray) -> Counts:
    encoded = items.dictionary_encode()
    entries = (np.ones(len(items), np.float32), encoded.indices.to_numpy().copy(), np.append(0, np.cumsum(per_page)))
    matrix = sparse.csr_matrix(entries, (len(per_page), len(encoded.dictionary)))
    matrix.sum_duplicates()
    return Counts(matrix, encoded.dictionary)
