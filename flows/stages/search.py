"""The stage `search`: the index that the macros `search` and `similar_to` read."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...features.corpus import Corpus
from ...features.search.endings import ending_rules
from ...features.search.fields import SearchFields
from ...features.search.indexing import index_pages, minor_words
from ...features.search.postings import Postings
from ...features.search.vectors import page_vectors
from ...store.database import Database
from ...store.queries import SQL
from ..context import RunContext
from ..stage import stage
from .features import FeaturesResult
from .spam import SpamResult

_LENGTH_SHARE = 0.75  # BM25's b.
_SPAM_WEIGHT, _DROPPED_WEIGHT = 0.1, 0.3


@dataclass(frozen=True)
class SearchResult:
    indexed_pages: int
    """Those that were new, or whose text or incoming anchors had changed."""


@stage()
def search(run: RunContext, features: FeaturesResult, spam: SpamResult) -> SearchResult:
    corpus, db = features.corpus, run.db
    if not len(corpus):
        return SearchResult(0)
    fields = SearchFields.of(corpus, spam.is_spam)
    fingerprints = fields.fingerprints(spam.is_trainable)
    last = db.execute(SQL["indexed_pages"])
    numbers = np.array([corpus.index.get(url, -1) for url in last["url"].to_pylist()], np.int32)
    numbers[fingerprints[numbers] != last["fingerprint"].to_numpy()] = -1
    pending = np.setdiff1d(np.arange(len(corpus)), numbers)
    if len(pending) or len(last) > len(corpus):
        vectors = _update_postings(db, fields, numbers, pending, spam.is_trainable)
    else:
        db.carry_over("search_postings", "search_function_words", "search_endings")
        vectors = db.execute(SQL["last_vectors"])["vector"]
    _write_pages(db, corpus, spam.is_spam, fingerprints, vectors)
    return SearchResult(len(pending))


def _update_postings(
    db: Database, fields: SearchFields, numbers: np.ndarray, pending: np.ndarray, is_trainable: np.ndarray
) -> pa.Array:
    """`numbers` has tonight's number of each page of the last index that still holds, or -1. Returns the vectors."""

    def normalise(tokens: pa.Table) -> pa.Table:
        return db.execute(SQL["index_words"], tokens=tokens)

    pages = len(fields.corpus)
    parts = list(index_pages(fields, pending, normalise))
    if len(pending) < pages:
        parts.append(Postings.from_table(db.execute(SQL["last_postings"]), len(numbers)).renumbered(numbers, pages))
    postings = Postings.joined(parts, pages)
    del parts
    function_words = minor_words(postings, normalise)
    vectors = page_vectors(postings, function_words, is_trainable)
    languages = pc.unique(postings.names["language"]).sort().to_pylist()
    db.write("search_postings", postings.table())
    db.write("search_function_words", {"word": function_words})
    db.execute(SQL["write_search_endings"], ending_rules=ending_rules(languages))
    return vectors


def _write_pages(
    db: Database, corpus: Corpus, is_spam: np.ndarray, fingerprints: np.ndarray, vectors: pa.Array
) -> None:
    lengths = np.asarray(corpus.words.matrix.sum(axis=1), np.float64).ravel()
    is_dropped = ~corpus.is_original | corpus.noindex
    tonight = {
        "page": np.arange(len(corpus)),
        "url": corpus.urls,
        "title": corpus.title,
        "fingerprint": fingerprints,
        "length_norm": 1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths / max(lengths.mean(), 1),
        "weight": np.select([is_spam, is_dropped], [_SPAM_WEIGHT, _DROPPED_WEIGHT], 1),
        "is_spam": is_spam,
        "vector": vectors,
    }
    db.execute(SQL["write_search_pages"], new_pages=tonight)
