"""Measures what speaks for each address: the pages that link to it, its words, and how such links have paid."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from ...models.focus.link_scorer import WEIGHTS
from .seen_web import FIELDS, SeenWeb

_NEIGHBOURS = 3
_CREDIT = 0.7


class LinkEvidence(NamedTuple):
    """One row for each address."""

    columns: np.ndarray
    """In the order of the scorer's `WEIGHTS`."""
    answers: np.ndarray
    """The chance that a request gives a page."""
    best_source: np.ndarray
    """The most relevant page that links to it, or -1 if none that counts does."""
    payoff: np.ndarray
    """From 0 to 1, for an address that gave a page: that page is on topic, or has led to others that are."""


def link_evidence(web: SeenWeb, relevance: np.ndarray, counts: np.ndarray, word_weights: np.ndarray) -> LinkEvidence:
    """`relevance` and the mask `counts` have an element for each page. Links count only from the pages of the mask."""
    counted = counts[web.sources]
    links = _LinkVotes(web.sources[counted], web.targets[counted], len(relevance), len(web.urls))
    is_page = (web.page_of >= 0).astype(float)
    found = np.append(relevance, 0)[web.page_of]
    payoff = _payoff(web, links, found)
    columns = links.votes(relevance, found, is_page)
    answers = np.zeros(len(web.urls))
    for name in FIELDS:
        field = _Field(web, name)
        columns[f"{name}_paid"] = field.log_odds(payoff, is_page)
        if f"{name}_topic" in WEIGHTS:
            columns[f"{name}_topic"] = np.arcsinh(30 * field.total(word_weights))
        if name in ("place", "address", "anchor") and is_page.sum() < web.is_tried.sum():
            answers += (1 if name == "place" else 0.3) * field.log_odds(is_page, web.is_tried.astype(float))
    if answers.any():
        answers += 0.7 * np.log(np.maximum(links.incoming, 1))
    answers = expit(answers + logit((is_page.sum() + 0.5) / (web.is_tried.sum() + 1)))
    matrix = np.column_stack([columns[name] for name in WEIGHTS])
    return LinkEvidence(matrix, answers, links.best_source(relevance), payoff)


def _payoff(web: SeenWeb, links: "_LinkVotes", found: np.ndarray) -> np.ndarray:
    """An on-topic page gives credit to the page through which it was found, so that crossing such pages is learnt."""
    finder = np.full(len(found), links.pages)
    np.minimum.at(finder, links.targets, links.sources)
    came_later = finder < web.page_of
    led_to = np.append(np.bincount(finder[came_later], found[came_later] ** 2, links.pages), 0)[web.page_of]
    return found + (1 - found) * _CREDIT * (1 - np.exp(-led_to / 2))


class _LinkVotes:
    def __init__(self, sources: np.ndarray, targets: np.ndarray, pages: int, addresses: int) -> None:
        self.sources, self.targets, self.pages = sources, targets, pages
        self._outgoing = np.bincount(sources, minlength=pages)
        starts = np.concatenate([[0], np.cumsum(self._outgoing)])
        self._matrix = sparse.csr_array((np.ones(len(targets)), targets, starts), (pages, addresses))
        self.incoming = np.bincount(targets, minlength=addresses)

    def votes(self, relevance: np.ndarray, found: np.ndarray, is_page: np.ndarray) -> dict[str, np.ndarray]:
        """What the linking pages say, and the other links on them."""
        by_target, degree = self._matrix.T, self._outgoing + 3
        rarity = 1 / np.sqrt(np.maximum(self.incoming, 1))
        with_relevant = by_target @ (self._matrix @ (found * rarity) / np.sqrt(degree)) * rarity / max(found.sum(), 1)
        return {
            "votes": np.log(by_target @ (relevance / degree) + 0.003),
            "relevant_share": (by_target @ relevance + 0.2) / (self.incoming + 1),
            "co_citation": np.log(with_relevant + 0.003),
            "neighbours": (self._beside(found) + 0.2) / (self._beside(is_page) + 1),
        }

    def best_source(self, relevance: np.ndarray) -> np.ndarray:
        order = np.argsort(relevance, kind="stable")
        best = np.full(len(self.incoming), -1)
        np.maximum.at(best, self.targets, np.argsort(order)[self.sources])
        return np.append(order, -1)[best]

    def _beside(self, values: np.ndarray) -> np.ndarray:
        """For each address, the sum of the values of the links next to it on any page, the nearest counting most."""
        if not len(self.targets):
            return np.zeros(len(values))
        places = np.arange(len(self.targets)) + _NEIGHBOURS * (self.sources + 1)  # with a gap between pages
        line = np.zeros(places[-1] + _NEIGHBOURS + 1)
        line[places] = values[self.targets]
        kernel = [distance and 1 / abs(distance) for distance in range(-_NEIGHBOURS, _NEIGHBOURS + 1)]
        return np.bincount(self.targets, np.convolve(line, kernel, "same")[places], len(values))


class _Field:
    """One kind of term, averaged over the links to each address."""

    def __init__(self, web: SeenWeb, name: str) -> None:
        self._terms = terms = web.fields[name]
        terms.resize((len(web.urls), terms.shape[1]))
        self._links = np.maximum(web.described, 1) if name.startswith(("anchor", "context", "adjacent")) else 1
        self._scale = 1 / np.sqrt(np.maximum(terms @ np.ones(terms.shape[1], np.float32), 1) * self._links)

    def total(self, weights: np.ndarray) -> np.ndarray:
        width = self._terms.shape[1]
        weights = np.pad(weights[:width], (0, max(width - len(weights), 0)))
        return self._terms @ weights.astype(np.float32) * self._scale

    def log_odds(self, successes: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """How much better than usual the addresses with the same terms have done."""
        usual, rows = (successes.sum() + 0.5) / (trials.sum() + 1), np.flatnonzero(trials)
        won, tried = (self._terms[rows].T @ np.column_stack([successes / self._links, trials / self._links])[rows]).T
        weights, seen = np.zeros(len(won)), np.flatnonzero(tried)
        weights[seen] = logit((won[seen] + 1.5 * usual) / (tried[seen] + 1.5)) - logit(usual)
        return self.total(weights)
