"""The stage `search`: updates the index that the macros `search` and `similar_to` read."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...features.corpus import Corpus
from ...features.search.endings import ending_rules
from ...features.search.fields import count_tokens, read_fields
from ...features.search.postings import Postings, lost_pages
from ...features.search.segments import in_segments, needs_rebuilding, size_of
from ...features.search.vectors import VectorModel
from ...features.search.words import listed_function_words
from ...store.database import Database
from ...store.memory import release_memory
from ...store.queries import SQL
from ..context import RunContext
from ..stage import stage
from .features import FeaturesResult
from .retraining import Basis, Stored, reason_to_train
from .spam import SpamResult

_SPAM_WEIGHT, _DROPPED_WEIGHT = 0.1, 0.3
_FITTED_PAGES = 4_000
_MAX_NEW_SHARE, _MAX_CHANGED_SHARE = 0.1, 0.5
_BASIS = Basis(settings=None)


@dataclass(frozen=True)
class SearchResult:
    """It holds nothing, since the index is in the database. The stage `history` waits for it."""


@dataclass(frozen=True)
class FittedVectors:
    vectors: VectorModel
    urls: frozenset[str]
    text_keys: np.ndarray
    """Of the pages that it was fitted on."""


@stage()
def search(run: RunContext, features: FeaturesResult, spam: SpamResult) -> SearchResult:
    corpus, db = features.corpus, run.db
    pages = _current_pages(db, corpus, spam.is_spam)
    indexed = db.execute(SQL["update_indexed_pages"], current_pages=pages)
    if len(indexed) == len(corpus) and not indexed["row"].null_count:
        return SearchResult()

    trainable = np.flatnonzero(spam.is_trainable) if spam.is_trainable.sum() > 2 else np.arange(len(corpus))
    sample = corpus.sample(trainable, _FITTED_PAGES)
    stored: Stored[FittedVectors] | None = run.models.load(run.stage)
    if stored and reason_to_train(stored, _BASIS, _drift(stored.model, corpus, sample)):
        stored = None
    kept = _drop_stale(db, indexed, keep_none=stored is None)  # New vectors cannot be compared with old ones.
    pending = np.setdiff1d(np.arange(len(corpus)), kept, assume_unique=True)

    def normalise(tokens: pa.Table) -> pa.Table:
        return db.execute(SQL["index_words"], tokens=tokens)

    languages = sorted(pc.unique(pa.array(corpus.languages, pa.string())).to_pylist())
    function_words = listed_function_words(languages, normalise)
    first = sample[:0] if stored else sample  # The first segment must hold the pages that the vectors are fitted on.
    rows = np.concatenate([first, np.setdiff1d(pending, first, assume_unique=True)])
    for batches in in_segments(run.map(count_tokens, read_fields(corpus, rows, ~spam.is_spam)), len(first)):
        size, postings = size_of(batches), Postings.of(batches, normalise)
        if stored is None:
            stored = _fit(run, corpus, sample, postings, function_words)
        _write_segment(db, corpus, pages, postings, size, stored.model.vectors)
        del postings
        release_memory()
    db.execute(SQL["write_search_function_words"], listed=function_words)
    db.execute(SQL["write_search_endings"], ending_rules=ending_rules(languages))
    return SearchResult()


def _current_pages(db: Database, corpus: Corpus, is_spam: np.ndarray) -> pa.Table:
    rows, anchor_keys = np.arange(len(corpus)), corpus.links.incoming_anchor_keys(~is_spam)
    keys = {"row": rows, "text_key": corpus.text_keys, "anchor_key": anchor_keys, "language": corpus.languages}
    is_dropped = ~corpus.is_original | corpus.noindex
    return pa.table(
        {
            "row": rows,
            "fingerprint": db.execute(SQL["search_fingerprints"], page_keys=keys)[0],
            "word_total": corpus.word_totals,
            "weight": np.select([is_spam, is_dropped], [_SPAM_WEIGHT, _DROPPED_WEIGHT], 1).astype(np.float32),
            "is_spam": is_spam,
        }
    )


def _fit(
    run: RunContext, corpus: Corpus, sample: np.ndarray, postings: Postings, function_words: pa.Table
) -> Stored[FittedVectors]:
    vectors, urls = VectorModel.fit(postings, len(sample), function_words), (corpus.urls[row] for row in sample)
    stored = Stored(_BASIS, FittedVectors(vectors, frozenset(urls), corpus.text_keys[sample]))
    run.models.store(run.stage, stored)
    return stored


def _drift(fitted: FittedVectors, corpus: Corpus, sample: np.ndarray) -> str | None:
    if sum(corpus.urls[row] not in fitted.urls for row in sample) > _MAX_NEW_SHARE * len(sample):
        return "many pages are new"
    changed = np.isin(corpus.text_keys[sample], fitted.text_keys, invert=True).sum()
    return "most pages changed" if changed > _MAX_CHANGED_SHARE * len(sample) else None


def _drop_stale(db: Database, indexed: pa.Table, keep_none: bool) -> np.ndarray:
    """Drops the pages that changed or went, and the segments to write again. Returns the rows that stay indexed."""
    segments = db.execute(SQL["search_segments"])
    numbers, rows = indexed["page"].to_numpy(), indexed["row"].fill_null(-1).to_numpy()
    places = np.searchsorted(segments["segment"].to_numpy(), numbers, "right") - 1
    current_shares = np.bincount(places[rows >= 0], minlength=len(segments)) / segments["pages"].to_numpy()
    is_dropped = needs_rebuilding(segments["size"].to_numpy(), current_shares) | keep_none
    if is_dropped.any():
        db.execute(SQL["drop_search_segments"], dropped=segments.filter(is_dropped))
    is_stale = (rows < 0) & ~is_dropped[places]
    db.execute(SQL["drop_search_pages"], stale={"page": numbers[is_stale]})
    for place in np.unique(places[is_stale]):
        first = segments["segment"][place].as_py()
        stored = db.execute(SQL["segment_postings"], {"segment": first})
        lost = lost_pages(stored, numbers[is_stale & (places == place)] - first)
        db.execute(SQL["lower_page_counts"], {"segment": first}, lost=lost)
    return rows[(rows >= 0) & ~is_dropped[places]]


def _write_segment(
    db: Database, corpus: Corpus, pages: pa.Table, postings: Postings, size: int, model: VectorModel
) -> None:
    rows, (segment,) = postings.rows, db.column(SQL["next_search_segment"])
    new_pages = {
        "page": segment + np.arange(len(rows)),
        "url": [corpus.urls[row] for row in rows.tolist()],
        "title": corpus.title.take(rows),
        "vector": model.vectors(postings),
        **{name: pages[name].take(rows) for name in pages.column_names if name != "row"},
    }
    db.execute(SQL["write_search_pages"], new_pages=new_pages)
    db.append("search_segments", [{"segment": segment, "pages": len(rows), "size": size}])
    table = postings.table(segment)
    db.stream("search_postings", table.schema, [table])
