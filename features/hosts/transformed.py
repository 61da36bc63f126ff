"""The 138 transformed link features: logarithms and ratios of the 41, in the order of the WEBSPAM-UK tables."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .links import PAGES, Columns

LOG_OF_NOTHING = -50


class Formula(NamedTuple):
    name: str
    text: str
    compute: Callable[[Columns], np.ndarray]


def transformed_features(links: Columns) -> Columns:
    """A feature is NaN only where one of its inputs is."""
    return {formula.name: formula.compute(links) for formula in formulas()}


@cache
def formulas() -> list[Formula]:
    return [*_degrees(), *_ranks(), *_supporters("siteneighbors"), *_supporters("neighbors"), *_truncated_ranks()]


def _degrees() -> Iterator[Formula]:
    for measure in ("indegree", "outdegree"):
        yield from (_log(_column(measure, page)) for page in PAGES)
    # The two plain copies are renamed, so that the three feature views can be joined without a clash.
    yield from (_column("reciprocity", page)._replace(name=f"share_linking_back_{page}") for page in PAGES)
    yield from (_log(_column("assortativity", page)) for page in PAGES)
    for mean, count in (("avgin_of_out", "outdegree"), ("avgout_of_in", "indegree")):
        yield from (_log(_column(mean, page)) for page in PAGES)
        for page in PAGES:
            yield _log(_of(f"{mean}_times_{count}_{page}", "{} * {}", np.multiply, *_columns(page, mean, count)))
    yield _column("eq_hp", "mp")._replace(name="home_has_top_pagerank")


def _ranks() -> Iterator[Formula]:
    yield from (_log(_column("pagerank", page)) for page in PAGES)
    for measure in ("indegree", "outdegree"):
        yield from (_log(_per(measure, "pagerank", page)) for page in PAGES)
    yield from (_log(_column("prsigma", page)) for page in PAGES)
    yield from (_log(_per("prsigma", "pagerank", page)) for page in PAGES)
    yield _between_pages("pagerank", "mp", "hp")
    yield from (_log(_column("trustrank", page)) for page in PAGES)
    for measure in ("pagerank", "indegree"):
        yield from (_log(_per("trustrank", measure, page)) for page in PAGES)
    yield _between_pages("trustrank", "mp", "hp")


def _supporters(kind: str) -> Iterator[Formula]:
    rings = ["indegree" if kind == "neighbors" else f"{kind}_1", *(f"{kind}_{distance}" for distance in (2, 3, 4))]
    own = [ring for ring in rings if ring.startswith(kind)]
    steps = list(pairwise(rings))
    yield from (_log(_column(ring, page)) for page in PAGES for ring in own)
    yield from (_log(_per(ring, "pagerank", page)) for page in PAGES for ring in own)
    yield from (_log(_per(outer, inner, page)) for inner, outer in steps[::-1] for page in PAGES)
    yield from _growth(kind, steps)
    for inner, outer in steps[::-1]:
        for page in PAGES:
            added = _of("", "{} - {}", np.subtract, *_columns(page, outer, inner))
            yield _log(
                _of(f"new_{outer}_per_pagerank_{page}", "div({}, {})", _divide, added, _column("pagerank", page))
            )
    yield from (_between_pages(ring, "hp", "mp") for ring in own)


def _truncated_ranks() -> Iterator[Formula]:
    ranks = [f"truncatedpagerank_{distance}" for distance in range(1, 5)]
    steps = list(pairwise(ranks))
    yield from (_log(_column(rank, page)) for page in PAGES for rank in ranks)
    yield from (_log(_per(rank, "pagerank", page)) for page in PAGES for rank in ranks)
    yield from (_per(outer, inner, page) for inner, outer in steps[::-1] for page in PAGES)
    yield from _growth("truncatedpagerank", steps)
    yield from (_between_pages(rank, "mp", "hp") for rank in ranks)


def _growth(kind: str, steps: list[tuple[str, str]]) -> Iterator[Formula]:
    summaries = {"min": lambda *r: np.min(r, 0), "max": lambda *r: np.max(r, 0), "avg": lambda *r: np.mean(r, 0)}
    for word, summary in summaries.items():
        for page in PAGES:
            ratios = [_per(outer, inner, page) for inner, outer in steps]
            yield _log(_of(f"{word}_growth_of_{kind}_{page}", word + "({}, {}, {})", summary, *ratios))


def _column(measure: str, page: str) -> Formula:
    name = f"{measure}_{page}"
    return Formula(name, name, lambda links: links[name])


def _columns(page: str, *measures: str) -> list[Formula]:
    return [_column(measure, page) for measure in measures]


def _of(name: str, template: str, function: Callable[..., np.ndarray], *operands: Formula) -> Formula:
    text = template.format(*(operand.text for operand in operands))
    return Formula(name, text, lambda links: function(*(operand.compute(links) for operand in operands)))


def _log(operand: Formula) -> Formula:
    def log(x: np.ndarray) -> np.ndarray:
        return np.log(x, out=np.full(len(x), float(LOG_OF_NOTHING)), where=~(x <= 0))

    return _of(f"log_{operand.name}", "log({})", log, operand)


def _per(above: str, below: str, page: str) -> Formula:
    return _of(f"{above}_per_{below}_{page}", "div({}, {})", _divide, *_columns(page, above, below))


def _between_pages(measure: str, above: str, below: str) -> Formula:
    return _of(
        f"{measure}_{above}_per_{below}", "div({}, {})", _divide, _column(measure, above), _column(measure, below)
    )


def _divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """0/0 is 1, and anything else over 0 is 0."""
    return np.divide(a, b, out=(a == 0).astype(float), where=(b != 0) | np.isnan(a))
