"""Seeds, from a table, a list, a sitemap, a bookmark export or a directory page."""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from ada_url import URL

from ..features.urls import from_typed, origin_of, with_scheme, without_secrets
from ..store.errors import UserError
from ..store.tables import Layout, decode, parse_table, read_bytes, unpacked
from .contract import Fetch, Task
from .dispatch import Access

MAX_SEEDS = 2_000_000
MAX_SITEMAPS = 2_000
MAX_SITEMAP_DEPTH = 3
MAX_SITEMAP_BYTES = 64 << 20

_PIECE_OF_A_URL = re.compile(r"[_+]\S*$|\S*(?:[=%/]\d|=|%[0-9A-F]{2}|\.(?:s?html?|php|aspx?)$)")
_NUMBER = re.compile(r"[\d.-]+z?$")
_REMARK = re.compile(r"\s+#(?:\s.*|$)|(?<=/)\s+#.*")


def _mended(cells: list[str], separator: str) -> list[str]:
    """A comma within an address starts no label, a space after a bare host does, and # starts a remark."""
    typed, *rest = cells
    if _REMARK.search(typed):
        typed, rest = _REMARK.sub("", typed), []
    while rest and "/" in typed.rpartition("://")[2]:
        piece = rest[0].rstrip()
        if not (_PIECE_OF_A_URL.match(piece) or (_NUMBER.match(piece) and re.search(r"[?@].*\d$", typed))):
            break
        typed += separator + rest.pop(0)
    if not rest and (spaced := re.fullmatch(r"\s*((?:https?://)?[^\s/,;|]+\.[a-z]{2,}/?) +([^\s,;|].*)", typed)):
        return list(spaced.groups())
    return [typed, *(_REMARK.sub("", cell) for cell in rest)]


def _starts_with_url(cells: list[str]) -> bool:
    typed = cells[0].strip()
    return not re.search(r"[\t|;,]\s|[\t|]|^[^/]*[,;\s]", re.sub(r"^\w+://", "", typed)) and bool(from_typed(typed))


URLS_AND_LABELS = Layout(
    required=("url",),
    aliases={
        "url": ("urls", "seed", "seeds", "seed_url", "link", "links", "address", "page_url", "page", "uri", "href",
                "website", "site", "domain", "host"),
        "label": ("labels", "topic", "category", "class", "tag", "folder"),
    },
    headerless=("url", "label"),
    is_data=_starts_with_url,
    mend=_mended,
    comments=("#", "```"),
)  # fmt: skip

FetchDocuments = Callable[[list[Task], Access], dict[str, Fetch]]


@dataclass(slots=True)
class Seed:
    typed: str = field(repr=False)
    label: str
    place: str
    trusted: bool
    """The user listed it, so it may be on a private network. Bookmarks and remote lists hold all sorts."""
    url: str | None = field(init=False)

    def __post_init__(self) -> None:
        self.url = from_typed(self.typed)

    @property
    def given(self) -> str:
        return without_secrets(self.typed)

    @property
    def secret_url(self) -> str | None:
        """The address with its token, if it has one."""
        if self.url is None or self.given == self.typed:
            return None
        parts = URL(with_scheme(self.typed))
        return origin_of(self.url) + parts.pathname + parts.search

    @property
    def authorization(self) -> str | None:
        if self.url is None or "@" not in self.typed or not (parts := URL(with_scheme(self.typed))).username:
            return None
        return "Basic " + base64.b64encode(unquote(f"{parts.username}:{parts.password}").encode()).decode()


def access_for(seeds: list[Seed]) -> Access:
    return Access(
        frozenset(origin_of(seed.url) for seed in seeds if seed.url and seed.trusted),
        {origin_of(seed.url): secret for seed in seeds if seed.url and (secret := seed.authorization)},
    )


def is_remote(source: str) -> bool:
    """A bare `example.org` is an address, and a `seeds.csv` that does not exist is a missing file."""
    if "://" in source:
        return True
    path = Path(source)
    file_like = re.fullmatch(r"[^/]*\.(?:csv|tsv|txt|xlsx?|ods|html?|xml|gz|json|list)", source, re.I)
    return not path.exists() and not file_like and not Path(path.parts[0]).is_dir() and bool(from_typed(source))


