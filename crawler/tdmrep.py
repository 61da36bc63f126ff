"""Fetches the tdmrep.json of origins, each at most once a run."""

from collections.abc import Iterable, Iterator

from ..store.urls import host_of, origin_of
from .contract import Fetch, Task
from .documents import fetch_documents
from .frontier.scope import Scope
from .origin_files import MAX_FILE_BYTES, MAX_FILE_REDIRECTS, TDMREP_PATH
from .outcomes import Outcome
from .statuses import is_temporary
from .workers.dispatcher import Dispatcher


class TdmrepFetcher:
    def __init__(self, dispatcher: Dispatcher, scope: Scope, deadline: float) -> None:
        """No request starts after `deadline`, a monotonic time."""
        self._dispatcher, self._scope, self._deadline = dispatcher, scope, deadline
        self._asked: set[str] = set()
        self.files: dict[str, bytes] = {}
        """By origin, and empty if it has none. An origin that gave no clear answer is left out."""

    def fetch(self, origins: Iterable[str]) -> None:
        new = sorted(set(origins) - self._asked)
        self._asked.update(new)
        tasks = [Task(origin + TDMREP_PATH, wants_document=True, max_document_bytes=MAX_FILE_BYTES) for origin in new]
        for url, fetch in fetch_documents(self._request, tasks, MAX_FILE_REDIRECTS, self._may_follow).items():
            status = fetch.http_status
            is_clear = fetch.outcome == Outcome.MAX_BODY or (status and not is_temporary(status))
            if is_clear and not (fetch.location and self._may_follow(fetch.location)):
                self.files[origin_of(url)] = fetch.document or b""

    def _may_follow(self, url: str) -> bool:
        """Many sites redirect every unknown address to their home page."""
        is_allowed = url not in self._scope.forgotten and not self._scope.host_refusal(host_of(url))
        return is_allowed and url.partition("?")[0].endswith(".json")

    def _request(self, tasks: list[Task]) -> Iterator[Fetch]:
        for fetch in self._dispatcher.fetch_all(tasks, self._deadline):
            if fetch.document and b"tdm-reservation" not in fetch.document:
                fetch.document = b""  # Thousands of error pages would fill the memory.
            yield fetch
