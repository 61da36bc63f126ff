"""Chooses a focused crawl's links, a round at a time.

A round is chosen when all earlier ones are answered, and from those answers alone. So the same web gives the same
pages on any number of cores, and a run that resumes after a crash makes the same choices again.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....models.focus.relevance import MAX_TOPICS
from ....models.focus.selection import Candidates, round_size, select
from ....store.page_store import PageStore
from ...history.tracking import Tracker
from ..discovery import address_of, is_robots_txt
from ..graph import Frontier
from ..plan import ADMITTED
from .guidance import Guidance, loose
from .offers import Offer, Offers
from .pages import FocusPages
from .reasons import Reason, with_evidence
from .retention import retain
from .spam_screen import SpamScreen


class LinkChoice(NamedTuple):
    round: int | None
    """None for a link that was passed over."""
    reason: str
    score: float | None = None
    topic: int | None = None


class Rounds:
    def __init__(self, frontier: Frontier, guidance: Guidance, tracker: Tracker, page_store: PageStore) -> None:
        self._frontier, self._guidance, self._tracker = frontier, guidance, tracker
        self.spam = spam = SpamScreen(guidance, page_store)
        pages = FocusPages(guidance, page_store, spam, [frontier.urls[node] for node in frontier.seeds.tolist()])
        self.retention = retain(guidance, tracker, pages, spam)
        wanted = self.retention.wanted
        frontier.follow_only(lambda url: bool(wanted) and loose(url) in wanted and not spam.is_spam(url))
        self._offers = Offers(frontier, pages, spam, self.retention.off_topic)
        self._round = 0
        self._choices: dict[int, LinkChoice] = {}
        self._waiting: list[tuple[int, LinkChoice]] = []
        """Links of this round for which the budget had no room. They replace those that give no page."""
        self._topic_links = np.zeros(MAX_TOPICS, np.int64)

    def next_round(self) -> list[str]:
        """Call it when every admitted address has an outcome. Empty once the budget or the links are used up."""
        frontier = self._frontier
        # The target of a redirect counts as chosen, so that a link to it gives it its shortest distance.
        nodes = frontier.nodes()
        targets = nodes.redirect[np.flatnonzero(frontier.plan.verdict == ADMITTED)]
        targets = targets[targets >= 0]
        targets = targets[(frontier.plan.verdict[targets] == ADMITTED) & ~nodes.is_chosen[targets]]
        self._add({node: self._choice_of(node) for node in targets.tolist()})

        if (room := frontier.limits.max_pages - frontier.plan.pages) <= 0:
            return []
        if not self._waiting:
            self._waiting = self._choose(self._offers.make())
        now, self._waiting = dict(self._waiting[:room]), self._waiting[room:]
        self._add(now)
        return [frontier.urls[node] for node in now]

    def choices(self) -> pa.Table:
        """The rows of `link_choices`, for the last plan."""
        offer, frontier = self._offers.make(), self._frontier
        is_spent = frontier.plan.pages >= frontier.limits.max_pages
        contributions = self._offers.scorer.contributions(offer.evidence)
        reasons = with_evidence(Reason.OUTSCORED if is_spent else Reason.NO_TIME, contributions)
        for reason, mask in reversed(offer.bars.items()):
            reasons[mask] = reason
        choices = dict(_with_scores(offer, np.arange(len(offer.nodes)), None, reasons))
        on_topic = {}
        for node in np.flatnonzero(frontier.plan.verdict == ADMITTED).tolist():
            choices[node] = self._choice_of(node)
            if frontier.copy_of(frontier.urls[node]):
                on_topic[node] = bool(offer.gave_on_topic[node]) or choices[node].reason == Reason.WAS_ON_TOPIC
        choices = {node: choice for node, choice in choices.items() if not is_robots_txt(frontier.urls[node])}
        topics: dict[int | None, str] = dict(enumerate(self._guidance.topics))
        return pa.table(
            {
                "url": pa.array([address_of(frontier.urls[node]) for node in choices], pa.string()),
                "round": pa.array([choice.round for choice in choices.values()], pa.int32()),
                "score": pa.array([choice.score for choice in choices.values()], pa.float32()),
                "topic": pa.array([topics.get(choice.topic) for choice in choices.values()], pa.string()),
                "reason": pa.array([str(choice.reason) for choice in choices.values()], pa.string()),
                "on_topic": pa.array(map(on_topic.get, choices), pa.bool_()),
            }
        )

    def _add(self, choices: dict[int, LinkChoice]) -> None:
        self._choices |= choices
        self._frontier.choose(choices)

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

    def _choose(self, offer: Offer) -> list[tuple[int, LinkChoice]]:
        frontier = self._frontier
        is_allowed = ~np.any([mask for reason, mask in offer.bars.items() if reason != Reason.OFF_TOPIC], axis=0)
        if (lists := is_allowed & frontier.nodes().is_list[offer.nodes]).any():
            # They cost no budget, and come first so that their entries can compete.
            return [(node, LinkChoice(self._round, Reason.LIST)) for node in offer.nodes[lists].tolist()]
        if not is_allowed.any():
            return []
        self._round += 1
        size = round_size(max(len(self._choices), frontier.plan.pages // 2), frontier.limits.max_pages)
        if not len(rows := np.flatnonzero(is_allowed & (offer.links.score > 0))):
            return self._spare(offer, np.flatnonzero(is_allowed), max(size, frontier.plan.pages // 2))

        links, cap = Candidates(*(column[rows] for column in offer.links)), frontier.limits.max_pages_per_host
        chosen, by_lot = select(links, size, len(self._choices), self._topic_links, frontier.plan.requests, cap)
        reasons = with_evidence(Reason.BEST, self._offers.scorer.contributions(offer.evidence[rows])[chosen])
        rows = rows[chosen]
        is_known = offer.bars[Reason.OFF_TOPIC][rows]
        reasons[by_lot], reasons[is_known] = Reason.BY_LOT, Reason.TO_CROSS
        self._offers.take(offer, rows[~is_known])
        self._topic_links += np.bincount(offer.links.topic[rows], minlength=MAX_TOPICS)
        return _with_scores(offer, rows, self._round, reasons)

    def _spare(self, offer: Offer, rows: np.ndarray, size: int) -> list[tuple[int, LinkChoice]]:
        """Of known off-topic pages, the last night's go first, so that nothing comes and goes without need."""
        tracker, urls = self._tracker, self._frontier.urls
        nodes = offer.nodes[rows[np.argsort(offer.links.lot[rows])]].tolist()
        live = [node for node in nodes if tracker.is_live(tracker.resolve_alias(urls[node]))]
        return [(node, LinkChoice(self._round, Reason.SPARE)) for node in (live or nodes)[:size]]


def _with_scores(
    offer: Offer, rows: np.ndarray, round: int | None, reasons: np.ndarray
) -> list[tuple[int, LinkChoice]]:
    columns = (offer.nodes[rows], reasons, offer.links.score[rows], offer.links.topic[rows])
    return [
        (node, LinkChoice(round, *rest)) for node, *rest in zip(*(column.tolist() for column in columns), strict=True)
    ]
