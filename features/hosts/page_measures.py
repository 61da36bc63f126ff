"""Measures single pages. Reading their words is the slowest part of the stage, so the results are cached."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...models.common.parallel import BatchRunner
from ..corpus import Corpus
from ..page_batch import slices
from ..text.tokens import Counts
from .content import SIZES
from .hidden import can_open, rows_with_hidden_text, suspect_texts
from .links import Columns
from .page_traits import missing_keys, rows_by_key
from .spam_words import FUNCTION_WORDS
from .wording import Wording

WORD_SAMPLE_PAGES = 12_000
"""The popular words are found in at most this many of the measured pages."""
RENEWAL_SHARE = 0.1
"""Once this share of the pages has come, gone or changed, the popular words are found again."""
TEXT_SIGNALS = {
    "function_word_share": ("function_words", "words such as the, and, of"),
    "top_keyword_share": ("top_keyword", "the commonest keyword"),
    "top_keywords_share": ("top_keywords", "the five commonest keywords"),
    "repeated_phrase_share": ("repeated_phrases", "runs of keywords repeated six times or more"),
    "trade_word_share": ("trade_words", "words that sell pills, gambling, loans or the like"),
}
_TEXTS = ("text", "title", "anchor_text", "hidden_text", "cloaked_text", "description")
_FIELDS = (*_TEXTS, "tag_counts", "handlers", "html_characters", "compressed_text_bytes")
_BATCH_BYTES = 8 << 20


@dataclass(frozen=True)
class PopularWords:
    """Commonest first. A model is only good with the lists that it was trained with."""

    corpus: list[str]
    query: list[str]


@dataclass(frozen=True)
class PageMeasures:
    """The 24 content measures and the signals of some pages."""

    table: pa.Table
    """A row for each page. Its column `key` changes with the page's record, address and links."""
    popular: PopularWords
    query_terms: list[str]
    basis: np.ndarray
    """The records of the whole crawl when the popular words were found."""

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        pages: np.ndarray,
        query_terms: Sequence[str],
        earlier: "PageMeasures | None",
        runner: BatchRunner,
    ) -> "PageMeasures":
        """`pages` are in rising order."""
        keys = corpus.page_ids ^ corpus.links.counts.links_key.view(np.int64)
        records = np.unique(corpus.record_ids)
        if earlier is None or not earlier._is_current(records, query_terms):
            sample = _batches(corpus, corpus.sample(pages, WORD_SAMPLE_PAGES), keys)
            earlier = cls(*_measure_sample(sample, query_terms, runner), list(query_terms), records)
        rest = _batches(corpus, pages[missing_keys(keys[pages], earlier.table)], keys)
        new = runner.map(partial(_measure, earlier.popular), rest)
        return replace(earlier, table=rows_by_key(keys[pages], earlier.table, new))

    @property
    def columns(self) -> Columns:
        return {name: self.table[name].to_numpy() for name in self.table.column_names if name != "key"}

    def _is_current(self, tonight: np.ndarray, query_terms: Sequence[str]) -> bool:
        changed = max(len(tonight), len(self.basis)) - np.isin(tonight, self.basis, assume_unique=True).sum()
        return self.query_terms == list(query_terms) and changed <= RENEWAL_SHARE * len(self.basis)


class _RecordBatch(NamedTuple):
    keys: np.ndarray
    records: pa.Table
    own_site_anchors: pa.Array


class _SampleBatch(NamedTuple):
    """What must wait until the popular words are known."""

    columns: Columns
    visible: Counts
    visible_totals: pa.Table
    naming_totals: pa.Table


def _batches(corpus: Corpus, rows: np.ndarray, keys: np.ndarray) -> Iterator[_RecordBatch]:
    for pages, records in corpus.records(rows, _FIELDS):
        sizes = np.sum([pc.binary_length(records[name]).to_numpy() for name in _TEXTS], axis=0)
        for part in slices(sizes, _BATCH_BYTES):
            hiding = pages[part][rows_with_hidden_text(records[part])]
            yield _RecordBatch(keys[pages[part]], records[part], corpus.links.own_site_anchors(hiding))


def _measure(popular: PopularWords, batch: _RecordBatch) -> pa.Table:
    columns, visible, *_ = _plain_measures(batch)
    return _with_popular_words(columns, visible.counts, popular)


def _measure_sample(
    batches: Iterator[_RecordBatch], query_terms: Sequence[str], runner: BatchRunner
) -> tuple[pa.Table, PopularWords]:
    parts = list(runner.map(_measure_sample_batch, batches))
    # Without query terms, the words of titles and links are used: like a query, they name a page in few words.
    popular = PopularWords(
        _commonest([], [part.visible_totals for part in parts]),
        list(query_terms[: max(SIZES)]) or _commonest(FUNCTION_WORDS, [part.naming_totals for part in parts]),
    )
    return pa.concat_tables(_with_popular_words(part.columns, part.visible, popular) for part in parts), popular


