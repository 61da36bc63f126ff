"""Fetches the tdmrep.json of origins, each at most once a run."""

from collections.abc import Iterable

from ..store.urls import host_of
from .contract import Fetch, Task
from .frontier.scope import Scope
from .opt_outs import MAX_FILE_BYTES, TDMREP_PATH
from .outcomes import Outcome
from .workers.dispatcher import Dispatcher

_MAX_REDIRECTS = 5
_TEMPORARY = (408, 429)


class TdmrepFetcher:
    def __init__(self, dispatcher: Dispatcher, scope: Scope, deadline: float) -> None:
        """No request starts after `deadline`, a monotonic time."""
        self._dispatcher, self._scope, self._deadline = dispatcher, scope, deadline
        self._fetches: dict[str, Fetch] = {}
        self.files: dict[str, bytes] = {}
        """By origin, and empty if it has none. An origin that gave no clear answer is left out."""

    def fetch(self, origins: Iterable[str]) -> None:
        urls = {origin: origin + TDMREP_PATH for origin in origins}
        for _ in range(_MAX_REDIRECTS + 1):
            self._request(sorted(set(urls.values()) - self._fetches.keys()))
            answers = {origin: self._fetches[url] for origin, url in urls.items() if url in self._fetches}
            urls = {}
            for origin, fetch in answers.items():
                status = fetch.http_status or 0
                if fetch.location and self._may_follow(fetch.location):
                    urls[origin] = fetch.location
                elif fetch.outcome == Outcome.MAX_BODY or (0 < status < 500 and status not in _TEMPORARY):
                    self.files[origin] = fetch.document or b""

    def _may_follow(self, url: str) -> bool:
        """Many sites redirect every unknown address to their home page."""
        is_allowed = url not in self._scope.forgotten and not self._scope.host_refusal(host_of(url))
        return is_allowed and url.partition("?")[0].endswith(".json")

    def _request(self, urls: list[str]) -> None:
        tasks = (Task(url, wants_document=True, max_document_bytes=MAX_FILE_BYTES) for url in urls)
        for fetch in self._dispatcher.fetch_all(tasks, self._deadline):
            if fetch.document and b"tdm-reservation" not in fetch.document:
                fetch.document = b""  # Thousands of error pages would fill the memory.
            self._fetches[fetch.url] = fetch
