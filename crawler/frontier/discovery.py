"""More ways to pages: the sitemaps that robots.txt names, a page's feeds, and its next page.

A robots.txt, a sitemap and a feed are lists. A list is a node of the plan, so scope, caps and redirects apply to it.
Its key is its address with a mark, since the same address may also be linked as a page.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from protego import Protego

from ...store.errors import UserError
from ...store.keyed_table import KeyedTable
from ...store.urls import normalise, origin_of
from ...store.wording import counted
from ..contract import Fetch, PageSnapshot, ShardResult
from ..history.tracking import UrlResult
from ..origin_files import ROBOTS_PATH
from ..outcomes import WITHDRAWN, Outcome
from ..sources.sitemap_index import MAX_SITEMAP_DEPTH
from ..sources.sitemaps import read_sitemap

MIN_ENTRIES = 10_000
_SITEMAPS_AT_ONCE = 8
_MARK = "#list"  # No normalised address has a fragment.
_ROBOTS = ROBOTS_PATH + _MARK


def is_list(key: str) -> bool:
    return key.endswith(_MARK)


def is_robots_txt(key: str) -> bool:
    return key.endswith(_ROBOTS) and key.count("/") == 3


def address_of(key: str) -> str:
    return key.removesuffix(_MARK)


class Discovery:
    def __init__(
        self, kinds: Collection[str], records: KeyedTable, host_cap: int, earlier: Iterable[tuple[str, str, bool]]
    ) -> None:
        """`earlier` is the last night's: a list, an address that it led to, and whether that is a list."""
        self._kinds, self._records, self._max_entries = kinds, records, max(host_cap, MIN_ENTRIES)
        self._of_pages: dict[tuple[str, int], list[str]] = {}
        self._origins: set[str] = set()
        self._earlier: dict[str, list[str]] = {}
        for source, target, leads_on in earlier:
            self._earlier.setdefault(source + _MARK, []).append(target + _MARK * leads_on)

    def of_pages(self, copies: Mapping[str, PageSnapshot]) -> dict[str, list[str]]:
        """The keys that each page leads to."""
        unread = [(url, copy.record_id) for url, copy in copies.items() if (url, copy.record_id) not in self._of_pages]
        rows = self._records.take([record for _, record in unread], ["feed_hrefs", "next_href"]) if unread else None
        for (url, record), row in zip(unread, rows.to_pylist() if rows else (), strict=True):
            found = {
                "sitemaps": [origin_of(url) + _ROBOTS],
                "feeds": _keys(row["feed_hrefs"] or (), url, _MARK),
                "pagination": _keys([row["next_href"]], url, ""),
            }
            self._of_pages[url, record] = [key for kind, keys in found.items() if kind in self._kinds for key in keys]
        return {url: self._of_pages[url, copy.record_id] for url, copy in copies.items()}

    def entries(
        self, answers: Mapping[str, Fetch], trusts_old: bool, is_allowed: Callable[[list[str]], np.ndarray], key: str
    ) -> list[str]:
        """The keys that a list leads to. An index gives a few sitemaps at a time, until they hold enough addresses."""
        passed = {key}

        def read(key: str) -> list[str]:
            if (fetch := answers.get(key)) and fetch.document is not None:
                return fetch.document.decode().split()
            has_failed = not (fetch.location or fetch.outcome in WITHDRAWN) if fetch else trusts_old
            return self._earlier.get(key, []) if has_failed else []

        def walk(keys: list[str], depth: int) -> tuple[list[str], int | None]:
            """Those that are needed, and how many pages they lead to: None while an answer is missing."""
            pages = [key for key in keys if not is_list(key)]
            lists, total = [key for key in keys if is_list(key)] * (depth > 0), len(pages)
            for end in range(_SITEMAPS_AT_ONCE, len(lists) + _SITEMAPS_AT_ONCE, _SITEMAPS_AT_ONCE):
                sizes = [size(child, depth - 1) for child in lists[end - _SITEMAPS_AT_ONCE : end]]
                total += sum(filter(None, sizes))
                if None in sizes or total >= self._max_entries:
                    return pages + lists[:end], None if None in sizes else total
            return pages + lists, total

        def size(key: str, depth: int) -> int | None:
            if key in passed:
                return 0
            passed.add(key)
            if (fetch := answers.get(key)) and fetch.location:
                return size(fetch.location, depth)
            if fetch or trusts_old:
                return walk(read(key), depth)[1]
            return None if is_allowed([key])[0] else 0

        return walk(read(key), MAX_SITEMAP_DEPTH)[0]

    def answers_in(self, result: ShardResult, asked_as_lists: Container[str]) -> Iterator[Fetch]:
        """Under their keys. The `document` of each holds the keys that it lists, one a line."""
        for batch in result.batches if "sitemaps" in self._kinds else ():
            for origin in batch.host.robots.keys() - self._origins:
                self._origins.add(origin)
                key, robots = origin + _ROBOTS, batch.host.robots[origin]
                if isinstance(robots, Fetch):
                    yield replace(robots, url=key)
                else:
                    yield self._answer(Fetch(key, Outcome.OK), _keys(Protego.parse(robots).sitemaps, key, _MARK))
        for fetch in result.fetches:
            # A request that wanted a page gives no document, but its failure or redirect holds for the list too.
            was_for_a_page = (
                fetch.document is None and 200 <= (fetch.http_status or 0) < 300 and fetch.outcome != Outcome.MAX_BODY
            )
            if fetch.url in asked_as_lists and not was_for_a_page and not fetch.copy:
                yield self._read(
                    replace(fetch, url=fetch.url + _MARK, location=fetch.location and fetch.location + _MARK)
                )

    def _read(self, fetch: Fetch) -> Fetch:
        if fetch.document is None:
            return fetch
        try:
            sitemap = read_sitemap(fetch.document, "it", self._max_entries)
        except UserError as error:
            return replace(fetch, outcome=Outcome.BAD_RESPONSE, detail=str(error), document=None)
        return self._answer(fetch, _keys(sitemap.addresses, fetch.url, _MARK * sitemap.is_index))

    @staticmethod
    def _answer(fetch: Fetch, keys: list[str]) -> Fetch:
        detail = f"it lists {counted(len(keys), 'address')}"
        return replace(fetch, outcome=Outcome.LINK_LIST, detail=detail, document="\n".join(keys).encode())


def _keys(hrefs: Iterable[str | None], base: str, mark: str) -> list[str]:
    return [url + mark for url in dict.fromkeys(normalise(href, base) for href in hrefs if href) if url]


def under_addresses(url_results: Mapping[str, UrlResult]) -> dict[str, UrlResult]:
    """Takes the mark off each list. A robots.txt that led nowhere is left out, and a page wins over a list."""

    def unmarked(fetch: Fetch) -> Fetch:
        if not is_list(fetch.url):
            return fetch
        location = fetch.location and address_of(fetch.location)
        return replace(fetch, url=address_of(fetch.url), location=location, document=None)

    sources = {url_result.linked_from for url_result in url_results.values()}
    found: dict[str, UrlResult] = {}
    for key, url_result in sorted(url_results.items(), key=lambda item: is_list(item[0])):
        linked = found.get(address := address_of(key))
        is_page_or_seed = linked and (linked.destination.copy or linked.linked_from is None)
        if is_page_or_seed or (is_robots_txt(key) and key not in sources):
            continue
        url_result.fetch, url_result.destination = unmarked(url_result.fetch), unmarked(url_result.destination)
        url_result.linked_from = url_result.linked_from and address_of(url_result.linked_from)
        found[address] = url_result
    return found
