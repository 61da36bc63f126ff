"""The words under which tokens are indexed, without case and accents, and their stems."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..text.function_words import function_words
from ..text.stemming import stem_words, stemmer_language

Normaliser = Callable[[pa.Table], pa.Table]
"""From `number, token, stem` to `number, word, stem`, without case and accents. It is the SQL that reads a query."""

_STEMMED_AT_ONCE = 50_000


def index_words(tokens: Mapping[str, pa.Array], normalise: Normaliser) -> pa.Table:
    """`number, word, stem, language` for the tokens of each language, which are numbered through from 0.

    A token of an unspaced script has several rows.
    """
    stems = [
        pa.array(stem_words(own.slice(start, _STEMMED_AT_ONCE).to_pylist(), stemmer_language(language)), own.type)
        for language, own in tokens.items()
        for start in range(0, len(own), _STEMMED_AT_ONCE)
    ]
    return _normalised(tokens, pa.chunked_array(stems, pa.large_string()), normalise)


def listed_function_words(languages: Sequence[str], normalise: Normaliser) -> pa.Table:
    """`word, language`, with each word as the index spells it."""
    tokens = {language: pa.array(sorted(function_words(language)), pa.large_string()) for language in languages}
    found = _normalised(tokens, pa.chunked_array(list(tokens.values()), pa.large_string()), normalise)
    numbers = found["number"].to_numpy()
    return found.filter(np.bincount(numbers)[numbers] == 1).select(["word", "language"])  # Not parts of words.


def _normalised(tokens: Mapping[str, pa.Array], stems: pa.ChunkedArray, normalise: Normaliser) -> pa.Table:
    joined = pa.chunked_array(list(tokens.values()), pa.large_string())
    table = pa.table({"number": np.arange(len(joined)), "token": joined, "stem": stems})
    is_plain = pc.and_(pc.ascii_is_alnum(joined), pc.ascii_is_alnum(stems))  # Most are, and need no work.
    found = table.filter(is_plain).rename_columns({"token": "word"})
    if len(found) < len(table):
        found = pa.concat_tables([found, normalise(table.filter(pc.invert(is_plain))).cast(found.schema)])
    places = np.searchsorted(np.cumsum(list(map(len, tokens.values()))), found["number"].to_numpy(), "right")
    return found.append_column("language", pa.array(list(tokens), pa.large_string()).take(places))
