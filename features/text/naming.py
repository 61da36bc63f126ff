"""Readable names for groups of pages, from the words that set each group apart."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...models.clustering.centres import compact, membership
from .content_words import is_common_word, without_function_words
from .stemming import stems
from .tokens import Counts
from .word_languages import word_languages

NAME_WORDS = 3
TERMS = 10
_CANDIDATES = 80
_ADDED_USES, _MAX_USES = 0.3, 12
"""A page repeats its subject and uses "usually" once, so one use counts little. Nor can one page's table decide."""
_TITLE_WEIGHT, _TITLE_BONUS = 2.5, 0.5
_FOREIGN_CONTRAST = 20
"""Of the pages in other languages than a word's, at most so many count as pages that lack it."""
_SUBJECT_USES, _SUBJECT_SHARE, _MAX_SUBJECT_SPREAD = 3, 0.15, 0.6


class GroupName(NamedTuple):
    name: str
    """A few whole words, such as "volcano, eruption, lava"."""
    terms: list[str]
    """The most distinguishing words, best first, no two of one stem."""


def name_groups(words: Counts, groups: np.ndarray, titles: Counts, taken: Sequence[str] = ()) -> dict[int, GroupName]:
    """A name for each group, unlike every other and unlike those `taken`.

    `words` and `titles` hold unstemmed counts, a row for each page of the crawl. `groups` gives each page's group,
    or -1 for a page that only serves as contrast.
    """
    ids, sizes = np.unique(groups[groups >= 0], return_counts=True)
    members = membership(compact(groups))
    words = without_function_words(words)
    languages, shares = word_languages(words.matrix, words.languages)
    spoken = np.full(len(groups), "en") if words.languages is None else words.languages
    counts = sparse.csr_array(words.matrix)
    in_titles = sparse.csr_array(without_function_words(titles).over(words.words))
    in_text, in_title = (_distinction(field, members, spoken, languages) for field in (counts, in_titles))
    scores = in_text + _TITLE_WEIGHT * in_title
    scores = sparse.csr_array(scores + _TITLE_BONUS * scores.multiply(members @ in_titles.sign() >= 2))
    is_subject = _is_subject(counts, in_titles) & (shares < _MAX_SUBJECT_SPREAD)
    names, used, is_word = {}, set(taken), _is_word(words.words)
    for row in np.argsort(-sizes, kind="stable"):
        span = slice(scores.indptr[row], scores.indptr[row + 1])
        columns = scores.indices[span]
        best = columns[np.lexsort((columns, -scores.data[span], ~is_word[columns]))[:_CANDIDATES]]
        in_group = groups == ids[row]
        own = word_languages(words.matrix[in_group][:, best], spoken[in_group]).languages
        candidates = words.words.take(best).to_pylist()
        is_common = map(is_common_word, candidates, own, shares[best], is_subject[best])
        kept = [place for place, common in enumerate(is_common) if not common and is_word[best[place]]]
        kept = kept or list(range(len(best)))
        terms = _one_of_each_stem([candidates[place] for place in kept], own[kept])[:TERMS]
        name = next(name for name in _possible_names(terms) if name not in used)
        used.add(name)
        names[int(ids[row])] = GroupName(name, terms)
    return names


def _distinction(
    counts: sparse.csr_array, members: sparse.csr_array, page_languages: np.ndarray, languages: np.ndarray
) -> sparse.csr_array:
    """Groups by words: a word's mean log count in the group, times the log of how much likelier it is there.

    It is compared with the other pages of its own language, or every German word would set a German group apart.
    """
    sizes = members.sum(axis=1)
    present = sparse.csr_array((np.ones_like(counts.data), counts.indices, counts.indptr), counts.shape)
    inside = members @ present
    rows = np.repeat(np.arange(len(sizes)), np.diff(inside.indptr))
    outside = np.bincount(counts.indices, minlength=len(languages))[inside.indices] - inside.data
    names, numbers, totals = np.unique(page_languages, return_inverse=True, return_counts=True)
    own = np.searchsorted(names, languages)[inside.indices]
    own_inside = (members @ np.eye(len(names), dtype=np.float32)[numbers])[rows, own]
    foreign_outside = len(numbers) - totals[own] - (sizes[rows] - own_inside)
    contrast = totals[own] - own_inside + np.minimum(foreign_outside, _FOREIGN_CONTRAST)
    # The added pages keep a word that is merely rare from beating one that most of the group uses.
    added = 0.01 * totals[own] + 1
    lift = (inside.data / sizes[rows]) / ((outside + added) / (contrast + added + 1))
    inside.data = np.log(np.maximum(lift, 1.001)) / sizes[rows]
    present.data = np.log(np.minimum(counts.data, _MAX_USES) + _ADDED_USES)
    return sparse.csr_array(inside.multiply(members @ present))


def _is_subject(counts: sparse.csr_array, in_titles: sparse.csr_array) -> np.ndarray:
    """For each word: of the pages that use it, enough have it in their title and repeat it."""
    about = np.bincount((in_titles.sign().multiply(counts) >= _SUBJECT_USES).tocsr().indices, minlength=counts.shape[1])
    return about >= np.maximum(_SUBJECT_SHARE * np.bincount(counts.indices, minlength=counts.shape[1]), 2)


def _is_word(words: pa.Array) -> np.ndarray:
    """Mostly no digits, and three letters or more; or two in a script such as Chinese."""
    lengths = pc.utf8_length(words).to_numpy()
    is_long = (lengths > 2) | ((lengths == 2) & (pc.binary_length(words).to_numpy() >= 6))
    return is_long & (2 * pc.count_substring_regex(words, r"\p{N}").to_numpy() < lengths)


def _one_of_each_stem(words: list[str], languages: np.ndarray) -> list[str]:
    first_of_stem: dict[str, str] = {}
    for word, stem in zip(words, stems(words, languages), strict=True):
        first_of_stem.setdefault(stem, word)
    return list(first_of_stem.values())


def _possible_names(terms: list[str]) -> Iterator[str]:
    shortest = ", ".join(terms[:NAME_WORDS]) or "untitled"
    yield shortest
    for extra in terms[NAME_WORDS:]:
        yield f"{shortest}, {extra}"
    for number in count(2):
        yield f"{shortest} ({number})"
