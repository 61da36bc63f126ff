"""The records that go to a worker and come back. Workers share nothing else with their parent."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from functools import cache
from operator import attrgetter
from typing import Any

import pyarrow as pa

from ..store.ids import id_of
from .access import Access, Cookies
from .outcomes import Outcome
from .pace import Pace

PARSER_VERSION = 9
"""Raise it with any change to what features/documents/parse.py makes of a body: stored bodies are then parsed again."""


def parser_id(ignored_selectors: tuple[str, ...]) -> int:
    return id_of(repr((PARSER_VERSION, sorted(ignored_selectors))).encode())


class _PickledAsValues:
    """For the dataclasses of which each page has one. Pickle's own way with slots takes three times as long."""

    __slots__ = ()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), _values_getter(type(self))(self)


@cache
def _values_getter(cls: Any) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*cls.__match_args__)


@dataclass(frozen=True, slots=True)
class PageSnapshot(_PickledAsValues):
    """A stored response."""

    record_id: int
    body_id: int
    parser_id: int
    content_type: str | None
    etag: str | None
    last_modified: str | None
    noindex: bool
    quality: str
    fetched_at: datetime
    media_type: str = "text/html"
    """What the body turned out to be, whatever `content_type` says."""
    noai: bool = False
    """Like `noindex` and the next two, this comes from the headers. What the body says is in its record."""
    tdm_reservation: bool | None = None
    canonical_url: str | None = None
    source_body_id: int | None = None
    """Set if the body is what a browser made of the response. The response's own body is stored too, under this id."""
    render_gain: int | None = None
    """How much the scripts added, as crawler/rendering/gain.py measures it."""
    render_faults: int | None = None
    """How many of the scripts' requests failed, plus one if a script threw an error."""

    @property
    def is_rendered(self) -> bool:
        return self.source_body_id is not None


class RenderWhen(Enum):
    IF_SHELL = auto()
    IF_IT_ADDS = auto()
    """The page is rendered if it has scripts, and the result is kept if it has more text or links."""
    ALWAYS = auto()


@dataclass(frozen=True, slots=True)
class RenderReport:
    hint: int
    """The source's `ScriptHint`."""
    adds: bool = False
    failure: str | None = None
    had_outage: bool = False
    has_sandbox: bool = True
    no_browser: str | None = None


@dataclass(slots=True)
class Fetch(_PickledAsValues):
    """The outcome of one URL."""

    url: str
    outcome: Outcome
    http_status: int | None = None
    detail: str | None = None
    location: str | None = None
    """Where a redirect leads, normalised."""
    copy: PageSnapshot | None = None
    size: int = 0
    secret_location: str | None = field(default=None, repr=False)
    """The redirect's target with any token in it. Never stored."""
    document: bytes | None = field(default=None, repr=False)
    cookies: Cookies = field(default=(), repr=False)
    """Those that this chain of redirects has set so far. Never stored."""
    render_report: RenderReport | None = None


@dataclass(slots=True)
class Task(_PickledAsValues):
    url: str
    known: PageSnapshot | None = None
    """Gives the validators, and the hash of a body that needs no parsing."""
    secret_url: str | None = field(default=None, repr=False)
    wants_document: bool = False
    """A sitemap or seed list: its bytes come back, whatever their type."""
    attempts: int = 0
    cookies: Cookies = field(default=(), repr=False)
    """From the redirects that led here."""
    render: RenderWhen | None = None
    max_document_bytes: int = 64 << 20


@dataclass(slots=True)
class HostState:
    """What is known of a server tonight. Times are relative, since machines' clocks differ."""

    robots: dict[str, "str | Fetch"] = field(default_factory=dict)
    """For each origin, its robots.txt or the failure to get it."""
    robots_attempts: int = 0
    addresses: tuple[str, ...] | None = None
    """None until a worker has looked the name up. Empty behind a proxy."""
    failed_lookups: int = 0
    pace: Pace = field(default_factory=Pace)
    wait_s: float = 0.0
    failures_in_a_row: int = 0
    last_failure: Fetch | None = None
    good_url: str | None = field(default=None, repr=False)
    """An address that gave a page tonight."""
    given_up: Fetch | None = None
    """Set when the host gets no more requests tonight. Its other URLs share this outcome."""

    def copy(self) -> "HostState":
        return replace(self, robots=dict(self.robots), pace=replace(self.pace))

    def add(self, other: "HostState") -> None:
        """Takes over the limits that another copy of this state has learned meanwhile."""
        crawl_delay_s = max(self.pace.crawl_delay_s, other.pace.crawl_delay_s)
        if other.pace.refusals > self.pace.refusals:
            self.pace = other.pace
        self.pace.crawl_delay_s = crawl_delay_s
        self.addresses = other.addresses if self.addresses is None else self.addresses
        self.robots, self.given_up = other.robots | self.robots, self.given_up or other.given_up


@dataclass(slots=True)
class HostBatch:
    """Some URLs of one host, with the host's state, for one worker to fetch."""

    name: str
    host: HostState
    tasks: list[Task]
    access: Access | None = None
    """What the seeds grant on this host."""


@dataclass(frozen=True, slots=True)
class FetchPolicy:
    user_agent: str
    delay_s: float
    max_delay_s: float
    timeout_s: float
    max_body_bytes: int
    max_redirects: int
    documents: tuple[str, ...] = ("html",)
    """The formats to read."""
    access: Access = field(default_factory=Access)
    """What the settings grant."""
    scrapy_settings: bytes = field(default=b"", repr=False)
    """The user's own, pickled together with the classes that they name."""
    crawl_id: str = field(default_factory=secrets.token_hex)
    """A worker keeps what it learns of hosts for one crawl only."""


@dataclass(slots=True)
class CrawlShard:
    batches: list[HostBatch]
    slice_s: float
    """No request starts after this long; what is left comes back."""
    policy: FetchPolicy
    ignored_selectors: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Response(_PickledAsValues):
    url: str
    body: bytes
    fetched_at: datetime
    content_type: str | None = None
    http_status: int = 200
    etag: str | None = None
    last_modified: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """As `page_headers.page_headers` gives them."""
    known: PageSnapshot | None = None
    """The page's last copy. If it has the same body, that needs no parsing."""


@dataclass(slots=True)
class ParseShard:
    """Responses from an archive or from the store."""

    responses: list[Response]
    ignored_selectors: tuple[str, ...]
    documents: tuple[str, ...] = ("html",)
    """The formats to read."""


@dataclass(slots=True)
class ShardResult:
    fetches: list[Fetch]
    bodies: pa.Table
    records: pa.Table
    links: pa.Table
    batches: list[HostBatch] = field(default_factory=list)
    """Each with its host's new state, and the tasks that are left."""


Shard = CrawlShard | ParseShard
Submit = Callable[[Shard], Future[ShardResult]]
