"""Learns from the answers so far, and scores the links that the plan reaches and that are not yet chosen."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from ....features.focus.evidence import LinkEvidence
from ....models.focus.link_scorer import LinkScorer
from ....models.focus.selection import Candidates
from ....store.ids import id_of
from ....store.urls import host_of
from ..discovery import is_list
from ..graph import Frontier
from ..plan import ADMITTED, NOT_CHOSEN, UNSEEN
from .guidance import loose
from .pages import FocusPages
from .reasons import Reason
from .spam_screen import SpamScreen

_CROSSING_DISCOUNT = 0.5
_LOTS = 2**48
_TRAITS = np.dtype([("address", int), ("host", int), ("lot", float), ("is_known", bool), ("is_spam", bool)])


@dataclass(frozen=True)
class Offer:
    nodes: np.ndarray
    """The next four have an element for each."""
    links: Candidates
    addresses: np.ndarray
    evidence: np.ndarray
    bars: dict[Reason, np.ndarray]
    """Masks of what holds a link back. The first that applies is its reason."""
    gave_on_topic: np.ndarray
    """For each node of the plan, whether it gave a page that looks on topic."""


class Offers:
    def __init__(self, frontier: Frontier, pages: FocusPages, spam: SpamScreen, off_topic: Container[str]) -> None:
        """`off_topic` holds the loose form of the addresses that are known to be so."""
        self._frontier, self._pages, self._spam, self._off_topic = frontier, pages, spam, off_topic
        self.scorer = LinkScorer()
        self._taken: list[tuple[np.ndarray, np.ndarray]] = []
        self._read: dict[int, object] = {}
        self._hosts: dict[str, int] = {}
        self._traits = np.zeros(0, _TRAITS)
        """What never changes of each node. `address` is its number in the pages' web, and -1 until it has one."""

    def take(self, offer: Offer, rows: np.ndarray) -> None:
        """The scorer will learn from the evidence that these links have now, and from what they give."""
        self._taken.append((offer.addresses[rows], offer.evidence[rows]))

    def make(self) -> Offer:
        frontier, plan, web = self._frontier, self._frontier.plan, self._pages.web
        self._read_answers(np.flatnonzero(plan.verdict == ADMITTED))
        self._add_traits(np.flatnonzero((plan.verdict == NOT_CHOSEN) | (plan.verdict == ADMITTED)))
        relevance, evidence = self._pages.assess()
        scores = self._scores(evidence)

        nodes, address_of = np.flatnonzero(plan.verdict == NOT_CHOSEN), self._traits["address"]
        nodes = nodes[np.argsort(address_of[nodes])]
        traits, server, lists = self._traits[nodes], frontier.nodes().server[nodes], frontier.nodes().is_list[nodes]
        addresses, is_known = traits["address"], traits["is_known"] & ~lists
        page_of = np.append(web.page_of, -1)[address_of]
        source = np.where(lists, page_of[plan.linked_from[nodes]], evidence.best_source[addresses])
        bars = {
            Reason.SPAM: traits["is_spam"] | np.array([*map(self._spam.is_spam_host, self._hosts)])[traits["host"]],
            Reason.OFF_TOPIC_LIST: lists & ~np.append(relevance.is_on_topic | (relevance.chance >= 0.5), False)[source],
            Reason.BAD_LINKS: source < 0,
            Reason.OFF_TOPIC: is_known,
            Reason.HOST_CAP: plan.requests[server] >= frontier.limits.max_pages_per_host,
        }
        score = np.where(is_known, 0, scores[addresses])
        if (crossable := is_known & (plan.hop[nodes] < frontier.limits.hops)).any():
            score[crossable] = _CROSSING_DISCOUNT * self._best_beyond(scores)[page_of[nodes[crossable]]]
        links = Candidates(score, np.append(relevance.topic, 0)[source], server, traits["lot"])
        gave_on_topic = np.append(relevance.is_on_topic, False)[page_of]
        return Offer(nodes, links, addresses, evidence.columns[addresses], bars, gave_on_topic)

    def _scores(self, evidence: LinkEvidence) -> np.ndarray:
        if self._taken:
            addresses, columns = map(np.concatenate, zip(*self._taken, strict=True))
            gave_a_page = self._pages.web.page_of[addresses] >= 0
            self.scorer.fit(columns[gave_a_page], evidence.payoff[addresses[gave_a_page]])
        # The root, since a dead link costs a request but no budget, and a few dead links should not rule out a host.
        return self.scorer.predict(evidence.columns) * np.sqrt(evidence.answers)

    def _best_beyond(self, scores: np.ndarray) -> np.ndarray:
        """For each stored page, the best score of its new links that the plan does not reach. One more 0 follows."""
        frontier, web = self._frontier, self._pages.web
        is_unreached, reached = ~web.is_tried, self._traits["address"][np.flatnonzero(frontier.plan.verdict != UNSEEN)]
        is_unreached[reached[reached >= 0]] = False
        unreached, worth = np.flatnonzero(is_unreached), np.zeros(len(scores))
        worth[unreached] = scores[unreached] * frontier.is_allowed(
            [web.urls[address] for address in unreached.tolist()]
        )
        best = np.zeros(len(web.page_urls) + 1)
        np.maximum.at(best, web.sources, worth[web.targets])
        return best

    def _read_answers(self, admitted: np.ndarray) -> None:
        """In the order of their addresses, since nodes are numbered in the order in which answers came."""
        frontier, answers = self._frontier, {}
        for node in admitted.tolist():
            url = frontier.urls[node]
            answer = frontier.copy_of(url) or frontier.fetches.get(url)
            if answer and (self._read.get(node) is not answer or is_list(url)):
                self._read[node] = answers[url] = answer
        urls = sorted(answers)
        copies = {url: copy for url in urls if (copy := frontier.copy_of(url))}
        others = [url for url in urls if url not in copies and not is_list(url)]
        listed = {
            url: [key for key in keys if not is_list(key)]
            for url, keys in zip(urls, frontier.listed(frontier.numbers(urls)), strict=True)
        }
        if frontier.plan.pages < frontier.limits.max_pages:
            self._spam.add(copies)
        self._pages.add(copies, listed)
        self._pages.add_lists({key: entries for key, entries in listed.items() if is_list(key)})
        self._pages.add_answers({url: frontier.chain(frontier.fetches[url])[-1].url for url in others})

    def _add_traits(self, nodes: np.ndarray) -> None:
        blank = np.zeros(len(self._frontier.plan.verdict) - len(self._traits), _TRAITS)
        blank["address"] = -1
        self._traits = np.concatenate([self._traits, blank])
        new = sorted(nodes[self._traits["address"][nodes] < 0].tolist(), key=self._frontier.urls.__getitem__)
        urls = [self._frontier.urls[node] for node in new]
        rows = [
            (
                address,
                self._hosts.setdefault(host_of(url), len(self._hosts)),
                (id_of(url.encode()) % _LOTS + 0.5) / _LOTS,
                bool(self._off_topic) and loose(url) in self._off_topic,
                url in self._spam.pages,
            )
            for url, address in zip(urls, self._pages.web.numbers(urls).tolist(), strict=True)
        ]
        self._traits[new] = np.array(rows, _TRAITS)
