"""The features of Mola-Velasco, "Wikipedia Vandalism Detection: Feature Review and New Proposals" (PAN 2010)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .arrow import ratio
from .diff import joined, tokenise
from .edit import MAX_CHARACTERS
from .edit_diffs import EditDiffs
from .token_properties import TokenProperties
from .word_lists import LISTS, PAPER_LISTS, WordLists

Columns = dict[str, np.ndarray]

CATEGORIES = (*PAPER_LISTS, "all")
REVISION_FEATURES = ("term_frequency", *(f"{name}_impact" for name in CATEGORIES))
LZW_BYTES = 400

# Rough shares of characters in English prose, in per cent. Capitals are rarer, and the rest share a small floor.
_COMMON = zip("etaoinsrhldcu", (11, 8, 7.5, 6.5, 6.5, 6.5, 6, 5.5, 4, 3.6, 3.3, 2.9, 2.4), strict=True)
_RARE = zip("mfpgwybvkxjqz", (2.2, 1.9, 1.8, 1.7, 1.4, 1.4, 1.3, 1, 0.6, 0.2, 0.15, 0.1, 0.1), strict=True)
_LETTERS = dict([*_COMMON, *_RARE])
_EXPECTED = (
    _LETTERS
    | {letter.upper(): 0.05 + share / 30 for letter, share in _LETTERS.items()}
    | dict.fromkeys("0123456789", 0.3)
    | {",": 1.1, "-": 0.5, '"': 0.4, "/": 0.5, ":": 0.2}
)
_FLOOR = 0.02


def inserted_text_features(diffs: EditDiffs) -> Columns:
    """The features of the inserted text alone."""
    inserted, vocabulary = diffs.inserted, diffs.vocabulary
    alphabet, token_characters = vocabulary.characters
    counts = vocabulary.matrix(inserted)
    characters = sparse.csr_array(counts @ token_characters)
    length: np.ndarray = characters @ np.ones(len(alphabet))
    upper, lower, digits, alphanumeric = (
        characters @ np.array([is_kind(character) for character in alphabet], float)
        for is_kind in (str.isupper, str.islower, str.isdigit, str.isalnum)
    )
    distinct = np.diff(characters.indptr)
    rows = np.repeat(np.arange(diffs.n_rows), distinct)
    shares = characters.data / length[rows]
    expected = np.array([_EXPECTED.get(character, _FLOOR) / 100 for character in alphabet])[characters.indices]
    frequencies = ratio(counts @ list_membership(vocabulary), inserted.counts[:, None])
    return {
        "upper_to_lower_ratio": np.divide(1 + upper, 1 + lower),
        "upper_case_ratio": ratio(upper, length),
        "digit_ratio": ratio(digits, length),
        "non_alphanumeric_ratio": ratio(length - alphanumeric, length),
        "character_diversity": np.power(length, 1 / np.maximum(distinct, 1)),
        "character_divergence": np.bincount(rows, shares * np.log(shares / expected), diffs.n_rows),
        "compressibility": np.array([lzw_rate(text.encode()[:LZW_BYTES]) for text in diffs.inserted_sample]),
        "longest_word": inserted.largest(vocabulary.lengths.take(inserted.ids)),
        "longest_run": inserted.largest(vocabulary.longest_runs.take(inserted.ids)),
        **{f"{name}_frequency": frequencies[:, column] for column, name in enumerate(CATEGORIES)},
    }


def revision_features(
    diffs: EditDiffs, revisions: Sequence[str] | None = None, lists: WordLists | None = None
) -> Columns:
    """Compares the inserted text with the new revision: the whole of it if given, or else its changed lines."""
    inserted, vocabulary, member = diffs.inserted, diffs.vocabulary, list_membership(diffs.vocabulary)
    added = vocabulary.matrix(inserted) @ member - vocabulary.matrix(diffs.removed) @ member
    new = diffs.new
    if revisions is not None and lists is not None:
        tokens, (inserted, new) = tokenise(joined(inserted, vocabulary.tokens, MAX_CHARACTERS), revisions, limit=None)
        vocabulary = TokenProperties(tokens, lists)
        member = list_membership(vocabulary)
    before = np.maximum(vocabulary.matrix(new) @ member - added, 0)
    occurrences = inserted.total(vocabulary.occurrences(inserted, new))
    values = [ratio(ratio(occurrences, inserted.counts), new.counts), *(added / (1 + before)).T]
    return dict(zip(REVISION_FEATURES, values, strict=True))


def size_features(increment: np.ndarray, old_size: np.ndarray) -> Columns:
    return {"size_ratio": (1 + np.maximum(old_size + increment, 0)) / (1 + old_size), "old_size": old_size}


def list_membership(vocabulary: TokenProperties) -> np.ndarray:
    """A (tokens, categories) matrix. `all` joins all lists except `good`."""
    member = vocabulary.listed[:, : len(PAPER_LISTS)]
    return np.column_stack([member, np.delete(member, LISTS.index("good"), axis=1).any(axis=1)]).astype(np.float32)


def lzw_rate(data: bytes) -> float:
    """Bytes for each code that LZW writes: 1 for a text with no repeats, and more the better it compresses."""
    if not data:
        return 1.0
    # The first byte enters as a phrase too, and stands for the code that is written at the end.
    phrases, current = set[str](), ""
    for byte in data.decode("latin-1"):
        current += byte
        if current not in phrases:
            phrases.add(current)
            current = byte
    return len(data) / len(phrases)


FEATURES = (
    "anonymous",
    "comment_length",
    "upper_to_lower_ratio",
    "upper_case_ratio",
    "digit_ratio",
    "non_alphanumeric_ratio",
    "character_diversity",
    "character_divergence",
    "compressibility",
    "size_increment",
    "size_ratio",
    "term_frequency",
    "longest_word",
    "longest_run",
    *(f"{name}_{measure}" for name in CATEGORIES for measure in ("frequency", "impact")),
)
