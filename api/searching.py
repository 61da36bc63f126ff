"""`Project.search`"""

from collections.abc import Iterable
from typing import TypedDict

from ..report.search.hits import SearchHit
from ..store.errors import UserError
from ..store.project import ProjectFolder
from ..store.sql_text import literal
from .arguments import as_tuple, check_range


class SearchOptions(TypedDict, total=False):
    like: str | None
    topic: str | Iterable[str] | None
    cluster: int | Iterable[int] | None
    host: str | Iterable[str] | None
    language: str | Iterable[str] | None
    kept: bool
    where: str
    limit: int


def search(
    folder: ProjectFolder,
    words: str | Iterable[str] | None,
    *,
    like: str | None = None,
    topic: str | Iterable[str] | None = None,
    cluster: int | Iterable[int] | None = None,
    host: str | Iterable[str] | None = None,
    language: str | Iterable[str] | None = None,
    kept: bool = False,
    where: str = "",
    limit: int = 10,
) -> list[SearchHit] | list[list[SearchHit]]:
    from ..report.exports.selection import Selection
    from ..report.querying import query_errors
    from ..report.search.finding import find_pages
    from ..store.reading import open_results

    check_range("limit", limit, 1, 10**9)
    conditions = [
        " OR ".join(f"ends_with('.' || host, {literal('.' + _host_name(name))})" for name in as_tuple(host)),
        " OR ".join(f"language = {literal(code.strip().lower())}" for code in as_tuple(language)),
        "keep" if kept else "",
        where.strip(),
    ]
    condition = " AND ".join(f"(\n{condition}\n)" for condition in conditions if condition)
    selection = Selection(as_tuple(topic), as_tuple(cluster), condition)
    is_batch = isinstance(words, Iterable) and not isinstance(words, str)
    with open_results(folder) as connection, query_errors():
        if only_chosen := selection != Selection():
            selection.choose(connection)
        queries = ["" if query is None else str(query) for query in (as_tuple(words) if is_batch else [words])]
        found = [find_pages(connection, query, like=like, only_chosen=only_chosen, limit=limit) for query in queries]
    return found if is_batch else found[0]


def _host_name(typed: str) -> str:
    from ..store.urls import from_typed, host_of

    if not (url := from_typed(typed.strip().removeprefix("*."))):
        raise UserError(f"{typed!r} is no host name. Give one such as example.org.")
    return host_of(url)