def _measure_sample_batch(batch: _RecordBatch) -> _SampleBatch:
    columns, visible, title, anchors = _plain_measures(batch)
    naming = pa.concat_tables([_totals(title.counts), _totals(anchors.counts)])
    return _SampleBatch(columns, visible.counts, _totals(visible.counts), naming)


def _plain_measures(batch: _RecordBatch) -> tuple[Columns, Wording, Wording, Wording]:
    """The columns that need no popular words, and the wording of the text, the title and the anchors."""
    records, text = batch.records, batch.records["text"]
    visible, title = Wording.of(text), Wording.of(records["title"])
    anchors, description = Wording.of(records["anchor_text"]), Wording.of(records["description"])
    hidden, cloaked = map(Wording.of, suspect_texts(records, batch.own_site_anchors))
    words = np.maximum(visible["words"], 1)
    columns = {
        "key": batch.keys,
        "words": visible["words"],
        "title_words": title["words"],
        "word_length": visible.share("characters"),
        "anchor_fraction": anchors["words"] / words,
        "visible_fraction": visible["words"] / np.maximum(records["html_characters"], 1),
        "compression_rate": np.asarray(pc.binary_length(text)) / np.maximum(records["compressed_text_bytes"], 1),
        "trigram_entropy": visible["trigram_entropy"],
        "trigram_likelihood": visible["trigram_likelihood"],
        "visible_trades": visible["trades"],
        "link_word_share": anchors["words"] / words,
        "cloaked_words": cloaked["words"],
        "title_keyword_repeats": title["top_keyword"],
        "description_keyword_repeats": description["top_keyword"],
        "can_open": can_open(records["tag_counts"], records["handlers"]).astype(float),
        "hidden_other_trade_words": _other_trade_words(hidden, visible),
        "repeated_block_share": np.array(list(map(_repeated_share, text.to_pylist())), float),
    }
    for part, wording in (("visible", visible), ("hidden", hidden)):
        columns[f"{part}_words"] = wording["words"]
        columns |= {f"{part}_{name}": wording.share(measure) for name, (measure, _) in TEXT_SIGNALS.items()}
    return columns, visible, title, anchors


def _with_popular_words(columns: Columns, visible: Counts, popular: PopularWords) -> pa.Table:
    lists, words = {"corpus": popular.corpus, "query": popular.query}, np.maximum(columns["words"], 1)
    ranks = np.column_stack([visible.positions_in(pa.array(ranking, pa.string())) for ranking in lists.values()])
    listed = np.flatnonzero((ranks >= 0).any(axis=1))
    is_among = (ranks[listed, :, None] >= 0) & (ranks[listed, :, None] < np.array(SIZES))
    found = visible.matrix[:, listed] @ is_among.reshape(len(listed), len(lists) * len(SIZES)).astype(np.float32)
    for (source, size), count in zip(product(lists, SIZES), found.T.astype(float), strict=True):
        columns |= {f"{source}_precision_{size}": count / words, f"{source}_recall_{size}": count / size}
    return pa.table(columns)


def _other_trade_words(hidden: Wording, visible: Wording) -> np.ndarray:
    counts = np.zeros(len(hidden["words"]))
    if len(rows := np.flatnonzero(hidden["trade_words"])):
        counts[rows] = (hidden.by_trade(rows) * (visible.by_trade(rows) == 0)).sum(axis=1)
    return counts


def _repeated_share(text: str) -> float:
    blocks = text.split("\n")
    return 1 - (1 + sum(map(len, set(blocks)))) / (2 + len(text) - len(blocks))


def _totals(counts: Counts) -> pa.Table:
    totals = np.bincount(counts.matrix.indices, counts.matrix.data, len(counts.words))
    return pa.table({"word": counts.words, "count": totals.astype(float)})


def _commonest(left_out: list[str], parts: list[pa.Table]) -> list[str]:
    totals = pa.concat_tables(parts)
    totals = totals.filter(pc.invert(pc.is_in(totals["word"], pa.array(left_out, pa.large_string()))))
    words = totals["word"].combine_chunks().dictionary_encode()
    counts = np.bincount(words.indices, totals["count"], len(words.dictionary))
    ranked = pa.table({"count": -counts, "word": words.dictionary})
    order = pc.sort_indices(ranked, [("count", "ascending"), ("word", "ascending")])
    return words.dictionary.take(order[: max(SIZES)]).to_pylist()
