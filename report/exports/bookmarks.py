"""The kept pages as a bookmark file that browsers import, with a folder for each topic."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import chain
from pathlib import Path

from duckdb import DuckDBPyConnection

from ...store.project import ProjectFolder
from ...store.sql_text import literal
from ...store.wording import counted
from ..querying import run_query
from .files import exporting, write_text

_HEAD = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
"""
# Without topics, clusters make the folders. Pages of one title are told apart by their hosts.
_ENTRIES = """
    CREATE TEMP TABLE entries AS SELECT
        coalesce(if(has_topics, topic, replace(cluster_name, '/', ' ')), '') AS folder,
        url,
        coalesce(nullif(trim(results.title), ''), url)
            || if(count(*) OVER (PARTITION BY topic, results.title) > 1, ' (' || results.host || ')', '') AS name,
        epoch(first_seen)::BIGINT AS added
    FROM results JOIN pages USING (url) SEMI JOIN chosen USING (url)
    CROSS JOIN (SELECT count(topic) > 0 AS has_topics FROM results)
    WHERE keep
    ORDER BY folder
"""
_FOLDERS = "SELECT folder, count(*) FROM entries GROUP BY folder ORDER BY folder COLLATE nocase, folder"
_LINKS = "SELECT url, name, added FROM entries WHERE folder = {folder} ORDER BY name COLLATE nocase, url"
_MAX_DEPTH = 16


@dataclass
class _Folder:
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    path: str | None = None
    """Its name in `entries`, if it has links of its own."""


def write(project: ProjectFolder, connection: DuckDBPyConnection, path: Path) -> str:
    """A page with no topic is in no folder, so that the file read as seeds gives it no label."""
    connection.execute(_ENTRIES)
    top, sizes = _Folder(), dict(connection.execute(_FOLDERS).fetchall())
    for name in sizes:
        folder = top
        for part in name.split("/", _MAX_DEPTH) if name else ():
            folder = folder.folders.setdefault(part, _Folder())
        folder.path = name
    with exporting(project, path) as scratch:
        write_text(scratch, chain([_HEAD], _lines(connection, top, "")))
    return f"{counted(sum(sizes.values()), 'bookmark')} in {counted(len(sizes.keys() - {''}), 'folder')}"


def _lines(connection: DuckDBPyConnection, folder: _Folder, indent: str) -> Iterator[str]:
    yield f"{indent}<DL><p>\n"
    for name, inner in folder.folders.items():
        yield f"{indent}    <DT><H3>{_text(name)}</H3>\n"
        yield from _lines(connection, inner, indent + "    ")
    if folder.path is not None:
        for url, name, added in run_query(connection, _LINKS.format(folder=literal(folder.path))).rows():
            yield f'{indent}    <DT><A HREF="{escape(url)}" ADD_DATE="{added}">{_text(name)}</A>\n'
    yield f"{indent}</DL><p>\n"


def _text(text: str) -> str:
    """Browsers read the format line by line."""
    return escape(" ".join(text.split()))
