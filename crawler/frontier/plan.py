"""Which URLs a crawl takes, as a pure function of what is known.

Nothing depends on the order in which answers came, so the same web gives the same pages on any number of cores
and after any crash. The crawler fetches what the plan admits and plans again, until nothing is left.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# A node's verdict. Greater numbers are the caller's own reasons to refuse.
UNSEEN, ADMITTED, OUTSIDE_SEED_SITES, OVER_HOST_CAP, OVER_PAGE_CAP, NOT_CHOSEN, FIRST_REFUSAL = range(7)
MAX_FREE_STEPS = 250
"""The longest chain of next pages, feeds and sitemaps within one hop."""


@dataclass(frozen=True)
class Limits:
    hops: int
    max_pages: int
    max_pages_per_host: int
    max_redirects: int
    seed_sites_only: bool


@dataclass(frozen=True)
class Nodes:
    """Arrays with one element for each URL."""

    server: np.ndarray
    site: np.ndarray
    priority: np.ndarray
    """Lower goes first. It depends only on the URL and on whether the last run kept it."""
    refusal: np.ndarray
    """Zero, or a verdict."""
    redirect: np.ndarray
    """The target, or -1."""
    may_be_page: np.ndarray
    costs_request: np.ndarray
    is_list: np.ndarray
    """A sitemap, a feed or a robots.txt."""
    is_chosen: np.ndarray
    """A link to it may be followed. In a breadth-first crawl, all may."""


@dataclass
class Plan:
    verdict: np.ndarray
    hop: np.ndarray
    linked_from: np.ndarray
    requests: np.ndarray
    """For each server."""
    seed_sites: np.ndarray
    pages: int = 0

    @classmethod
    def empty(cls) -> "Plan":
        none = np.zeros(0, np.int64)
        return cls(np.zeros(0, np.int8), np.zeros(0, np.int32), none, none, none)


LinksOf = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, Nodes]]
"""Sources and targets of these nodes' links, and the nodes again, since links may add to them."""


def make_plan(
    seeds: np.ndarray, nodes: Nodes, links_of: LinksOf, limits: Limits, listed_by: LinksOf | None = None
) -> Plan:
    """`listed_by` gives the links that cost no hop."""
    planner = _Planner(nodes, limits)
    admitted = planner.admit_seeds(seeds)
    for hop in range(limits.hops + 1):
        if hop and not len(admitted := planner.admit_links(hop, *links_of(admitted))):
            break
        if listed_by:
            admitted = planner.with_listed(hop, admitted, listed_by)
    return planner.plan


