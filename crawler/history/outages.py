"""Compares tonight's answers with the last copies, page by page and host by host, to find notices and hijacks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from ...features.changes.notices import Replacement, has_lost_links, is_short_enough, notice_key, replacement_of
from ...features.changes.versions import main_content_of
from ...features.documents.quality import PLACEHOLDERS
from ...features.edits.word_lists import WordLists
from ...store.ids import id_of
from ...store.page_store import PageStore
from ...store.urls import host_of, origin_of, owner_of, server_of
from ..contract import Fetch, PageSnapshot
from ..outcomes import Outcome
from ..statuses import PERMANENT_REDIRECTS
from .moves import CopyPair, old_and_new
from .rendered import SourceFinder
from .tracking import Finding, Tracker, UrlResult

_MANY_PAGES = 3
_INCONCLUSIVE = (Outcome.DENIED_URL, Outcome.MAX_HOURS, Outcome.FORGOTTEN)


class _TextSummary(NamedTuple):
    key: int
    is_short: bool


class _Replaced(NamedTuple):
    """A page whose content was replaced by another text."""

    old_key: str
    new: _TextSummary
    is_bare: bool
    has_shrunk: bool


def probe_url(url: str) -> str:
    """A made-up address on the same origin, which no site has. It is the same every night."""
    return f"{origin_of(url)}/{id_of(origin_of(url).encode()) % 16**12:012x}"


@dataclass
class OutageFinder:
    """Adds what it finds to the tracker's `findings` and `diverted`."""

    tracker: Tracker
    page_store: PageStore
    word_lists: Callable[[], WordLists]
    sources: SourceFinder
    _texts: dict[int, _TextSummary] = field(default_factory=dict)
    _replaced: dict[str, _Replaced | None] = field(default_factory=dict)

    def examine(self, url_results: Mapping[str, UrlResult], answer_to: Callable[[str], Fetch | None]) -> set[str]:
        """Returns the made-up addresses whose answers would tell more."""
        self.sources.examine(url_results)
        differing, diverted = self._differing_and_diverted(url_results)
        self._find_replaced(differing)
        for url_result in diverted:
            if self.tracker.findings.get(url_result.fetch.url) not in (Finding.DOUBTFUL, Finding.NOTICE):
                self._examine_redirect(url_result.fetch, url_result.destination)
        return self._examine_hosts(differing, url_results, answer_to)

    def is_short(self, fetch: Fetch) -> bool:
        """Whether the answer has so little text that it may be a notice."""
        return fetch.copy is not None and self._text_of(fetch.copy).is_short

    def _differing_and_diverted(self, url_results: Mapping[str, UrlResult]) -> tuple[list[CopyPair], list[UrlResult]]:
        """The good pages that answer with another body, and those that redirect to another site."""
        tracker, differing, diverted = self.tracker, [], []
        for url, url_result in url_results.items():
            end, held = url_result.destination, tracker.copy_of(url)
            if not (url_result.in_reach and held) or held.quality in PLACEHOLDERS:
                continue
            if end.url != url and (owner_of(end.url) != owner_of(url) or end.url == tracker.before[url].hijacked_to):
                diverted.append(url_result)
                if host_of(url) not in unquote(end.url.partition("?")[2]):  # A queue page gets the return address.
                    continue
            held, copy = tracker.sources.get(url, (held, end.copy))
            if copy and copy.body_id != held.body_id and (end.url == url or end.url not in tracker.before):
                differing.append(CopyPair(url, held, end.url, copy))
        return differing, diverted

    def _examine_redirect(self, fetch: Fetch, end: Fetch) -> None:
        """A page redirects to another site. A login, a consent page or a notice there is an outage."""
        is_login = end.outcome == Outcome.DENIED_DOMAIN and fetch.http_status not in PERMANENT_REDIRECTS
        quality = end.copy and end.copy.quality
        if is_login or end.outcome in _INCONCLUSIVE or self.tracker.findings.get(fetch.url) == Finding.HIJACKED:
            return
        if quality in ("login", "challenge"):  # Phishing looks the same, so a person is told.
            self.tracker.findings[fetch.url] = Finding.NOTICE
        elif quality not in PLACEHOLDERS - {"script_shell"}:
            self._mark_hijacked(fetch.url, end.url)

    def _mark_hijacked(self, url: str, destination: str) -> None:
        tracker = self.tracker
        if not tracker.is_live(url):
            return
        earlier = tracker.before[url].hijacked_to
        if not earlier or owner_of(earlier) != owner_of(destination):
            tracker.diverted[url] = destination
        if tracker.aliases.get(url) != destination and not (earlier and tracker.was_held_for_a_week(url)):
            tracker.findings[url] = Finding.HIJACKED

    def _read_texts(self, copies: Iterable[PageSnapshot]) -> None:
        unread = {copy.record_id for copy in copies} - self._texts.keys()
        for rows in self.page_store.records.scan(unread, ["title", "text", "block_kinds"]):
            for record_id, title, text, kinds in zip(*rows.to_pydict().values(), strict=True):
                content = main_content_of(text, kinds)
                key = id_of(notice_key(title, content).encode())
                self._texts[record_id] = _TextSummary(key, is_short_enough(content))

    def _find_replaced(self, differing: list[CopyPair]) -> None:
        self._read_texts(pair.new for pair in differing)
        texts = {pair.old_url: self._texts[pair.new.record_id] for pair in differing}
        repeats = Counter((server_of(url), text.key) for url, text in texts.items())
        pairs = [
            pair
            for pair, (url, text) in zip(differing, texts.items(), strict=True)
            if url not in self._replaced
            if text.is_short or pair.new_url != url or repeats[server_of(url), text.key] >= _MANY_PAGES
        ]
        if not pairs:
            return
        lists = self.word_lists()
        for old, new in old_and_new(self.page_store, pairs):
            url, replacement = old.url, replacement_of(old, new, lists)
            self._replaced[url] = None
            if replacement == Replacement.VANDALISM:
                if url != new.url and new.text:
                    self._mark_hijacked(url, new.url)
                elif url != new.url:
                    self._mark_doubtful(url, new.url)
                elif new.quality in PLACEHOLDERS or has_lost_links(old, new):
                    self.tracker.findings[url] = Finding.VANDALISED
            elif replacement and new.quality not in PLACEHOLDERS:
                is_bare = replacement == Replacement.BARE_TEXT
                has_shrunk = new.title != old.title and len(new.content) <= len(old.content) / 2
                self._replaced[url] = _Replaced(notice_key(old.title, old.content), texts[url], is_bare, has_shrunk)
                if is_bare:
                    self._mark_doubtful(url, new.url)

    def _mark_doubtful(self, url: str, destination: str) -> None:
        if not self.tracker.was_held_for_a_week(url):
            self.tracker.findings |= dict.fromkeys((url, destination), Finding.DOUBTFUL)
        elif url == destination:
            self.tracker.findings[url] = Finding.ACCEPTED

    def _examine_hosts(
        self, differing: list[CopyPair], url_results: Mapping[str, UrlResult], answer_to: Callable[[str], Fetch | None]
    ) -> set[str]:
        """Of the hosts with a page whose content was replaced."""
        by_host: dict[str, dict[str, _Replaced]] = defaultdict(dict)
        for url in (pair.old_url for pair in differing):
            if (page := self._replaced.get(url)) and url_results[url].fetch.http_status not in PERMANENT_REDIRECTS:
                by_host[server_of(url)][url] = page
        answers: dict[str, dict[str, PageSnapshot]] = defaultdict(dict)
        for url, url_result in url_results.items() if by_host else ():
            if (copy := url_result.fetch.copy) and (server := server_of(url)) in by_host:
                answers[server][url] = copy
        return {
            url for server, pages in by_host.items() for url in self._examine_host(pages, answers[server], answer_to)
        }

    def _examine_host(
        self,
        pages: Mapping[str, _Replaced],
        answers: Mapping[str, PageSnapshot],
        answer_to: Callable[[str], Fetch | None],
    ) -> Iterator[str]:
        """A notice is the text that many pages have turned into, or that a made-up address gives too."""
        tracker, old_keys = self.tracker, defaultdict[int, set[str]](set)
        for page in pages.values():
            old_keys[page.new.key].add(page.old_key)
        others_work = any(url not in pages and tracker.is_live(url) for url in answers)
        notices: dict[int, Finding] = {}
        for url, page in pages.items():
            finding = None
            if len(old_keys[page.new.key]) >= _MANY_PAGES:
                is_notice = page.new.is_short or not tracker.was_held_for_a_week(url)
                finding = (Finding.NOTICE if page.new.is_short else Finding.DOUBTFUL) if is_notice else None
            if page.is_bare or page.has_shrunk:
                if (probe := answer_to(probe_url(url))) is None:
                    yield probe_url(url)
                elif probe.copy and self._text_of(probe.copy).key == page.new.key:
                    finding = Finding.NOT_FOUND if others_work else Finding.NOTICE
            if finding:
                tracker.findings[url] = notices[page.new.key] = finding
        unknown = {url: copy for url, copy in answers.items() if notices and url not in tracker.before}
        self._read_texts(unknown.values())
        tracker.findings |= {
            url: notices[key] for url, copy in unknown.items() if (key := self._text_of(copy).key) in notices
        }

    def _text_of(self, copy: PageSnapshot) -> _TextSummary:
        if copy.record_id not in self._texts:
            self._read_texts([copy])
        return self._texts[copy.record_id]
