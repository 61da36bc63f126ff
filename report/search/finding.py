"""Runs a search, and gives each page its verdicts and a snippet."""

from collections import defaultdict
from pathlib import Path

from duckdb import DuckDBPyConnection

from ...store.errors import UserError
from ..named_queries import Queries, Row
from ..querying import NO_INDEX
from .hits import SearchHit
from .snippets import pattern_of, snippet_of

_SQL = Path(__file__).with_name("search.sql")
_BATCH_PAGES = 200


def find_pages(
    connection: DuckDBPyConnection,
    words: str,
    *,
    like: str | None = None,
    only_chosen: bool = False,
    limit: int = 10,
) -> list[SearchHit]:
    """The best pages for `words`, or those most similar to the page `like`. With both, only matches count.

    `only_chosen` keeps the pages that a `Selection` has chosen on this connection.
    """
    queries = Queries(connection, _SQL)
    if not queries.row("has_index"):
        raise UserError(NO_INDEX)
    words = words.encode(errors="replace").decode()  # A terminal may send bytes that are not UTF-8.
    if like is None:
        ranking, parameters = queries.sql["by_words"], {"words": words}
    elif words.strip():
        ranking, parameters = queries.sql["by_words_and_example"], {"words": words, "like": _page(connection, like)}
    else:
        ranking, parameters = queries.sql["by_example"], {"like": _page(connection, like)}
    chosen = "SEMI JOIN chosen USING (url)" if only_chosen else ""
    query = f"FROM ({ranking}) {chosen} ORDER BY score DESC, url LIMIT {limit:d}"
    rows = connection.execute(query, parameters).fetchall()
    batches = (rows[start : start + _BATCH_PAGES] for start in range(0, len(rows), _BATCH_PAGES))
    return [hit for batch in batches for hit in _described(queries, batch, words)]


def _page(connection: DuckDBPyConnection, typed: str) -> str:
    """The address is read as `explain` reads it, and that also says why a page is missing."""
    if Queries(connection, _SQL).row("example", url=typed.encode(errors="replace").decode()):
        return typed
    from ..explain import facts_about

    facts = facts_about(connection, typed if "/" in typed else f"{typed}/")
    if facts["kind"] != "page":
        raise UserError(f"{facts['url']} is no page of the results: {facts['why']}.")
    return facts["url"]


def _described(queries: Queries, rows: list[tuple[str, str | None, float]], words: str) -> list[SearchHit]:
    urls = [url for url, _, _ in rows]
    details = {row.pop("url"): row for row in queries.rows("details", urls=urls)}
    places = queries.rows("text_rows", urls=urls)
    texts = {row["url"]: row["text"] for place in places for row in queries.rows("text", **place)}
    spellings: dict[str, list[Row]] = defaultdict(list)
    for row in (
        queries.rows("spellings", words=words, urls=list(texts), texts=list(texts.values())) if words.strip() else []
    ):
        spellings[row["url"]].append(row)
    hits = []
    for url, title, score in rows:
        found = spellings[url]
        pattern = pattern_of(
            *([row["spelling"] for row in found if row["is_pair"] == pairs] for pairs in (False, True))
        )
        snippet, highlights = snippet_of(texts[url] or "", {row["spelling"]: row["asked"] for row in found}, pattern)
        hits.append(SearchHit(url, title, score, snippet, highlights=highlights, **details[url]))
    return hits