class SeedReader:
    def __init__(self, fetch_documents: FetchDocuments) -> None:
        self._fetch_documents = fetch_documents
        self._sitemaps: set[str] = set()
        self.remarks: list[str] = []
        self.is_one_page = False

    def read(self, source: str) -> list[Seed]:
        name = without_secrets(source)
        if is_remote(source):
            seeds = self._remote(Seed(source, "", "--seeds", trusted=True))
        else:
            seeds = list(self._parse(read_bytes(Path(source)), source, None))
        if not any(seed.url for seed in seeds):
            raise UserError(f"{name} holds no http or https address. Give one on each line, or in a column `url`.")
        if len(seeds) > MAX_SEEDS:
            raise UserError(f"{name} holds more than the limit of {MAX_SEEDS:,} seeds. Split it among projects.")
        return seeds

    def _remote(self, source: Seed) -> list[Seed]:
        fetch = self._fetch([source], access_for([source]))[0]
        seeds = list(self._parse(fetch.document or b"", source.given, fetch.url))
        if not seeds and _kind(fetch.document or b"") == "html":
            self.remarks.append(f"{source.given} is no directory of links under headings, so it is the one seed.")
            self.is_one_page = True
            return [source]
        for seed in seeds:
            seed.trusted = seed.url is not None and origin_of(seed.url) == origin_of(source.url or "")
        return seeds

    def _fetch(self, lists: list[Seed], access: Access) -> list[Fetch]:
        if invalid := next((seed for seed in lists if seed.url is None), None):
            raise UserError(f"{invalid.given} ({invalid.place}) is not an http or https address.")
        tasks = {seed.url: Task(seed.url, None, seed.secret_url, wants_document=True) for seed in lists if seed.url}
        fetches = self._fetch_documents(list(tasks.values()), access)
        # With part of the list missing, its pages would be reported as out of reach.
        for url, fetch in fetches.items():
            if fetch.document is None:
                raise UserError(
                    f"Cannot fetch the seeds at {url}: {fetch.detail or fetch.outcome}. Nothing was changed."
                )
        return [fetches[url] for url in tasks]

    def _parse(self, data: bytes, source: str, url: str | None, depth: int = 0) -> Iterator[Seed]:
        data = unpacked(data, source, MAX_SITEMAP_BYTES) if url else data
        kind = _kind(data)
        if kind == "sitemap":
            yield from self._sitemap(data, source, url, depth)
        elif kind == "html":
            from .directories import links_with_labels

            for href, label in links_with_labels(decode(data), url):
                yield Seed(href, label, source, trusted=False)
        else:
            table = parse_table(data, source, URLS_AND_LABELS)
            if table.titles:
                self.remarks.append(
                    f"{source} starts with lines that hold no address: {', '.join(map(str, table.titles))}"
                )
            for row, typed, label in zip(table.rows, table.column("url"), table.column("label"), strict=True):
                if typed:
                    yield Seed(typed, label, f"{Path(source).name}, line {row.line}", trusted=url is None)

    def _sitemap(self, data: bytes, source: str, url: str | None, depth: int) -> Iterator[Seed]:
        from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

        parser = etree.XMLParser(recover=False, resolve_entities=False, no_network=True)
        try:
            root = etree.fromstring(data.removeprefix(b"\xef\xbb\xbf").lstrip(), parser)
        except etree.XMLSyntaxError as error:
            raise UserError(f"{source} is not a well-formed sitemap: {error.msg}.") from error
        # The protocol allows RSS and Atom too.
        places = [*root.iterfind("./{*}*/{*}loc"), *root.iterfind("./channel/item/link")]
        places += [link for link in root.iterfind("./{*}entry/{*}link") if link.get("rel", "alternate") == "alternate"]
        addresses = [(place.get("href") or place.text or "").strip() for place in places]
        entries = [Seed(address, "", source, trusted=url is None) for address in addresses if address]
        if etree.QName(root).localname != "sitemapindex":
            yield from entries
            return
        entries = [entry for entry in entries if entry.given not in self._sitemaps]
        self._sitemaps.update(entry.given for entry in entries)
        if depth >= MAX_SITEMAP_DEPTH or len(self._sitemaps) > MAX_SITEMAPS:
            raise UserError(
                f"{source} leads past the limit of {MAX_SITEMAPS:,} sitemaps, {MAX_SITEMAP_DEPTH} indexes deep."
            )
        for start in range(0, len(entries), 8):
            batch = entries[start : start + 8]
            for fetch in self._fetch(batch, access_for(batch)):
                document = unpacked(fetch.document or b"", fetch.url, MAX_SITEMAP_BYTES)
                if not document.strip() or _kind(document) == "html":
                    raise UserError(f"{fetch.url}, of {source}, answers with no sitemap. Nothing was changed.")
                for seed in self._parse(document, fetch.url, fetch.url, depth + 1):
                    seed.trusted = url is None and seed.url is not None and origin_of(seed.url) == origin_of(fetch.url)
                    yield seed


def _kind(data: bytes) -> str:
    start = "" if data.startswith(b"PK") else decode(data[:4096]).lstrip()
    if not start.startswith("<") or re.match(r"<https?://", start):
        return "table"
    return "sitemap" if re.search(r"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed)[\s>/]", start) else "html"
