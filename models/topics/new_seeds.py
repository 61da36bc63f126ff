"""Chooses the seeds that would bring most on-topic pages within reach, from the links that lead out of a crawl."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

_CANDIDATES = 300
_LEAST_GAIN = 0.01


class CrawlEdge(NamedTuple):
    inside: Any
    """Sparse (pages, pages): links within the crawl. Empty if a seed reaches only one link far."""
    outside: Any
    """Sparse (pages, addresses): links to the addresses that have not been reached."""
    worth: np.ndarray
    """Of each address: how on topic the pages are that link to it."""
    new_host: np.ndarray
    """For each address, the number of its host if the crawl holds no page of that host, or else -1."""


class NewSeed(NamedTuple):
    is_page: bool
    number: int
    """Of the page, or of the address through which a new host is entered."""
    gain: float
    linked: np.ndarray
    """The addresses that it links to, or that its host has. None is counted for an earlier seed too."""
    further: np.ndarray
    """Those that are one link further."""


def choose_seeds(edge: CrawlEdge, pages: np.ndarray, count: int) -> list[NewSeed]:
    """Up to `count` of these pages and of the new hosts, best first, each for what it adds to those before it.

    This is greedy maximum coverage. An address counts once if it comes within reach, again if its own unknown links do
    too, and a third time if its host gets a seed.
    """
    direct = edge.outside @ edge.worth
    pages = np.union1d(_largest(direct, pages), _largest(2 * direct + edge.inside @ direct, pages))
    on_new_host = np.flatnonzero(edge.new_host >= 0)
    shape = edge.new_host.max(initial=-1) + 1, len(edge.worth)
    hosts = sparse.csr_array((np.ones(len(on_new_host), np.float32), (edge.new_host[on_new_host], on_new_host)), shape)
    hosts = hosts[_largest(hosts @ edge.worth, np.arange(shape[0]))]
    linked = sparse.vstack([edge.outside[pages], hosts], format="csr")
    reached = sparse.vstack([(edge.outside[pages] + edge.inside[pages] @ edge.outside).sign(), hosts], format="csr")
    seeded = sparse.vstack([sparse.csr_array((len(pages), shape[1]), dtype=np.float32), hosts], format="csr")
    covers: Any = sparse.hstack([linked, reached, seeded], format="csr")
    left, seeds = np.tile(edge.worth, 3), []
    while len(seeds) < count and (gains := covers @ left).max(initial=0) >= _LEAST_GAIN:
        best = int(gains.argmax())
        columns = covers[[best]].indices
        part, address = np.divmod(columns[left[columns] > 0], shape[1])
        is_page, left[columns] = best < len(pages), 0
        own = np.sort(address[part == (0 if is_page else 2)])
        number = pages[best] if is_page else own[edge.worth[own].argmax()]
        seeds.append(NewSeed(is_page, int(number), float(gains[best]), own, np.setdiff1d(address[part == 1], own)))
    return seeds


def _largest(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return among[np.argsort(-values[among], kind="stable")[:_CANDIDATES]]