class _Planner:
    def __init__(self, nodes: Nodes, limits: Limits) -> None:
        self.plan = Plan.empty()
        self._limits = limits
        self._seed = np.zeros(0, np.int64)
        self._home = np.zeros(0, np.int64)
        """The site of the page at which each chain of free steps began."""
        self._grow(nodes)

    def admit_seeds(self, seeds: np.ndarray) -> np.ndarray:
        admitted = self._admit_level(0, self._unrefused(self._enter(0, seeds, np.full(len(seeds), -1))))
        self.plan.seed_sites = np.unique(self._nodes.site[admitted])
        return admitted

    def admit_links(self, hop: int, sources: np.ndarray, targets: np.ndarray, nodes: Nodes) -> np.ndarray:
        self._grow(nodes)
        new = self.plan.verdict[targets] == UNSEEN
        candidates = self._unrefused(self._enter(hop, targets[new], sources[new]))
        # What a list that was taken names as a further list is taken too.
        is_chosen = nodes.is_chosen[candidates] | (
            nodes.is_list[candidates] & nodes.is_list[self.plan.linked_from[candidates]]
        )
        self.plan.verdict[candidates[~is_chosen]] = NOT_CHOSEN
        return self._admit_level(hop, candidates[is_chosen])

    def with_listed(self, hop: int, admitted: np.ndarray, listed_by: LinksOf) -> np.ndarray:
        """Adds what is reached in free steps. They end at a page of another site, or one hop could cross the web."""
        self._home[admitted] = self._nodes.site[admitted]
        steps = [admitted]
        while len(last := steps[-1]) and len(steps) <= MAX_FREE_STEPS and self.plan.pages < self._limits.max_pages:
            goes_on = self._nodes.is_list[last] | (self._nodes.site[last] == self._home[last])
            steps.append(self.admit_links(hop, *listed_by(last[goes_on])))
        return np.concatenate(steps)

    def _grow(self, nodes: Nodes) -> None:
        def padded(values: np.ndarray, size: int) -> np.ndarray:
            return np.pad(values, (0, size - len(values)))

        self._nodes, size, plan = nodes, len(nodes.server), self.plan
        if size > len(plan.verdict):
            plan.verdict, plan.hop, plan.linked_from, self._seed, self._home = (
                padded(values, size) for values in (plan.verdict, plan.hop, plan.linked_from, self._seed, self._home)
            )
            plan.requests = padded(plan.requests, int(nodes.server.max()) + 1)

    def _admit_level(self, hop: int, candidates: np.ndarray) -> np.ndarray:
        candidates = self._within_host_cap(self._in_fair_order(candidates))
        level = [self._admit(self._within_page_cap(candidates), count_requests=True)]
        for _ in range(self._limits.max_redirects):
            if not len(followed := self._follow_redirects(hop, level[-1])):
                break
            level.append(followed)
        admitted = np.concatenate(level)
        self.plan.pages += int(self._nodes.may_be_page[admitted].sum())
        return admitted

    def _enter(self, hop: int, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Gives each target one of its sources, by a draw that every run repeats."""
        priority = self._nodes.priority
        draw = ((priority[targets] ^ priority[sources]).astype(np.uint32) * np.uint32(0x9E3779B1)).astype(np.int64)
        best = np.full(len(priority), np.iinfo(np.int64).max)
        np.minimum.at(best, targets, draw := np.where(sources < 0, 0, draw))
        chosen = draw == best[targets]
        targets, first = np.unique(targets[chosen], return_index=True)
        sources = sources[chosen][first]
        self.plan.hop[targets], self.plan.linked_from[targets] = hop, sources
        self._seed[targets] = np.where(sources < 0, targets, self._seed[sources])
        self._home[targets] = self._home[sources]
        return targets

    def _unrefused(self, candidates: np.ndarray) -> np.ndarray:
        nodes = self._nodes
        refusal = nodes.refusal[candidates]
        if not len(self.plan.seed_sites):  # The lists apply neither to a seed nor to its redirects within its own site.
            refusal = np.where(nodes.site[candidates] == nodes.site[self._seed[candidates]], 0, refusal)
        elif self._limits.seed_sites_only:
            refusal = np.where(np.isin(nodes.site[candidates], self.plan.seed_sites), refusal, OUTSIDE_SEED_SITES)
        self.plan.verdict[candidates] = refusal
        return candidates[refusal == 0]

    def _in_fair_order(self, candidates: np.ndarray) -> np.ndarray:
        """Every seed and every host gets its first page before any gets its second."""
        candidates = candidates[np.argsort(self._nodes.priority[candidates])]
        pair = self._seed[candidates] * len(self.plan.requests) + self._nodes.server[candidates]
        candidates = candidates[np.argsort(_running_total(pair), kind="stable")]
        turn = np.maximum(_running_total(self._seed[candidates]), _running_total(self._nodes.server[candidates]))
        return candidates[np.argsort(turn, kind="stable")]

    def _within_host_cap(self, candidates: np.ndarray) -> np.ndarray:
        server, cost = self._nodes.server[candidates], self._nodes.costs_request[candidates]
        fits = self.plan.requests[server] + _running_total(server, cost) <= self._limits.max_pages_per_host
        self.plan.verdict[candidates[~fits]] = OVER_HOST_CAP
        return candidates[fits]

    def _within_page_cap(self, candidates: np.ndarray) -> np.ndarray:
        """A candidate costs one page if it ends, redirects followed, at a page that nothing before it reaches."""
        nodes, ends = self._nodes, candidates
        for _ in range(self._limits.max_redirects):
            ends = np.where(nodes.redirect[ends] < 0, ends, nodes.redirect[ends])
        cost = np.zeros(len(candidates), bool)
        cost[np.unique(ends, return_index=True)[1]] = True
        cost &= nodes.may_be_page[ends] & (self.plan.verdict[ends] != ADMITTED)
        fits = self.plan.pages + np.cumsum(cost) <= self._limits.max_pages
        self.plan.verdict[candidates[~fits]] = OVER_PAGE_CAP
        return candidates[fits]

    def _follow_redirects(self, hop: int, admitted: np.ndarray) -> np.ndarray:
        """A target takes its source's hop and its place under the caps; on another host it needs room there."""
        nodes = self._nodes
        sources = admitted[nodes.redirect[admitted] >= 0]
        sources = sources[self.plan.verdict[nodes.redirect[sources]] != ADMITTED]
        if not len(sources):
            return sources
        targets = self._unrefused(self._enter(hop, nodes.redirect[sources], sources))
        targets = targets[np.argsort(nodes.priority[targets])]
        is_same_host = nodes.server[targets] == nodes.server[self.plan.linked_from[targets]]
        cross_host = self._within_host_cap(targets[~is_same_host])
        return np.concatenate(
            [self._admit(targets[is_same_host], count_requests=False), self._admit(cross_host, count_requests=True)]
        )

    def _admit(self, chosen: np.ndarray, count_requests: bool) -> np.ndarray:
        self.plan.verdict[chosen] = ADMITTED
        if count_requests:
            np.add.at(
                self.plan.requests, self._nodes.server[chosen], self._nodes.costs_request[chosen].astype(np.int64)
            )
        return chosen


def _running_total(groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each element, the sum of the weights in its group up to and including its own."""
    order = np.argsort(groups, kind="stable")
    ordered = np.ones(len(groups), np.int64) if weights is None else weights[order].astype(np.int64)
    totals = np.cumsum(ordered)
    starts = np.diff(groups[order], prepend=-1) != 0
    result = np.empty(len(groups), np.int64)
    result[order] = totals - np.maximum.accumulate(np.where(starts, totals - ordered, 0))
    return result
