"""The 96 content features of a host: 24 measures of its home page, of its top page, and of its sampled pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus import Corpus
from .graph import membership
from .links import PAGES, Columns
from .vocabulary import FUNCTION_WORDS
from .wording import Wording

SIZES = (100, 200, 500, 1000)
_LISTS = {"corpus": "words of the crawl", "query": "query terms"}
MEASURES = {
    "words": "Visible words",
    "title_words": "Words in the title",
    "word_length": "Characters in a word",
    "anchor_fraction": "The share of words that stand in links",
    "visible_fraction": "Visible words for each character of HTML",
    "compression_rate": "How many times smaller the text is when compressed",
    **{
        f"{source}_{kind}_{size}": meaning.format(size=size, words=words)
        for source, words in _LISTS.items()
        for kind, meaning in (
            ("precision", "The share of words that are among the {size} commonest {words}"),
            ("recall", "Words that are among the {size} commonest {words}, divided by {size}"),
        )
        for size in SIZES
    },
    "trigram_entropy": "The entropy of its runs of three words",
    "trigram_likelihood": "The negative log-likelihood of its distinct runs of three words, for each run",
}
_VIEWS = PAGES | {"mean": "mean over its pages", "variance": "variance over its pages"}
DESCRIPTIONS = {f"{name}_{view}": f"{text} ({of})" for view, of in _VIEWS.items() for name, text in MEASURES.items()}
PUBLISHED_NAMES = {
    name: f"{('HST', 'HMG', 'AVG', 'STD')[place // len(MEASURES)]}_{place + 1}"
    for place, name in enumerate(DESCRIPTIONS)
}


@dataclass(frozen=True)
class PopularWords:
    """Commonest first. A model is only good with the lists that it was trained with."""

    corpus: list[str]
    query: list[str]


class MeasuredPages:
    """Some pages of a corpus. Every array has one element for each of them."""

    def __init__(self, corpus: Corpus, records: pa.Table, pages: np.ndarray) -> None:
        self.pages, self.records = pages, records.take(pages)
        self.titles = corpus.title.take(pages)
        text = corpus.text.take(pages)
        self._text_bytes = np.asarray(pc.binary_length(text), float)
        self.visible, self.title = Wording.of(text), Wording.of(self.titles)
        fields = self.records.select(["anchor_text", "hidden_text", "cloaked_text", "description"])
        self.anchors, self.hidden, self.cloaked, self.description = map(Wording.of, fields.columns)

    @cached_property
    def anchor_fraction(self) -> np.ndarray:
        return self.anchors["words"] / np.maximum(self.visible["words"], 1)

    def popular_words(self, query_terms: Sequence[str] = ()) -> PopularWords:
        """Without query terms, the words of titles and links stand in: like a query, they name a page in few words."""
        query = list(query_terms) or _commonest(FUNCTION_WORDS, self.title, self.anchors)
        return PopularWords(_commonest([], self.visible), query[: max(SIZES)])

    def measures(self, popular: PopularWords) -> np.ndarray:
        """(pages, 24), in the order of `MEASURES`."""
        sizes = self.records.select(["html_characters", "compressed_text_bytes"])
        html, compressed = (np.maximum(np.asarray(column), 1) for column in sizes.columns)
        words = self.visible["words"]
        columns = [words, self.title["words"], self.visible.share("characters"), self.anchor_fraction]
        columns += [words / html, self._text_bytes / compressed]
        for ranking in (popular.corpus, popular.query):
            found = self.visible.among_first(ranking, SIZES)
            columns += [found / np.maximum(words, 1)[:, None], found / SIZES]
        return np.column_stack([*columns, self.visible["trigram_entropy"], self.visible["trigram_likelihood"]])


def content_features(
    measures: np.ndarray, homes: np.ndarray, tops: np.ndarray, sample: np.ndarray, host_of_sample: np.ndarray
) -> Columns:
    """`homes`, `tops` and `sample` are rows of `measures`."""
    members = membership(host_of_sample, len(homes)).T
    sizes = np.bincount(host_of_sample)[:, None]
    mean = members @ measures[sample] / sizes
    variance = members @ (measures[sample] - mean[host_of_sample]) ** 2 / sizes
    return dict(zip(DESCRIPTIONS, np.hstack([measures[homes], measures[tops], mean, variance]).T, strict=True))


def _commonest(left_out: list[str], *wordings: Wording) -> list[str]:
    totals = pa.concat_tables([wording.totals() for wording in wordings])
    totals = totals.filter(pc.invert(pc.is_in(totals["word"], pa.array(left_out, pa.large_string()))))
    words = totals["word"].combine_chunks().dictionary_encode()
    counts = np.bincount(words.indices, totals["count"], len(words.dictionary))
    ranked = pa.table({"count": -counts, "word": words.dictionary})
    order = pc.sort_indices(ranked, [("count", "ascending"), ("word", "ascending")])
    return words.dictionary.take(order[: max(SIZES)]).to_pylist()
