"""Counts the fields of a page for the topic model: its words by tag, its address, its markup and its measures."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..corpus import Corpus
from ..documents.block_kinds import FRAME, HEADING, LINKS_ONLY, SIDEBAR
from ..page_entry import NO_ADDRESS
from ..text.content_words import without_function_words
from ..text.tokens import Counts, batches, count_words, stack_counts, utf8_buffers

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


FieldCounter = Callable[[str], Counts]
"""Counts the field of that name. Fields are counted when asked for, so that they are never all in memory."""


def field_counter(parts: Iterable[tuple[Corpus, np.ndarray]]) -> FieldCounter:
    """For the given rows, in rising order, of each corpus, one corpus below the other."""
    readers = [_Fields(corpus, rows) for corpus, rows in parts]
    languages = np.concatenate([reader.languages for reader in readers])

    def count(name: str) -> Counts:
        counted = [getattr(reader, name)() for reader in readers]
        counts = (counted[0] if len(counted) == 1 else stack_counts(counted)).in_languages(languages)
        # English keeps its own, since they show a page's role, as "my" does. A German "war" must not count as war.
        return without_function_words(counts, keep_english=True) if name in _WORD_FIELDS else counts

    return count


def spell_gram(code: int) -> str:
    return code.to_bytes(4, "big").decode(errors="replace")


class _Fields:
    """One method for each field. What several of them need is read here, before threads share it."""

    def __init__(self, corpus: Corpus, rows: np.ndarray) -> None:
        self._corpus, self._rows = corpus, rows
        self.languages = corpus.languages[rows]
        columns = ("title", "description", "headings", "emphasis", "class_names", "schema_types", "block_kinds")
        self._records = corpus.fields(*columns, "html_characters")
        self._main_bytes = pc.binary_length(corpus.main_text).to_numpy()[rows]
        if len(rows) < len(corpus):
            # Unlike `take`, `filter` does not join a column's chunks first.
            wanted = pa.array(np.bincount(rows, minlength=len(corpus)) > 0)
            self._records = self._records.filter(wanted)
        self._side, self._opening = corpus.context(rows).columns
        self._words, self._links = corpus.words, corpus.links
        self._paths = [corpus.urls[row].split("/", 3)[3].lower() for row in rows]

    def text(self) -> Counts:
        words = self._words
        main = words if len(self._rows) == len(self._corpus) else words.take(self._rows)
        both = stack_counts([main, count_words(self._side)])
        return Counts(both.matrix[: len(self._rows)] + both.matrix[len(self._rows) :], both.words)

    def opening(self) -> Counts:
        return count_words(self._opening)

    def lead(self) -> Counts:
        return count_words(pc.utf8_slice_codeunits(self._opening, 0, LEAD_CHARACTERS))

    def title(self) -> Counts:
        return self._words_of("title")

    def heading(self) -> Counts:
        return self._words_of("headings")

    def description(self) -> Counts:
        return self._words_of("description")

    def emphasis(self) -> Counts:
        return self._words_of("emphasis")

    def class_name(self) -> Counts:
        return count_words(self._records["class_names"])

    def schema_type(self) -> Counts:
        return _count_lists(self._records["schema_types"].combine_chunks())

    def link_text(self) -> Counts:
        return self._anchor_words(self._links.outgoing_anchors(self._rows))

    def incoming_link(self) -> Counts:
        return self._anchor_words(self._links.incoming_anchors(self._rows))

    def address(self) -> Counts:
        return _count_grams([f"/{path[-_GRAM_CHARACTERS:]}$".encode().translate(_ONE_DIGIT) for path in self._paths])

    def address_shape(self) -> Counts:
        urls = (self._corpus.urls[row] for row in self._rows)
        shapes = (
            [] if url == NO_ADDRESS else _address_shape(path) for url, path in zip(urls, self._paths, strict=True)
        )
        return _count_lists(pa.array(shapes, pa.list_(pa.string())))

    def title_shape(self) -> Counts:
        """Capitals, digits and punctuation: "Aa A. Aa" is a person, and "A 9: Aa" a course."""
        titles = pc.utf8_slice_codeunits(self._records["title"], 0, _GRAM_CHARACTERS).to_pylist()
        return _count_grams([f"^{title}$".encode().translate(_SHAPES) for title in titles], collapse_runs=True)

    def measure(self) -> Counts:
        """Each measure's order of magnitude, on a fine and on a coarse scale."""
        measures = np.column_stack(list(self._measures().values()))
        fine = np.log2(1 + measures).astype(np.int64)
        first = 128 * np.arange(measures.shape[1])
        codes = np.hstack([first + fine, first + 64 + (fine + 1) // 2])
        return _count_items(pa.array(codes.ravel()), np.full(len(codes), codes.shape[1]))

    def _measures(self) -> Mapping[str, np.ndarray]:
        pages = len(self._rows)
        kinds, starts = utf8_buffers(
            self._records["block_kinds"].cast(pa.large_binary()).combine_chunks().view(pa.large_string())
        )
        kinds, page = kinds[starts[0] : starts[-1]] & 15, np.repeat(np.arange(pages), np.diff(starts))
        blocks = np.bincount(16 * page + kinds, minlength=16 * pages).reshape(pages, 16)
        content = blocks[:, [kind for kind in range(16) if not kind & (FRAME | SIDEBAR)]].sum(axis=1)
        size = self._main_bytes + pc.binary_length(self._side).to_numpy()
        return {
            "size": size,
            "markup": self._records["html_characters"].to_numpy(),
            "blocks": content,
            "block size": size / (content + 1),
            "headings": blocks[:, HEADING],
            "linked headings": blocks[:, HEADING | LINKS_ONLY],
            "link blocks": blocks[:, LINKS_ONLY],
            "share of link blocks": 32 * blocks[:, LINKS_ONLY] / (content + 1),
            "title size": pc.binary_length(self._records["title"]).to_numpy(),
            "links out": self._links.out_degrees[self._rows],
            "links in": self._links.in_degrees[self._rows],
            "prices": _count_signs(self._opening, "$€£¥"),
            "questions": _count_signs(self._opening, "?"),
        }

    def _words_of(self, column: str) -> Counts:
        return count_words(pc.utf8_slice_codeunits(self._records[column], 0, _FIELD_CHARACTERS))

    def _anchor_words(self, lists: pa.Array) -> Counts:
        """Each different anchor counts once for a page, so that a menu's thousand links are one."""
        anchors = _count_lists(lists)
        words = count_words(anchors.words)
        return Counts(sparse.csr_matrix(anchors.matrix @ words.matrix).sorted_indices(), words.words)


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
