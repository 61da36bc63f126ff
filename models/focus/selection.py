"""Chooses a round's links: the best, shared among topics and hosts, and a few by lot."""

from typing import NamedTuple

import numpy as np

from ..common.groups import places_within

EXPLORED_EVERY = 25
_FIRST_PAGES_OF_A_HOST = 2
_MIN_ROUND = 4


class Candidates(NamedTuple):
    score: np.ndarray
    topic: np.ndarray
    host: np.ndarray
    lot: np.ndarray
    """Between 0 and 1, the same for an address in every run. It also breaks ties."""


def round_size(taken: int, budget: int) -> int:
    """Rounds grow with the crawl and its budget: each waits for its slowest host, and later pages teach less."""
    return max(_MIN_ROUND, min(budget // 200, 50), taken // 8 if taken < 1_000 else taken // 3)


def select(
    links: Candidates, size: int, taken: int, topic_pages: np.ndarray, host_requests: np.ndarray, host_cap: int
) -> tuple[np.ndarray, np.ndarray]:
    """At most `size` candidates in order, and which of them were drawn by lot.

    `taken` counts the links of earlier rounds, `topic_pages` what each topic has got, and `host_requests` each host.
    """
    order = np.lexsort((links.lot, -links.score))
    place, requests = places_within(links.host[order]), host_requests[links.host[order]]
    # A host gets no more at once than twice what it has had, so that little is lost before spam is recognised.
    fits = (place < np.maximum(2 * requests, _FIRST_PAGES_OF_A_HOST)) & (requests + place < host_cap)
    order, place = order[fits], place[fits]
    worth = links.score[order] / (1 + place / size)
    order, worth = order[by_worth := np.argsort(-worth, kind="stable")], worth[by_worth]
    # A topic's link counts for less, the more that topic has got. So its part of the crawl follows its scores.
    worth = worth / (size + topic_pages[links.topic[order]] + places_within(links.topic[order]))
    order = order[np.argsort(-worth, kind="stable")]

    size = min(size, len(order))
    by_lot = (taken + size) // EXPLORED_EVERY - taken // EXPLORED_EVERY if size < len(order) else 0
    best, rest = order[: size - by_lot], order[size - by_lot :]
    drawn = rest[np.argsort(links.score[rest] / np.log(links.lot[rest]), kind="stable")[:by_lot]]
    return np.concatenate([best, drawn]), np.arange(size) >= len(best)
