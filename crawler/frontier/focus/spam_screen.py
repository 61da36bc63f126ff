"""Which hosts a focused crawl takes for spam: those that are known, and those that the rules flag as pages arrive."""

from collections.abc import Mapping

from ....features.page_entry import PageEntry
from ....store.page_store import PageStore
from ....store.urls import host_of
from ...contract import PageSnapshot
from .guidance import Guidance

SAMPLE_PAGES = 12


class SpamScreen:
    def __init__(self, guidance: Guidance, page_store: PageStore) -> None:
        self._guidance, self._page_store = guidance, page_store
        self.pages = guidance.spam_pages
        self._samples: dict[str, dict[str, PageEntry]] = {}
        self.flagged: dict[str, str] = {}
        """Tonight's hosts, each with the reason."""

    def is_spam_host(self, host: str) -> bool:
        return host in self.flagged or host.removeprefix("www.") in self._guidance.spam_hosts

    def is_spam(self, url: str) -> bool:
        return url in self.pages or self.is_spam_host(host_of(url))

    def add(self, copies: Mapping[str, PageSnapshot]) -> None:
        """Judges each host again whose first pages are among these."""
        grown = set()
        for url, copy in copies.items():
            host = host_of(url)
            if self.is_spam(url) or host.removeprefix("www.") in self._guidance.honest_hosts:
                continue
            if len(sample := self._samples.setdefault(host, {})) < SAMPLE_PAGES:
                sample[url] = PageEntry(url, copy.record_id, None, copy.quality, copy.noindex, copy.fetched_at)
                grown.add(host)
        if grown:
            from ....features.hosts.screening import spam_hosts_among

            pages = sorted(page for host in grown for page in self._samples[host].values())
            self.flagged |= spam_hosts_among(pages, self._page_store)
