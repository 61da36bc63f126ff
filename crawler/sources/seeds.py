"""Seeds, from a table, a list, a sitemap, a bookmark export or a directory page."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import islice
from pathlib import Path

from ...store.errors import UserError
from ...store.urls import from_typed, over_https, without_secrets
from ...store.user_files.tables import SPREADSHEET_SIGNATURES, parse_table
from ...store.user_files.text import decode, markup, read_bytes
from ...store.user_files.topic_labels import URLS_AND_LABELS
from ...store.user_files.unpacking import unpacked
from ...store.wording import counted, listed
from ..access import Access
from ..contract import Fetch, Task
from . import bookmarks
from .seed import Seed, access_for
from .sitemap_index import IndexReader, first_list
from .sitemaps import MAX_SITEMAP_BYTES, NO_SITEMAP, is_sitemap, parse_sitemap

MAX_SEEDS = 2_000_000
ONE_PAGE = "--seeds"
"""The place of a seed that was given as a list, and is an ordinary page."""
_NAMED_LIKE_A_LIST = re.compile(
    r"(?:\.(?:xml|rss|atom|rdf)(?:\.gz)?|/(?:feed|rss|atom)/?|/sitemap[^/]*\.txt)(?:\?|$)|[?&]\w+=(?:rss|atom)", re.I
)

FetchDocuments = Callable[[list[Task], Access], dict[str, Fetch]]


def is_remote(source: str) -> bool:
    """A bare `example.org` is an address, and a `seeds.csv` that does not exist is a missing file."""
    if "://" in source:
        return True
    path = Path(source)
    file_like = re.fullmatch(
        r"[^/]*\.(?:csv|tsv|txt|xlsx?|ods|html?|xml|rdf|rss|gz|json|jsonl|jsonlz4|list)", source, re.I
    )
    return not path.exists() and not file_like and not Path(path.parts[0]).is_dir() and bool(from_typed(source))


class NeedsRequestsError(Exception):
    """A seed list leads to the web in a run that makes no request."""


class SeedReader:
    def __init__(self, fetch_documents: FetchDocuments | None, likely_lists: Container[str] = ()) -> None:
        """With None, no request is made, and a row that is a feed or a sitemap gives the seeds that it gave before."""
        self._fetch_documents, self._likely_lists = fetch_documents, likely_lists
        self.remarks: list[str] = []
        self.list_rows: set[str] = set()
        """The addresses in tables that are a sitemap or a feed."""
        self.untried_rows: set[str] = set()
        """Those that were not requested as one."""

    def read(self, source: str, earlier: Callable[[], Iterable[Seed]] = tuple) -> list[Seed]:
        """`earlier` gives the last night's seeds. They are used where a sitemap of an index cannot be read."""
        name, index = without_secrets(source), IndexReader(self._fetch, earlier)
        if is_remote(source):
            found = self._remote(Seed(source, "", ONE_PAGE, trusted=True), index)
        else:
            found = self._parse(data := read_bytes(Path(source)), source, None, index)
            if is_table(data):
                found = self._with_entries_of_lists(list(found), name, earlier)
        seeds = list(islice(found, MAX_SEEDS + 1))
        if not any(seed.url for seed in seeds):
            if failures := index.listed_failures():
                raise UserError(f"Cannot read the sitemaps of {name}: {failures}. Nothing was changed.")
            raise UserError(f"{name} holds no http or https address. Give one on each line, or in a column `url`.")
        if len(seeds) > MAX_SEEDS:
            raise UserError(f"{name} holds more than the limit of {MAX_SEEDS:,} seeds. Split it among projects.")
        self._add_remarks(index)
        return seeds

    def _add_remarks(self, index: IndexReader) -> None:
        self.remarks += index.remarks
        if failures := index.listed_failures():
            self.remarks.append(
                f"sitemaps that could not be read: {failures}; seeds kept from their last reading: {index.kept:,}"
            )

    def _with_entries_of_lists(self, rows: list[Seed], table: str, earlier: Callable[[], Iterable[Seed]]) -> list[Seed]:
        """Replaces each row that is a sitemap or a feed by its entries, which take the row's label."""
        index = IndexReader(self._fetch if self._fetch_documents else lambda _: {}, earlier)
        lists = {
            url: row
            for row in rows
            if (url := row.url)
            and (url in self._likely_lists or _NAMED_LIKE_A_LIST.search(url) or index.earlier_seeds(url))
        }
        entries = list(islice(index.seeds(list(lists.values()), table), MAX_SEEDS + 1))
        for entry in entries:
            entry.label = lists[first_list(entry)].label if first_list(entry) in lists else entry.label
        read = lists.keys() & map(first_list, entries)
        self.untried_rows |= {row.url for row in rows if row.url and row.url not in lists}
        self.list_rows |= read
        if self._fetch_documents:
            ordinary = {url for url in lists.keys() - read if index.failures.get(url) == NO_SITEMAP}
            index.failures = {url: cause for url, cause in index.failures.items() if url not in ordinary}
            self._add_remarks(index)
            if read:
                self.remarks.append(f"{Path(table).name}: {counted(len(entries), 'seed')} from {listed(sorted(read))}")
        labelled = {row.url for row in rows if row.label}
        return [row for row in rows if row.url not in read] + [entry for entry in entries if entry.url not in labelled]

    def _remote(self, source: Seed, index: IndexReader) -> Iterator[Seed]:
        if source.url is None:
            raise UserError(f"{source.given} ({source.place}) is not an http or https address.")
        fetch = self._fetch([source])[source.url]
        if fetch.document is None:
            cause = fetch.detail or fetch.outcome
            raise UserError(f"Cannot fetch the seeds at {source.url}: {cause}. Nothing was changed.")
        document, is_empty = unpacked(fetch.document, source.given, MAX_SITEMAP_BYTES), True
        for seed in self._parse(document, source.given, fetch.url, index):
            seed.trusted, is_empty = seed.shares_origin(source.url), False
            yield seed
        if is_empty and _kind(document) == "html":
            self.remarks.append(f"{source.given} is no directory of links under headings, so it is the one seed.")
            yield source

    def _fetch(self, lists: list[Seed]) -> dict[str, Fetch]:
        if self._fetch_documents is None:
            raise NeedsRequestsError
        access, seeds = access_for(lists), {seed.url: seed for seed in lists if seed.url}
        secure = {
            url: Task(over_https(url), None, over_https(seed.secret_url or url), wants_document=True)
            for url, seed in seeds.items()
            if seed.is_bare
        }
        answers = self._fetch_documents(list(secure.values()), access) if secure else {}
        found = {url: answers[task.url] for url, task in secure.items() if answers[task.url].document is not None}
        rest = [
            Task(url, None, seed.secret_url, wants_document=True) for url, seed in seeds.items() if url not in found
        ]
        return found | self._fetch_documents(rest, access)

    def _parse(self, data: bytes, source: str, url: str | None, index: IndexReader) -> Iterable[Seed]:
        """`url` is where the list was fetched; None for a file."""
        if data.startswith(bookmarks.MOZILLA_LZ4):
            data = bookmarks.from_mozilla_lz4(data, source)
        kind = _kind(data)
        if kind == "sitemap":
            sitemap = parse_sitemap(markup(data), source)
            self.remarks += sitemap.remarks
            entries = [Seed(address, "", source, trusted=url is None) for address in sitemap.addresses]
            return index.seeds(entries, source) if sitemap.is_index else entries
        if kind == "table":
            return self._table(data, source, trusted=url is None)
        if kind == "json":
            found = bookmarks.from_json(decode(data, source), source)
        elif bookmarks.is_html_export(html := markup(data)):
            found, own_folders = bookmarks.from_html(html)
            if own_folders:
                self.remarks.append(
                    f"{Path(source).name}: the browser's folders give no label: {listed(own_folders, 6)}"
                )
        else:
            from .directories import links_with_labels

            found = [bookmarks.Bookmark(*link) for link in links_with_labels(html, url)]
        labelled = zip(found, self._labels(found, source), strict=True)
        return [Seed(bookmark.address, label, source, trusted=False) for bookmark, label in labelled]

    def _table(self, data: bytes, source: str, trusted: bool) -> Iterator[Seed]:
        table, name = parse_table(data, source, URLS_AND_LABELS), Path(source).name
        found = bookmarks.from_table(table)
        uses_tags = any(bookmark.tags and not bookmark.folder for bookmark in found)
        self.remarks += table.summary("url", "label", *["tags"] * uses_tags)
        for row, bookmark, label in zip(table.rows, found, self._labels(found, source), strict=True):
            if len(table.columns) == 1 and re.search(r"/[,;]\w|[,;] ", bookmark.address):
                raise UserError(
                    f"{source}, {row.place}: something follows the address, and the header has only one column. "
                    "If it is a label, add `label` to the header."
                )
            if bookmark.address:
                yield Seed(bookmark.address, label, f"{name}, {row.place}", trusted)

    def _labels(self, found: list[bookmarks.Bookmark], source: str) -> list[str]:
        if several := sum(len(bookmark.tags) > 1 and not bookmark.folder for bookmark in found):
            self.remarks.append(
                f"{Path(source).name}: bookmarks with several tags, of which the most used is the label: {several:,}"
            )
        return bookmarks.labels_of(found)


def is_table(data: bytes) -> bool:
    """Whether a file of seeds is a table or a plain list."""
    return not data.startswith(bookmarks.MOZILLA_LZ4) and _kind(data) == "table"


def _kind(data: bytes) -> str:
    start = "" if data.startswith(SPREADSHEET_SIGNATURES) else markup(data[:16384]).lstrip()
    if re.match(r'\{\s*["}]|\[\s*[\[\]{"]', start):
        return "json"
    if not start.startswith("<") or re.match(r"<https?://", start):
        return "table"
    return "sitemap" if is_sitemap(start) else "html"
