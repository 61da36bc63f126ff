"""Follows a sitemap index to its seeds. A sitemap that cannot be read gives the seeds that it gave last time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from ...store.errors import UserError
from ...store.urls import normalise
from ...store.wording import listed
from ..contract import Fetch
from .seed import Seed
from .sitemaps import Sitemap, read_sitemap

MAX_SITEMAPS = 50_000
MAX_SITEMAP_DEPTH = 3
# Sitemaps that are fetched together are in memory together.
_BATCH_BYTES = 256 << 20
_MIN_BATCH, _MAX_BATCH = 8, 128
_WITHIN = " in "


class IndexReader:
    def __init__(self, fetch: Callable[[list[Seed]], dict[str, Fetch]], earlier: Callable[[], Iterable[Seed]]) -> None:
        self._fetch, self._earlier = fetch, earlier
        self._sitemaps: set[str] = set()
        self._earlier_by_sitemap: dict[str, list[Seed]] | None = None
        self.remarks: list[str] = []
        self.failures: dict[str, str] = {}
        """Why each sitemap could not be read."""
        self.kept = 0
        """How many earlier seeds were used in their place."""

    def listed_failures(self) -> str:
        return listed(f"{url} ({cause})" for url, cause in self.failures.items())

    def seeds(self, entries: list[Seed], index: str, nested_in: tuple[str, ...] = ()) -> Iterator[Seed]:
        """The seeds of an index's sitemaps. `nested_in` names the indexes that led here, but for the first."""
        entries = list({entry.given: entry for entry in entries if entry.given not in self._sitemaps}.values())
        self._sitemaps.update(entry.given for entry in entries)
        if len(nested_in) >= MAX_SITEMAP_DEPTH or len(self._sitemaps) > MAX_SITEMAPS:
            raise UserError(
                f"{index} leads past the limit of {MAX_SITEMAPS:,} sitemaps, {MAX_SITEMAP_DEPTH} indexes deep."
            )
        waiting, width, largest = iter(entries), _MIN_BATCH, 1
        while batch := list(islice(waiting, width)):
            fetches = self._fetch(batch)
            for entry in batch:
                fetch = fetches.get(entry.url or "")
                for seed in self._child(entry, fetch, nested_in):
                    seed.trusted = entry.trusted and seed.shares_origin(entry.url)
                    yield seed
            largest = max([largest, *(len(fetch.document or b"") for fetch in fetches.values())])
            width = max(_MIN_BATCH, min(2 * width, _MAX_BATCH, _BATCH_BYTES // largest))

    def _child(self, entry: Seed, fetch: Fetch | None, nested_in: tuple[str, ...]) -> Iterable[Seed]:
        name = entry.url or entry.given
        try:
            sitemap = self._child_sitemap(fetch, name)
        except UserError as error:
            self.failures[name] = str(error).removeprefix(name).strip(" .").removeprefix("is ")
            self.kept += len(seeds := self.earlier_seeds(name))
            return seeds
        place = _WITHIN.join((name, *nested_in))
        entries = [Seed(address, "", place, trusted=False) for address in sitemap.addresses]
        return self.seeds(entries, name, (name, *nested_in)) if sitemap.is_index else entries

    def _child_sitemap(self, fetch: Fetch | None, name: str) -> Sitemap:
        if fetch is None or fetch.document is None:
            raise UserError(str(fetch.detail or fetch.outcome) if fetch else "no http or https address")
        sitemap = read_sitemap(fetch.document, name)
        self.remarks += sitemap.remarks
        # A feed may give an address from its own root.
        addresses = [(given.startswith("/") and normalise(given, fetch.url)) or given for given in sitemap.addresses]
        return sitemap._replace(addresses=addresses)

    def earlier_seeds(self, sitemap: str) -> list[Seed]:
        """The last night's seeds that came from this sitemap, or through this index."""
        if self._earlier_by_sitemap is None:
            self._earlier_by_sitemap = {}
            for seed in self._earlier():
                for address in seed.place.split(_WITHIN):
                    self._earlier_by_sitemap.setdefault(address, []).append(seed)
        return self._earlier_by_sitemap.get(sitemap, [])


def first_list(seed: Seed) -> str:
    """Of the entries that were given to `IndexReader.seeds`, the one that led to this seed."""
    return seed.place.rpartition(_WITHIN)[2]
