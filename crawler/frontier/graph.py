"""The graph that a crawl has seen so far, in the form that planning needs."""

from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...store.ids import id_of, links_id
from ...store.keyed_table import KeyedTable
from ...store.urls import host_of, origin_of, server_of, site_of
from ..contract import Fetch, PageSnapshot
from ..history.tracking import Tracker, UrlResult
from ..outcomes import Outcome
from . import plan as planning
from .discovery import Discovery, address_of, is_list, is_robots_txt, under_addresses
from .plan import ADMITTED, UNSEEN, Limits, Nodes, Plan
from .scope import Scope

_VERDICTS = {
    planning.OUTSIDE_SEED_SITES: Outcome.OUT_OF_SCOPE,
    planning.OVER_HOST_CAP: Outcome.MAX_PAGES_PER_HOST,
    planning.OVER_PAGE_CAP: Outcome.MAX_PAGES,
    planning.NOT_CHOSEN: Outcome.PASSED_OVER,
    **dict(enumerate(Outcome, planning.FIRST_REFUSAL)),
}
_REFUSALS = {None: 0} | {outcome: verdict for verdict, outcome in enumerate(Outcome, planning.FIRST_REFUSAL)}
_NEW_PAGE = 2**62  # Added to the priority of an address that was no page last night.
_NUMBER_TYPES = {"server": "i", "site": "i", "priority": "q", "refusal": "b", "redirect": "i"}
_FLAGS = ("may_be_page", "costs_request", "is_list", "is_chosen")


