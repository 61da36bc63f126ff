"""Chooses a focused crawl's links, a round at a time.

A round is chosen when all earlier ones are answered, and from those answers alone. So the same web gives the same
pages on any number of cores, and a run that resumes after a crash makes the same choices again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....features.focus.evidence import LinkEvidence
from ....models.focus.link_scorer import LinkScorer
from ....models.focus.relevance import MAX_TOPICS, Relevance
from ....models.focus.selection import Candidates, round_size, select
from ....store.ids import id_of
from ....store.page_store import PageStore
from ....store.urls import host_of
from ...history.tracking import Tracker
from ..discovery import address_of, is_list, is_robots_txt
from ..graph import Frontier
from ..plan import ADMITTED, NOT_CHOSEN, UNSEEN
from .guidance import Guidance, loose
from .pages import FocusPages
from .reasons import Reason, with_evidence
from .retention import retain
from .spam_screen import SpamScreen

_WORTH_OF_ANY_PAGE = 0.02
_CROSSING_DISCOUNT = 0.5


class LinkChoice(NamedTuple):
    round: int
    reason: str
    score: float | None = None
    topic: int | None = None


@dataclass(frozen=True)
class _Offer:
    """The links that the plan reaches and that are not chosen. Arrays have an element for each."""

    relevance: Relevance
    evidence: LinkEvidence
    nodes: np.ndarray
    addresses: np.ndarray
    links: Candidates
    bars: dict[Reason, np.ndarray]
    """Masks of what keeps links from being scored. The first that applies counts."""


class Rounds:
    def __init__(self, frontier: Frontier, guidance: Guidance, tracker: Tracker, page_store: PageStore) -> None:
        self._frontier, self._guidance, self._tracker = frontier, guidance, tracker
        self.spam = SpamScreen(guidance, page_store)
        self._pages = FocusPages(guidance, page_store, self.spam)
        self._pages.seeds = [frontier.urls[node] for node in frontier.seeds.tolist()]
        self.retention = retain(guidance, tracker, self._pages, self.spam)
        wanted = self.retention.wanted
        frontier.follow_only(lambda url: bool(wanted) and loose(url) in wanted and not self.spam.is_spam(url))
        self._scorer = LinkScorer()
        self._round = 0
        self._choices: dict[int, LinkChoice] = {}
        self._waiting: list[tuple[int, LinkChoice]] = []
        """Links of this round for which the budget had no room. They replace those that give no page."""
        self._taken: list[tuple[np.ndarray, np.ndarray]] = []
        """For each round, the addresses, and the evidence that they had then."""
        self._topic_links = np.zeros(MAX_TOPICS, np.int64)
        self._read: dict[int, object] = {}
        self._addresses = np.zeros(0, np.int64)
        """For each node of the frontier, its number in the pages' web, or -1."""
        self._traits = np.zeros((0, 3), np.int64)
        self._hosts: dict[str, int] = {}

    def next_round(self) -> bool:
        """Call it when every admitted address has an outcome. False once the budget or the links are used up."""
        room = self._frontier.limits.max_pages - self._frontier.plan.pages
        if room <= 0:
            return False
        if not self._waiting:
            self._waiting = self._choose(self._offer())
        now, self._waiting = dict(self._waiting[:room]), self._waiting[room:]
        self._choices |= now
        self._frontier.choose(np.array(list(now), np.int64))
        return bool(now)

    def choices(self) -> pa.Table:
        """The rows of `link_choices`, for the last plan."""
        offer, frontier, web = self._offer(), self._frontier, self._pages.web
        taken = np.flatnonzero(frontier.plan.verdict == ADMITTED)
        choices = [self._choice_of(node) for node in taken.tolist()]
        pages = web.page_of[self._addresses[taken]]
        is_page = np.array([frontier.copy_of(frontier.urls[node]) is not None for node in taken.tolist()], bool)
        is_on_topic = np.append(offer.relevance.is_on_topic, False)[pages]
        is_on_topic |= np.array([choice.reason == Reason.WAS_ON_TOPIC for choice in choices], bool)

        is_spent = frontier.plan.pages >= frontier.limits.max_pages
        contributions = self._scorer.contributions(offer.evidence.columns[offer.addresses])
        reasons = np.array(with_evidence(Reason.OUTSCORED if is_spent else Reason.NO_TIME, contributions), object)
        for reason, mask in reversed(offer.bars.items()):
            reasons[mask] = str(reason)
        keys = [frontier.urls[node] for node in (*taken.tolist(), *offer.nodes.tolist())]
        names, passed = dict(enumerate(self._guidance.topics)), [None] * len(offer.nodes)
        topics = [choice.topic for choice in choices] + offer.links.topic.tolist()
        table = pa.table(
            {
                "url": pa.array(map(address_of, keys), pa.string()),
                "round": pa.array([choice.round for choice in choices] + passed, pa.int32()),
                "score": pa.array([choice.score for choice in choices] + offer.links.score.tolist(), pa.float32()),
                "topic": pa.array([names.get(topic) for topic in topics], pa.string()),
                "reason": pa.array([str(choice.reason) for choice in choices] + reasons.tolist(), pa.string()),
                "on_topic": pa.array(np.pad(is_on_topic, (0, len(passed))), mask=~np.pad(is_page, (0, len(passed)))),
            }
        )
        return table.filter(pa.array([not is_robots_txt(key) for key in keys], pa.bool_()))

    def _choice_of(self, node: int) -> LinkChoice:
        """A redirect's target, and a sitemap of an index, share the choice of what led to them."""
        frontier = self._frontier
        if node in self._choices:
            return self._choices[node]
        if (source := int(frontier.plan.linked_from[node])) < 0:
            return LinkChoice(0, Reason.SEED)
        reason = self.retention.wanted.get(loose(frontier.urls[node]))
        is_redirected = frontier.nodes().redirect[source] == node
        return LinkChoice(0, reason) if reason and not is_redirected else self._choice_of(source)

    def _choose(self, offer: _Offer) -> list[tuple[int, LinkChoice]]:
        bars, plan = offer.bars, self._frontier.plan
        is_allowed = ~(bars[Reason.SPAM] | bars[Reason.HOST_CAP] | bars[Reason.BAD_LINKS] | bars[Reason.OFF_TOPIC_LIST])
        lists = is_allowed & self._frontier.nodes().is_list[offer.nodes]
        if lists.any():  # They cost no budget, and their entries should compete from the next round on.
            nodes = sorted(offer.nodes[lists].tolist(), key=self._frontier.urls.__getitem__)
            return [(node, LinkChoice(self._round, Reason.LIST)) for node in nodes]
        is_scored = is_allowed & (offer.links.score > 0)
        rows = np.flatnonzero(is_scored if is_scored.any() else is_allowed)
        if not len(rows):
            return []
        self._round += 1
        links = Candidates(*(column[rows] for column in offer.links))
        size = round_size(len(self._choices))
        if not is_scored.any():  # The last night's pages go first, so that nothing comes and goes without need.
            is_live = [
                self._tracker.is_live(self._tracker.resolve_alias(self._frontier.urls[node]))
                for node in offer.nodes[rows]
            ]
            rows = rows[np.array(is_live)] if any(is_live) else rows
            rows = rows[np.argsort(offer.links.lot[rows])][: max(size, plan.pages // 2)]
            return [(node, LinkChoice(self._round, Reason.SPARE)) for node in offer.nodes[rows].tolist()]
        cap = self._frontier.limits.max_pages_per_host
        chosen, by_lot = select(links, size, len(self._choices), self._topic_links, plan.requests, cap)
        contributions = self._scorer.contributions(offer.evidence.columns[offer.addresses[rows]])[chosen]
        rows = rows[chosen]
        reasons, is_known = np.array(with_evidence(Reason.BEST, contributions), object), bars[Reason.OFF_TOPIC][rows]
        reasons[by_lot], reasons[is_known] = str(Reason.BY_LOT), str(Reason.TO_CROSS)
        addresses = offer.addresses[rows[~is_known]]
        self._taken.append((addresses, offer.evidence.columns[addresses]))
        self._topic_links += np.bincount(offer.links.topic[rows], minlength=MAX_TOPICS)
        columns = (offer.nodes[rows], reasons, offer.links.score[rows], offer.links.topic[rows])
        return [
            (node, LinkChoice(self._round, reason, score, topic))
            for node, reason, score, topic in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _offer(self) -> _Offer:
        """Learns from all answers so far, and scores the links."""
        frontier, plan, web = self._frontier, self._frontier.plan, self._pages.web
        self._read_answers(np.flatnonzero(plan.verdict == ADMITTED))
        self._number(np.flatnonzero((plan.verdict == NOT_CHOSEN) | (plan.verdict == ADMITTED)))
        relevance, evidence = self._pages.assess()
        if self._taken:
            addresses, columns = map(np.concatenate, zip(*self._taken, strict=True))
            answered = web.page_of[addresses] >= 0
            self._scorer.fit(columns[answered], evidence.payoff[addresses[answered]])
        scores = (
            (self._scorer.predict(evidence.columns) + _WORTH_OF_ANY_PAGE) * evidence.answers / (1 + _WORTH_OF_ANY_PAGE)
        )

        nodes = np.flatnonzero(plan.verdict == NOT_CHOSEN)
        nodes = nodes[np.argsort(self._addresses[nodes])]
        addresses, server, is_a_list = (
            self._addresses[nodes],
            frontier.nodes().server[nodes],
            frontier.nodes().is_list[nodes],
        )
        host, lot, flags = self._traits[nodes].T
        is_known, source = (flags & 1 > 0) & ~is_a_list, evidence.best_source[addresses]
        source[is_a_list] = web.page_of[self._addresses[plan.linked_from[nodes[is_a_list]]]]
        is_good_page = np.append((relevance.chance >= 0.5) | relevance.is_on_topic, False)
        bars = {
            Reason.SPAM: (flags & 2 > 0) | np.array([*map(self.spam.is_spam_host, self._hosts)], bool)[host],
            Reason.OFF_TOPIC_LIST: is_a_list & ~is_good_page[source],
            Reason.BAD_LINKS: source < 0,
            Reason.OFF_TOPIC: is_known,
            Reason.HOST_CAP: plan.requests[server] >= frontier.limits.max_pages_per_host,
        }
        score = np.where(is_known, 0, scores[addresses])
        if (crossable := is_known & (plan.hop[nodes] < frontier.limits.hops)).any():
            score[crossable] = _CROSSING_DISCOUNT * self._best_beyond(scores)[web.page_of[addresses[crossable]]]
        links = Candidates(score, np.append(relevance.topic, 0)[source], server, (lot + 0.5) / 2**48)
        return _Offer(relevance, evidence, nodes, addresses, links, bars)

    def _best_beyond(self, scores: np.ndarray) -> np.ndarray:
        """For each stored page, the best score of its new links that the plan does not reach. One more 0 follows."""
        frontier, web = self._frontier, self._pages.web
        is_unreached, reached = ~web.is_tried, self._addresses[np.flatnonzero(frontier.plan.verdict != UNSEEN)]
        is_unreached[reached[reached >= 0]] = False
        unreached = np.flatnonzero(is_unreached)
        urls = [web.urls[address] for address in unreached.tolist()]
        worth = np.zeros(len(scores))
        worth[unreached] = scores[unreached] * frontier.is_allowed(urls)
        best = np.zeros(len(web.page_urls) + 1)
        np.maximum.at(best, web.sources, worth[web.targets])
        return best

    def _read_answers(self, admitted: np.ndarray) -> None:
        """In the order of their addresses, since nodes are numbered in the order in which answers came."""
        frontier, copies, ends, lists = self._frontier, {}, {}, []
        for url, node in sorted((frontier.urls[node], node) for node in admitted.tolist()):
            copy, fetch = frontier.copy_of(url), frontier.fetches.get(url)
            if is_list(url):
                lists.append(node)
            elif (copy or fetch) and self._read.get(node) is not (copy or fetch):
                self._read[node] = copy or fetch
                if copy:
                    copies[url] = copy
                elif fetch:
                    ends[url] = frontier.chain(fetch)[-1].url
        nodes = np.concatenate([frontier.numbers(list(copies)), np.array(lists, np.int64)])
        listed = {
            frontier.urls[node]: [key for key in keys if not is_list(key)]
            for node, keys in zip(nodes.tolist(), frontier.listed(nodes), strict=True)
        }
        self.spam.add(copies)
        self._pages.add(copies, listed)
        self._pages.add_lists({key: urls for key, urls in listed.items() if is_list(key)})
        self._pages.add_answers(ends)

    def _number(self, nodes: np.ndarray) -> None:
        """Notes what never changes of each new node: its address, host, lot, and whether it is known or spam."""
        missing = len(self._frontier.urls) - len(self._addresses)
        self._addresses = np.pad(self._addresses, (0, missing), constant_values=-1)
        self._traits = np.pad(self._traits, ((0, missing), (0, 0)))
        new = sorted(nodes[self._addresses[nodes] < 0].tolist(), key=self._frontier.urls.__getitem__)
        urls, known = [self._frontier.urls[node] for node in new], self.retention.off_topic
        self._addresses[new] = self._pages.web.numbers(urls)
        self._traits[new] = np.array(
            [
                (
                    self._hosts.setdefault(host_of(url), len(self._hosts)),
                    id_of(url.encode()) % 2**48,
                    (bool(known) and loose(url) in known) + 2 * (url in self._guidance.spam_pages),
                )
                for url in urls
            ],
            np.int64,
        ).reshape(-1, 3)
