"""Has the workers parse many bodies that need no fetching: those of archives, and stored ones."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace

from ...features.documents.formats import formats
from ...store.batching import batched
from ...store.page_store import PageStore, unpack
from ..contract import Fetch, PageSnapshot, ParseShard, Response, ShardResult, Submit

_SHARD_BYTES = 4 << 20
_SHARD_PAGES = 400
_FROM_THE_BODY = ("record_id", "parser_id", "quality", "media_type")


@dataclass
class BulkParser:
    """Sends bodies out to be parsed, a bounded number at a time, and stores what comes back."""

    submit: Submit
    workers: int
    ignored_selectors: tuple[str, ...]
    page_store: PageStore
    progress: Callable[[str], None]
    documents: tuple[str, ...]

    def parse(self, responses: Iterable[Response]) -> Iterator[Fetch]:
        """In the order given."""
        running: deque[Future[ShardResult]] = deque()
        sizes: deque[int] = deque()
        done = 0

        def collect() -> list[Fetch]:
            nonlocal done
            result, _ = running.popleft().result(), sizes.popleft()
            self.page_store.add(result.bodies, result.records, result.links)
            done += len(result.fetches)
            self.progress(f"{done:,} pages parsed")
            return result.fetches

        for batch in batched(responses, _SHARD_PAGES, _SHARD_BYTES, lambda response: len(response.body)):
            running.append(self.submit(ParseShard(batch, self.ignored_selectors, self.documents)))
            sizes.append(sum(len(response.body) for response in batch))
            # A second shard for each worker keeps it busy. Where pages are huge, that would cost too much memory.
            while len(running) > (2 if sum(sizes) <= 2 * _SHARD_BYTES * len(sizes) else 1) * self.workers:
                yield from collect()
        while running:
            yield from collect()
        self.page_store.flush()

    def parse_stored(self, copies: Iterable[tuple[str, PageSnapshot]]) -> dict[str, PageSnapshot]:
        """Parses stored bodies as the pages at these addresses."""
        by_body: dict[int, list[tuple[str, PageSnapshot]]] = {}
        stored = dict(copies)
        for url, copy in stored.items():
            by_body.setdefault(copy.body_id, []).append((url, copy))

        def responses() -> Iterator[Response]:
            for rows in self.page_store.bodies.scan(by_body):
                for row in rows.to_pylist():
                    body = unpack(row["zstd"], row["size"])
                    for url, copy in by_body[row["body_id"]]:
                        yield Response(url, body, copy.fetched_at, copy.content_type)

        # The bodies were wanted when they were stored, and their headers are the same as before.
        fetches = replace(self, documents=tuple(formats())).parse(responses())
        return {
            fetch.url: replace(stored[fetch.url], **{name: getattr(fetch.copy, name) for name in _FROM_THE_BODY})
            for fetch in fetches
            if fetch.copy
        }
