"""The rows of `fetches`."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from ....crawler.contract import Fetch
from ....crawler.history.tracking import Tracker, UrlResult
from ....crawler.outcomes import Outcome
from ....store.columns import table_of
from ....store.queries import SQL
from ...context import RunContext

_TEXT = pa.large_string()
_SCHEMA = pa.schema(
    {"url": _TEXT, "hop": pa.int32(), "outcome": _TEXT, "http_status": pa.int32()}
    | {"final_url": _TEXT, "detail": _TEXT, "linked_from": _TEXT, "alias": pa.bool_()}
)


def record_fetches(
    run: RunContext,
    tracker: Tracker,
    url_results: Mapping[str, UrlResult],
    given: Mapping[str, str | None],
    skipped: pa.Table | None = None,
) -> None:
    """`skipped` is the frontier's. Also moves the history of the pages that have a new address."""
    if tracker.renamed:
        renamed = {"old_url": list(tracker.renamed), "new_url": list(tracker.renamed.values())}
        run.db.edit_previous(SQL["rename_pages"], renamed=renamed)
    answered = table_of(_rows(url_results, given, tracker.findings), _SCHEMA)
    skipped = _SCHEMA.empty_table().select(["url"]) if skipped is None else skipped
    run.db.clear("fetches")
    run.db.execute(SQL["write_fetches"], answered=answered, skipped=skipped)


def _rows(
    url_results: Mapping[str, UrlResult], given: Mapping[str, str | None], findings: Mapping[str, str]
) -> Iterator[tuple[object, ...]]:
    """`given` maps seeds and archive records, as they were spelt, to their normalised addresses."""

    def row(url: str, url_result: UrlResult, alias: bool) -> tuple[object, ...]:
        fetch, end = url_result.fetch, url_result.destination
        final_url = None if fetch.outcome == Outcome.INVALID_URL else end.url
        detail = findings.get(fetch.url) or fetch.detail or (end.outcome if fetch.location and not end.copy else None)
        return url, url_result.hop, fetch.outcome, fetch.http_status, final_url, detail, url_result.linked_from, alias

    yield from (row(url, url_result, False) for url, url_result in url_results.items())
    for spelling, url in given.items():
        if url is None:
            invalid = Fetch(spelling, Outcome.INVALID_URL, detail="no http or https address")
            yield row(spelling, UrlResult(invalid, invalid), False)
        elif spelling not in url_results and url in url_results:
            yield row(spelling, url_results[url], True)
