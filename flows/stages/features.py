"""The stage `features`: main text, duplicates and links, into the corpus and the results."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...crawler.history.state import CrawlState
from ...crawler.opt_outs import opt_out_of
from ...features.corpus import Corpus
from ...features.encoder import PAGE_COLUMNS, Encoder, page_texts
from ...features.link_table import LinkTable
from ...features.main_texts import Reading
from ...features.page_entry import PageEntry
from ...features.page_metadata import metadata_columns
from ...store.database import Database
from ...store.ids import key_of
from ...store.queries import SQL
from ...store.urls import origin_of
from ...store.wording import counted
from ..budget import MemoryBudget
from ..context import RunContext
from ..stage import stage
from .changes import ChangesResult
from .crawl import CrawlResult

_STRING = pa.large_string()
_TEXTS = pa.schema(
    {"url": _STRING, "title": _STRING, "text": _STRING, "main_lines": pa.list_(pa.int32()), "markdown": _STRING}
)


@dataclass(frozen=True)
class FeaturesResult:
    corpus: Corpus
    is_fresh: np.ndarray
    """For each page of the corpus: it changed, or was no page of the last run."""
    versions: np.ndarray
    is_only_reparsed: np.ndarray
    """It has not changed, but is parsed or rendered in a new way. A new verdict on it is no reason for an alert."""


@stage()
def features(run: RunContext, crawled: CrawlResult, _: ChangesResult) -> FeaturesResult:
    state = crawled.state
    MemoryBudget.of(run.settings.compute).check(len(state.hops))
    entries = state.entries(state.hops)
    corpus = Corpus(entries, run.page_store, state.redirects, run.encoder, run.batch_runner)
    corpus.links = LinkTable(corpus.linking_pages, run.db)  # Before this stage writes anything.
    _update_texts(run, corpus)
    _find_duplicates(run, corpus)
    _write_pages(run.db, corpus, _opt_outs(corpus, entries, state))
    run.note(f"{len(corpus):,} read, with {counted(int(corpus.links.out_degrees.sum()), 'link')}")
    is_fresh, versions = (column.to_numpy() for column in run.db.execute(SQL["page_versions"], {"run_id": run.run_id}))
    is_reread = np.array([crawled.log.has_new_parser or url in crawled.log.rerendered for url in corpus.urls], bool)
    if run.encoder:
        _encode(run, run.encoder, corpus)
    return FeaturesResult(corpus, is_fresh, versions, ~is_fresh & is_reread)


def _update_texts(run: RunContext, corpus: Corpus) -> None:
    """Reads the pages that are new or changed, and those that a change in their site's template reaches."""
    earlier: Reading | None = run.models.load("reading") if run.db.has_last_rows else None
    unread = corpus.texts.continue_from(earlier) if earlier else np.arange(len(corpus))
    if earlier and not len(unread) and len(earlier.page_ids) == len(corpus) and run.models.find("template"):
        return
    del earlier
    urls = pa.array(corpus.urls, _STRING)
    run.db.execute(SQL["drop_stale_texts"], kept={"url": urls.take(np.delete(np.arange(len(corpus)), unread))})
    read = corpus.texts.read(unread, with_markdown=True)
    run.db.stream("texts", _TEXTS, (shown.add_column(0, "url", urls.take(rows)) for rows, shown in read if shown))
    run.models.store("reading", corpus.texts.reading)
    run.models.store("template", corpus.texts.template)  # For `classify`.


def _find_duplicates(run: RunContext, corpus: Corpus) -> None:
    key = key_of(corpus.text_keys, corpus.preferred_first)
    if (stored := run.models.load("duplicates")) and stored[0] == key:
        corpus.duplicate_of = stored[1]
    else:
        run.models.store("duplicates", (key, corpus.duplicate_of))


def _encode(run: RunContext, encoder: Encoder, corpus: Corpus) -> None:
    """Stores the vectors of the pages whose text is new, and marks those of the others as still in use."""
    fingerprint, text_keys, vector_ids = run.models.load("vector-ids") or (None, [], np.zeros(0, np.int64))
    _, known, earlier = np.intersect1d(corpus.text_keys, text_keys, return_indices=True)
    ids = np.zeros(len(corpus), np.int64)
    ids[known] = vector_ids[earlier] if fingerprint == encoder.fingerprint else 0
    rows, found = np.flatnonzero(ids == 0), []
    for _, table in corpus.tables(rows, PAGE_COLUMNS):
        encoder.encode(texts := page_texts(table))
        found += encoder.keys_of(texts)
    ids[rows] = found
    encoder.used.update(ids.tolist())
    run.models.store("vector-ids", (encoder.fingerprint, corpus.text_keys, ids))
    if encoder.newly_encoded:
        run.note(f"{counted(encoder.newly_encoded, 'page')} encoded with {run.settings.topics.encoder}")


def _opt_outs(corpus: Corpus, entries: list[PageEntry], state: CrawlState) -> list[str | None]:
    tags = corpus.fields("noai", "tdm_reservation").to_pydict().values()
    return [
        opt_out_of(page, noai, tdm_reservation, state.origins.get(origin_of(page.url)) if state.origins else None)
        for page, noai, tdm_reservation in zip(entries, *tags, strict=True)
    ]


def _write_pages(db: Database, corpus: Corpus, opt_outs: list[str | None]) -> None:
    urls = pa.array(corpus.urls, pa.string())
    db.write(
        "pages",
        {
            "url": urls,
            "host": corpus.hosts,
            "site": corpus.sites,
            "hop": pa.array(corpus.hops, mask=corpus.hops < 0),
            "language": corpus.field("language"),
            "noindex": corpus.noindex,
            "ai_opt_out_by": pa.array(opt_outs, pa.string()),
            **metadata_columns(corpus),
            "duplicate_of": urls.take(pa.array(corpus.duplicate_of, mask=corpus.duplicate_of < 0)),
        },
    )
