"""The terms of pages, anchors and addresses, as sparse rows whose columns stay the same while a crawl grows."""

import zlib
from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..text.content_words import without_function_words
from ..text.tokens import Texts, tokenise, tokenise_words

PAGE_CHARACTERS = 8_000
_LEAD_CHARACTERS = 900
_PREFIX_CHARACTERS = 6
_ANCHOR_CHARACTERS = 200
_CONTEXT_CHARACTERS = 64
_SEARCHED_CHARACTERS = 30_000
_SLOTS = 2_097_143  # A prime.


class TermColumns:
    """Gives each term a column when it is first seen. Terms are hashed, so memory is bounded."""

    def __init__(self) -> None:
        self._columns = np.full(_SLOTS, -1, np.int32)
        self.width = 0

    def words(self, texts: Texts, languages: np.ndarray | None = None) -> sparse.csr_array:
        """Counts of each text's words, without function words. A word is cut to its start, and digits are alike."""
        tokens = tokenise_words(texts)
        terms = pc.replace_substring_regex(pc.utf8_slice_codeunits(tokens.words, 0, _PREFIX_CHARACTERS), r"\d", "0")
        # Reading the terms again is the quickest way to their hashes. Each is one word.
        again = tokenise(terms, pairs=False)
        columns = self._columns_of(again.hashes[again.ids.take(again.offsets[:-1], mode="clip")])
        counts = without_function_words(tokens.counts().in_languages(languages))
        return sparse.csr_array(counts.merged(columns, self.width))

    def tags(self, *columns: pa.Array) -> sparse.csr_array:
        """Each row counts its value in each of the columns, unless that is empty."""
        values = pa.concat_arrays([column.cast(pa.large_string()) for column in columns])
        present = np.flatnonzero(pc.binary_length(values))
        encoded = values.take(present).dictionary_encode()
        hashes = np.array([*map(zlib.crc32, encoded.dictionary.cast(pa.large_binary()).to_pylist())], np.uint64)
        places = present % max(len(columns[0]), 1), self._columns_of(hashes)[np.asarray(encoded.indices)]
        return sparse.csr_array((np.ones(len(present), np.float32), places), (len(columns[0]), self.width))

    def pages(self, titles: pa.Array, texts: pa.Array, languages: np.ndarray) -> sparse.csr_array:
        """Sublinear counts of the start of each page. Its title and first lines count once more."""
        lead = _joined(pc.utf8_slice_codeunits(titles, 0, _ANCHOR_CHARACTERS), texts)
        counts = self.words(pc.utf8_slice_codeunits(lead, 0, PAGE_CHARACTERS), languages)
        counts.data = 1 + np.log(counts.data)
        in_lead = self.words(pc.utf8_slice_codeunits(lead, 0, _LEAD_CHARACTERS), languages).sign()
        return added(counts, in_lead)

    def addresses(self, urls: Sequence[str]) -> dict[str, sparse.csr_array]:
        """The words of each address, their form, and its host and folder."""
        whole = pa.array(urls, pa.large_string())
        paths = pa.array([unquote(url[url.index("/", 8) :][:_ANCHOR_CHARACTERS]) for url in urls], pa.large_string())
        folders = [url.partition("?")[0].rstrip("/").rpartition("/") for url in urls]
        names = pa.array([name for _, _, name in folders], pa.large_string())
        depths = pc.count_substring(whole, "/").cast(pa.large_string())
        return {
            "address": self.words(paths).sign(),
            "address_form": self.tags(_form(names), _joined(pc.utf8_slice_codeunits(names, -3), "$"), depths),
            "place": self.tags(
                pa.array([url[: url.index("/", 8)] for url in urls]), pa.array([f"{path}/" for path, _, _ in folders])
            ),
        }

    def links(
        self, anchors: list[str], before: list[str], after: list[str], languages: np.ndarray
    ) -> dict[str, sparse.csr_array]:
        """The words of each anchor, their form, the words around it, and the word on each side."""
        texts = pa.array([anchor[:_ANCHOR_CHARACTERS] for anchor in anchors], pa.large_string())
        previous = [text and f"{text.rstrip().rpartition(' ')[2]}<" for text in before]
        following = [text and f">{text.lstrip().partition(' ')[0]}" for text in after]
        contexts = [f"{left} {right}" for left, right in zip(before, after, strict=True)]
        return {
            "anchor": self.words(texts, languages).sign(),
            "anchor_form": self.tags(_form(texts)),
            "context": self.words(contexts, languages).sign(),
            "adjacent": self.tags(pa.array(previous), pa.array(following)),
        }

    def _columns_of(self, hashes: np.ndarray) -> np.ndarray:
        slots = (hashes % _SLOTS).astype(np.int64)
        new = np.unique(slots[self._columns[slots] < 0])
        self._columns[new] = self.width + np.arange(len(new))
        self.width += len(new)
        return self._columns[slots]


def words_around(text: str, anchors: Sequence[str]) -> list[tuple[str, str]]:
    """The text before and after each of a page's anchors, given in their order. Empty if the anchor is not found."""
    found, position = [], 0
    for anchor in anchors:
        start = text.find(anchor, position, position + _SEARCHED_CHARACTERS) if anchor else -1
        if start < 0:
            found.append(("", ""))
            continue
        position = start + len(anchor)
        before, after = (
            text[max(start - _CONTEXT_CHARACTERS, 0) : start],
            text[position : position + _CONTEXT_CHARACTERS],
        )
        found.append((before.replace("\n", " "), after.replace("\n", " ")))
    return found


def added(first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
    """The sum of two matrices, of which the second may have more rows and columns."""
    first.resize(second.shape)
    return sparse.csr_array(first + second)


def _form(texts: pa.Array) -> pa.Array:
    """`Aa a 0` for `Apollo mission 11`."""
    texts = pc.utf8_slice_codeunits(texts, 0, 40)
    for pattern, mark in ((r"\p{Ll}+", "a"), (r"\p{Lu}+", "A"), (r"\d+", "0")):
        texts = pc.replace_substring_regex(texts, pattern, mark)
    return pc.utf8_slice_codeunits(texts, 0, 12)


def _joined(first: pa.Array, second: pa.Array | str) -> pa.Array:
    kind = pa.large_string()
    other = pa.scalar(second, kind) if isinstance(second, str) else second
    return pc.binary_join_element_wise(first, other, pa.scalar(" ", kind))
