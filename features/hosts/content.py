"""The 96 content features of a host: 24 measures of its home page, of its top page, and of its sampled pages."""

from itertools import product

import numpy as np

from .links import PAGES, Columns

SIZES = (100, 200, 500, 1000)
_LISTS = {"corpus": "words of the crawl", "query": "query terms"}
MEASURES = {
    "words": "Visible words",
    "title_words": "Words in the title",
    "word_length": "Characters in a word",
    "anchor_fraction": "The share of words that are in links",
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
_PUBLISHED_PREFIXES = dict(zip(_VIEWS, ("HST", "HMG", "AVG", "STD"), strict=True))
DESCRIPTIONS = {
    f"{name}_{view}": f"{_PUBLISHED_PREFIXES[view]}_{number}: {MEASURES[name]} ({_VIEWS[view]})"
    for number, (view, name) in enumerate(product(_VIEWS, MEASURES), 1)
}


def content_features(
    measures: Columns, homes: np.ndarray, tops: np.ndarray, sample: np.ndarray, host_of_sample: np.ndarray
) -> Columns:
    """`homes`, `tops` and `sample` are rows of `measures`."""
    sizes, columns = np.bincount(host_of_sample), {}
    for name in MEASURES:
        values, sampled = measures[name], measures[name][sample]
        mean = np.bincount(host_of_sample, sampled) / sizes
        variance = np.bincount(host_of_sample, (sampled - mean[host_of_sample]) ** 2) / sizes
        views = zip(_VIEWS, (values[homes], values[tops], mean, variance), strict=True)
        columns |= {f"{name}_{view}": column for view, column in views}
    return columns