class Frontier:
    def __init__(
        self,
        seeds: Sequence[str],
        scope: Scope,
        limits: Limits,
        tracker: Tracker,
        links: KeyedTable,
        discovery: Discovery | None = None,
    ) -> None:
        self.discovery = discovery
        self.fetches: dict[str, Fetch] = {}
        self.trusts_old_links = False
        """Whether the stored links of a page that has not been tried tonight are followed."""
        self._scope, self.limits, self._tracker, self._stored_links = scope, limits, tracker, links
        self.urls: list[str] = []
        """Of each node."""
        self._numbers: dict[str, int] = {}
        self._columns = {name: array(code) for name, code in (_NUMBER_TYPES | dict.fromkeys(_FLAGS, "b")).items()}
        self._has_outcome = bytearray()
        self._groups: dict[str, int] = {}
        self._origins: dict[str, tuple[int, int, Outcome | None]] = {}
        self._links: dict[tuple[int, int], bytes] = {}
        """The targets of each node and record, as int32. An array for each would take more memory and time."""
        self._arrays: Nodes | None = None
        self._is_chosen: Callable[[str], bool] = lambda url: True
        self.seeds = self.numbers(seeds)
        self.plan = Plan.empty()

    def numbers(self, urls: Sequence[str]) -> np.ndarray:
        return np.array([self._number(url) for url in urls], np.int64)

    def is_allowed(self, urls: Sequence[str]) -> np.ndarray:
        """Whether the scope lets a link lead to each."""
        numbers, nodes = self.numbers(urls), self.nodes()
        is_inside = np.isin(nodes.site[numbers], self.plan.seed_sites) | (not self.limits.seed_sites_only)
        return is_inside & (nodes.refusal[numbers] == 0)

    def follow_only(self, is_chosen: Callable[[str], bool]) -> None:
        """From now on, links are followed only to these addresses and to those given to `choose`."""
        self._is_chosen, self._arrays = is_chosen, None
        self._columns["is_chosen"] = array("b", map(is_chosen, self.urls))

    def choose(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            self._columns["is_chosen"][node], self._arrays = True, None

    def record(self, fetch: Fetch) -> None:
        node, columns = self._number(fetch.url), self._columns
        fetch.url = self.urls[node]  # An equal string, so that only one is kept.
        self.fetches[fetch.url], self._arrays = fetch, None
        self._has_outcome[node] = True
        columns["redirect"][node] = self._number(fetch.location) if fetch.location else -1
        columns["may_be_page"][node] = not fetch.location and self.copy_of(fetch.url) is not None
        is_free = fetch.outcome in (Outcome.ROBOTS_DENIED, Outcome.FORGOTTEN) or is_robots_txt(fetch.url)
        columns["costs_request"][node] = not is_free

    def set_redirect(self, url: str, page: str) -> None:
        """Treats an address as a redirect to a page, whatever it answered tonight."""
        self._columns["redirect"][self._number(url)] = self._number(page)
        self._arrays = None

    def reset(self, url: str) -> None:
        """Drops the address's outcome, so that it is requested again."""
        node, columns = self._numbers[url], self._columns
        del self.fetches[url]
        self._has_outcome[node] = False
        columns["redirect"][node], columns["may_be_page"][node] = -1, True
        self._arrays = None

    def replan(self) -> None:
        listed_by = self._listed_by if self.discovery else None
        self.plan = planning.make_plan(self.seeds, self.nodes(), self._links_of, self.limits, listed_by)

    def untried(self) -> list[tuple[int, str]]:
        """Plans anew, and gives the hop and address of each admitted URL that has no outcome yet."""
        self.replan()
        waiting = np.flatnonzero((self.plan.verdict == ADMITTED) & ~np.array(self._has_outcome, bool))
        waiting = waiting[np.argsort(self.nodes().priority[waiting])]
        return list(zip(self.plan.hop[waiting].tolist(), map(self.urls.__getitem__, waiting.tolist()), strict=True))

    def linked(self, urls: Collection[str]) -> set[str]:
        """Those that are seeds, or that a link of the last plan names."""
        nodes = np.array([self._numbers[url] for url in urls], np.int64)
        is_linked = np.zeros(len(self.urls), bool)
        is_linked[self.seeds] = is_linked[np.frombuffer(b"".join(self._links.values()), np.int32)] = True
        return {self.urls[node] for node in nodes[is_linked[nodes]].tolist()}

    def chain(self, fetch: Fetch) -> list[Fetch]:
        """The fetch and the known redirects that follow from it, short of repeating one."""
        chain = [fetch]
        while len(chain) <= self.limits.max_redirects and (target := self.fetches.get(chain[-1].location or "")):
            if any(target is earlier for earlier in chain):
                break
            chain.append(target)
        return chain

    def url_results(self) -> dict[str, UrlResult]:
        """The URLs of the last plan, but for `skipped`. An admitted one with no outcome met the deadline."""
        plan, found = self.plan, {}
        seen = np.flatnonzero((plan.verdict != UNSEEN) & ~self._is_skipped())
        for node, verdict, hop, source in zip(
            seen.tolist(),
            *(column[seen].tolist() for column in (plan.verdict, plan.hop, plan.linked_from)),
            strict=True,
        ):
            url = self.urls[node]
            admitted = verdict == ADMITTED
            fetch = self._outcome(url) if admitted else Fetch(url, _VERDICTS[verdict])
            found[url] = UrlResult(fetch, fetch, hop, self.urls[source] if source >= 0 else None, admitted)
        resolve_redirects(found, self.limits.max_redirects)
        return under_addresses(found) if self.discovery else found

    def skipped(self) -> pa.Table:
        """The links that the last plan refuses and that nothing else is known of. They may far outnumber the pages."""
        plan, nodes = self.plan, np.flatnonzero(self._is_skipped())
        outcomes = pa.array([_VERDICTS.get(verdict) for verdict in range(max(_VERDICTS) + 1)], pa.string())
        sources = (address_of(self.urls[source]) for source in plan.linked_from[nodes])
        return pa.table(
            {
                "url": pa.array(map(self.urls.__getitem__, nodes), pa.large_string()),
                "hop": plan.hop[nodes],
                "outcome": outcomes.take(plan.verdict[nodes]),
                "linked_from": pa.array(sources, pa.large_string()),
            }
        )

    def _is_skipped(self) -> np.ndarray:
        """Seeds, lists, the targets of redirects and the last night's pages always have a `UrlResult`."""
        plan, nodes, size = self.plan, self.nodes(), len(self.plan.verdict)
        is_skipped = (plan.verdict > ADMITTED) & (plan.linked_from >= 0) & ~nodes.is_list[:size]
        is_skipped &= nodes.priority[:size] >= _NEW_PAGE
        # A kept redirect may lead elsewhere than its answer does.
        targets = [self._numbers[fetch.location] for fetch in self.fetches.values() if fetch.location]
        targets = np.append(nodes.redirect, np.array(targets, np.int32))
        is_skipped[targets[(targets >= 0) & (targets < size)]] = False
        return is_skipped

    def _outcome(self, url: str) -> Fetch:
        return self.fetches.get(url) or Fetch(url, Outcome.MAX_HOURS)

    def copy_of(self, url: str) -> PageSnapshot | None:
        """The copy whose links are followed tonight. None if there is none, or if that is not known yet."""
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
        records = [(node, record) for node in nodes.tolist() for record in self._records_of(self.urls[node])]
        unread = {links_id(self.urls[key[0]], key[1]): key for key in records if key not in self._links}
        for rows in self._stored_links.scan(unread, ["targets"]):
            lists = rows["targets"].combine_chunks()
            encoded = lists.flatten().dictionary_encode()
            numbers = np.array([self._number(url) for url in encoded.dictionary.to_pylist()], np.int32)
            joined = numbers[encoded.indices.to_numpy()].tobytes()
            ends = pairwise([0, *(np.cumsum(pc.list_value_length(lists).to_numpy()) * numbers.itemsize).tolist()])
            for key, (start, end) in zip(rows["links_id"].to_pylist(), ends, strict=True):
                self._links[unread[key]] = joined[start:end]
        targets = [self._links[key] for key in records]
        counts = np.array([*map(len, targets)], np.int64) // np.int32().itemsize
        sources = np.repeat(np.array([node for node, _ in records], np.int32), counts)
        return sources, np.frombuffer(b"".join(targets), np.int32), self.nodes()

    def listed(self, nodes: np.ndarray) -> list[list[str]]:
        """For each node, what it leads to at no cost in hops."""
        urls = [self.urls[node] for node in nodes.tolist()]
        if not self.discovery:
            return [[] for _ in urls]
        of_pages = self.discovery.of_pages({url: copy for url in urls if (copy := self.copy_of(url))})
        entries = partial(self.discovery.entries, self.fetches, self.trusts_old_links, self.is_allowed)
        return [entries(url) if is_list(url) else of_pages.get(url, []) for url in urls]

    def _listed_by(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray, Nodes]:
        lists = self.listed(nodes)
        targets = self.numbers([url for urls in lists for url in urls])
        return np.repeat(nodes, np.array([*map(len, lists)], np.int64)), targets, self.nodes()

    def _records_of(self, url: str) -> list[int]:
        """The page's records whose links are followed."""
        if (copy := self.copy_of(url)) is None:
            return []
        earlier = self._tracker.record_before_vandalism(url)
        return (
            [copy.record_id, earlier] if earlier and links_id(url, earlier) in self._stored_links else [copy.record_id]
        )

    def nodes(self) -> Nodes:
        if self._arrays is None:
            arrays = {name: np.array(column) for name, column in self._columns.items()}
            self._arrays = Nodes(**arrays | {name: arrays[name].astype(bool) for name in _FLAGS})
        return self._arrays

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
        address = address_of(url)
        refusal = refusal or self._scope.url_refusal(address)
        values = {
            "server": server,
            "site": site,
            "priority": id_of(url.encode()) % _NEW_PAGE + (not self._tracker.is_live(url)) * _NEW_PAGE,
            "refusal": 0 if address != url and refusal == Outcome.NOT_HTML else _REFUSALS[refusal],
            "redirect": -1,
            "may_be_page": address == url,
            "costs_request": not is_robots_txt(url),
            "is_list": address != url,
            "is_chosen": self._is_chosen(url),
        }
        for name, value in values.items():
            self._columns[name].append(value)
        self.urls.append(url)
        self._has_outcome.append(False)
        self._arrays = None
        node = self._numbers[url] = len(self._numbers)
        if address in self._scope.forgotten:  # As an outcome, since refusals do not apply to seeds.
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
