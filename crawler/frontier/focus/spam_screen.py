"""Which hosts a focused crawl takes for spam: those that are known, and those that the rules flag as pages arrive."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from ....features.hosts.screening import rule_scores
from ....features.page_entry import PageEntry
from ....models.spam.rules import THRESHOLD
from ....store.page_store import PageStore
from ....store.urls import host_of
from ...contract import PageSnapshot
from .guidance import Guidance

_SAMPLE_PAGES = 12


@dataclass
class _HostSample:
    pages: deque[PageEntry] = field(default_factory=lambda: deque(maxlen=_SAMPLE_PAGES))
    seen: int = 0
    due_at: int = 1
    """The host is scored again when so many of its pages have been seen."""


class SpamScreen:
    def __init__(self, guidance: Guidance, page_store: PageStore) -> None:
        self._guidance, self._page_store = guidance, page_store
        self.pages = guidance.spam_pages
        self._samples: defaultdict[str, _HostSample] = defaultdict(_HostSample)
        self.flagged: dict[str, str] = {}
        """Tonight's hosts, each with the reason."""

    def is_spam_host(self, host: str) -> bool:
        return host in self.flagged or host.removeprefix("www.") in self._guidance.spam_hosts

    def is_spam(self, url: str) -> bool:
        return url in self.pages or self.is_spam_host(host_of(url))

    def add(self, copies: Mapping[str, PageSnapshot]) -> None:
        """Scores a host at its first pages. Then a doubtful one in every round, and the others ever less often."""
        for url, copy in copies.items():
            host = host_of(url)
            if not self.is_spam(url) and host.removeprefix("www.") not in self._guidance.honest_hosts:
                sample = self._samples[host]
                sample.pages.append(PageEntry(url, copy.record_id, None, copy.quality, copy.noindex, copy.fetched_at))
                sample.seen += 1
        if not (due := [sample for sample in self._samples.values() if sample.seen >= sample.due_at]):
            return
        pages = {page.url: page for sample in due for page in sample.pages}
        for host, (score, reason) in rule_scores([pages[url] for url in sorted(pages)], self._page_store).items():
            sample = self._samples[host]
            sample.due_at = sample.seen + 1 if score >= THRESHOLD / 2 else 4 * max(sample.seen, _SAMPLE_PAGES)
            if score >= THRESHOLD:
                self.flagged[host] = reason
