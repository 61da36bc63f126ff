"""The graph that a crawl has seen so far, in the form that planning needs."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, replace

import numpy as np
import pyarrow.compute as pc

from ...store.ids import id_of, links_id
from ...store.page_store import KeyedTable
from ...store.urls import host_of, origin_of, server_of, site_of
from ..contract import Fetch, PageSnapshot
from ..history.tracking import Tracker, UrlResult
from ..outcomes import Outcome
from . import plan as planning
from .plan import ADMITTED, UNSEEN, Limits, Nodes, Plan
from .scope import Scope

_VERDICTS = {
    planning.OUTSIDE_SEED_SITES: Outcome.OUT_OF_SCOPE,
    planning.OVER_HOST_CAP: Outcome.MAX_PAGES_PER_HOST,
    planning.OVER_PAGE_CAP: Outcome.MAX_PAGES,
    **dict(enumerate(Outcome, planning.FIRST_REFUSAL)),
}
_REFUSALS = {None: 0} | {outcome: verdict for verdict, outcome in enumerate(Outcome, planning.FIRST_REFUSAL)}
_NO_LINKS = np.zeros(0, np.int64)


class Frontier:
    def __init__(self, seeds: Sequence[str], scope: Scope, limits: Limits, tracker: Tracker, links: KeyedTable) -> None:
        self.fetches: dict[str, Fetch] = {}
        self.trusts_old_links = False
        """Whether the stored links of a page that has not been tried tonight are followed."""
        self._scope, self._limits, self._tracker, self._stored_links = scope, limits, tracker, links
        self._urls: list[str] = []
        self._numbers: dict[str, int] = {}
        self._columns = {field.name: array("q") for field in fields(Nodes)}
        self._groups: dict[str, int] = {}
        self._origins: dict[str, tuple[int, int, Outcome | None]] = {}
        self._links: dict[tuple[int, int], np.ndarray] = {}
        """The targets of each node and record."""
        self._seeds = np.array([self._number(url) for url in seeds], np.int64)
        self._plan: Plan

    def record(self, fetch: Fetch) -> None:
        node, columns = self._number(fetch.url), self._columns
        self.fetches[fetch.url] = fetch
        columns["redirect"][node] = self._number(fetch.location) if fetch.location else -1
        columns["may_be_page"][node] = not fetch.location and self._copy(fetch.url) is not None
        columns["costs_request"][node] = fetch.outcome not in (Outcome.ROBOTS_DENIED, Outcome.FORGOTTEN)

    def set_redirect(self, url: str, page: str) -> None:
        """Treats an address as a redirect to a page, whatever it answered tonight."""
        self._columns["redirect"][self._number(url)] = self._number(page)

    def reset(self, url: str) -> None:
        node, columns = self._numbers[url], self._columns
        del self.fetches[url]
        columns["redirect"][node], columns["may_be_page"][node] = -1, True

    def untried(self) -> list[tuple[int, str]]:
        """Plans anew, and gives the hop and address of each admitted URL that has no outcome yet."""
        self._plan = planning.make_plan(self._seeds, self._nodes(), self._links_of, self._limits)
        admitted = np.flatnonzero(self._plan.verdict == ADMITTED)
        admitted = admitted[np.argsort(np.array(self._columns["priority"])[admitted])]
        pairs = zip(self._plan.hop[admitted].tolist(), map(self._urls.__getitem__, admitted.tolist()), strict=True)
        return [pair for pair in pairs if pair[1] not in self.fetches]

    def linked(self, urls: Collection[str]) -> set[str]:
        """Those that are seeds, or that a link of the last plan names."""
        nodes = np.array([self._numbers[url] for url in urls], np.int64)
        is_linked = np.zeros(len(self._urls), bool)
        for targets in (self._seeds, *self._links.values()):
            is_linked[targets] = True
        return {self._urls[node] for node in nodes[is_linked[nodes]].tolist()}

    def chain(self, fetch: Fetch) -> list[Fetch]:
        """The fetch and the known redirects that follow from it, short of repeating one."""
        chain = [fetch]
        while len(chain) <= self._limits.max_redirects and (target := self.fetches.get(chain[-1].location or "")):
            if any(target is earlier for earlier in chain):
                break
            chain.append(target)
        return chain

    def url_results(self) -> dict[str, UrlResult]:
        """Every URL of the last plan. An admitted one with no outcome was cut off by the deadline."""
        plan, found = self._plan, {}
        seen = np.flatnonzero(plan.verdict != UNSEEN)
        for node, verdict, hop, source in zip(
            seen.tolist(),
            *(column[seen].tolist() for column in (plan.verdict, plan.hop, plan.linked_from)),
            strict=True,
        ):
            url = self._urls[node]
            admitted = verdict == ADMITTED
            fetch = self._outcome(url) if admitted else Fetch(url, _VERDICTS[verdict])
            found[url] = UrlResult(fetch, fetch, hop, self._urls[source] if source >= 0 else None, admitted)
        resolve_redirects(found, self._limits.max_redirects)
        return found

    def _outcome(self, url: str) -> Fetch:
        return self.fetches.get(url) or Fetch(url, Outcome.MAX_HOURS)

    def _copy(self, url: str) -> PageSnapshot | None:
        if url not in self.fetches and not self.trusts_old_links:
            return None
        fetch = destination = self._outcome(url)
        if fetch.location:
            destination = self.chain(fetch)[-1]
            if destination.location and destination.location not in self.fetches:
                refusal = self._columns["refusal"][self._numbers[destination.location]]
                if not refusal and not self.trusts_old_links:
                    return None  # Too early to tell a move from an outage.
                destination = Fetch(destination.location, _VERDICTS.get(refusal, Outcome.MAX_HOURS))
        return self._tracker.current_copy(fetch, destination)

    def _links_of(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Nodes]:
        records = [(node, record) for node in nodes.tolist() for record in self._records_of(self._urls[node])]
        unread = {links_id(self._urls[key[0]], key[1]): key for key in records if key not in self._links}
        for rows in self._stored_links.scan(unread, ["targets"]):
            lists = rows["targets"].combine_chunks()
            encoded = lists.flatten().dictionary_encode()
            numbers = np.array([self._number(url) for url in encoded.dictionary.to_pylist()], np.int64)
            ends = np.cumsum(pc.list_value_length(lists).to_numpy())
            parts = np.split(numbers[encoded.indices.to_numpy()], ends[:-1])
            for key, targets in zip(rows["links_id"].to_pylist(), parts, strict=True):
                self._links[unread[key]] = targets
        targets = [self._links[key] for key in records]
        sources = np.repeat(np.array([node for node, _ in records], np.int64), np.array([*map(len, targets)], np.int64))
        return sources, np.concatenate([_NO_LINKS, *targets]), self._nodes()

    def _records_of(self, url: str) -> list[int]:
        """The page's records whose links are followed."""
        if (copy := self._copy(url)) is None:
            return []
        earlier = self._tracker.record_before_vandalism(url)
        return (
            [copy.record_id, earlier] if earlier and links_id(url, earlier) in self._stored_links else [copy.record_id]
        )

    def _nodes(self) -> Nodes:
        arrays = {name: np.array(column) for name, column in self._columns.items()}
        return Nodes(**arrays | {name: arrays[name].astype(bool) for name in ("may_be_page", "costs_request")})

    def _number(self, url: str) -> int:
        if (node := self._numbers.get(url)) is not None:
            return node
        origin = origin_of(url)
        if origin not in self._origins:
            host = host_of(url)
            server, site = (
                self._groups.setdefault(name, len(self._groups)) for name in (server_of(url), site_of(host))
            )
            self._origins[origin] = (server, site, self._scope.host_refusal(host))
        server, site, refusal = self._origins[origin]
        values = {
            "server": server,
            "site": site,
            "priority": id_of(url.encode()) % 2**62 + (not self._tracker.is_live(url)) * 2**62,
            "refusal": _REFUSALS[refusal or self._scope.url_refusal(url)],
            "redirect": -1,
            "may_be_page": True,
            "costs_request": True,
        }
        for name, value in values.items():
            self._columns[name].append(value)
        self._urls.append(url)
        node = self._numbers[url] = len(self._numbers)
        if url in self._scope.forgotten:  # As an outcome, since refusals do not apply to seeds.
            self.record(Fetch(url, Outcome.FORGOTTEN))
        return node


def resolve_redirects(url_results: Mapping[str, UrlResult], max_redirects: int) -> None:
    """Gives each redirect its destination, or the outcome that says why it has none."""
    endless = {}
    for url, url_result in url_results.items():
        if not url_result.fetch.location:
            continue
        passed, end = {url}, url_result.fetch
        while (target := end.location or "") in url_results and target not in passed and len(passed) <= max_redirects:
            passed.add(target)
            end = url_results[target].fetch
        url_result.destination = end
        if end.location:
            endless[url] = Outcome.REDIRECT_LOOP if end.location in passed else Outcome.MAX_REDIRECTS
    for url, outcome in endless.items():
        url_result = url_results[url]
        url_result.fetch = url_result.destination = replace(url_result.fetch, outcome=outcome, location=None)
