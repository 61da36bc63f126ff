"""`forget`: erases hosts and pages from everything that a project has stored."""

import json
import shutil
from collections.abc import Sequence

import pyarrow as pa

from ..crawler.history.tracking import resolve_alias
from ..store.edits import open_store, store_path
from ..store.errors import UserError
from ..store.files import read_json, replacing, write_private
from ..store.generations import read_last_night, start_empty
from ..store.label_origins import LabelOrigins
from ..store.project import ProjectFolder
from ..store.queries import SQL
from ..store.urls import host_of, owner_of, site_of
from ..store.user_files.forgotten import Forgotten, entry_for, read_forgotten
from .context import RunContext
from .journal import erase_messages
from .results import Erasure

_HEADING = "# What `crawl-classify forget` erased. No run fetches or stores these. Delete a line to allow it again.\n"


def add_to_forgotten(project: ProjectFolder, typed: Sequence[str]) -> Erasure:
    """Writes forgotten.txt, which the next run acts on."""
    entries = list(dict.fromkeys(map(entry_for, typed)))
    if not (project.state.is_dir() or project.settings.exists() or project.seeds.exists()):
        raise UserError(f"{project.folder} is no project. Go to the project's folder, or give --project.")
    with project.locked():
        project.restore_link()
        stored, aliases = _stored_addresses(project)
        entries += [page for entry in entries if (page := aliases.get(entry)) and page not in entries]
        known = read_forgotten(project.forgotten).entries
        text = project.forgotten.read_bytes().rstrip() + b"\n" if project.forgotten.exists() else _HEADING.encode()
        with replacing(project.forgotten) as scratch:
            scratch.write_bytes(text + "".join(f"{entry}\n" for entry in entries if entry not in known).encode())
        shutil.rmtree(project.staged, ignore_errors=True)
        forgotten = Forgotten(entries)
        if not project.results.exists():  # No run follows. Any pages come from a first crawl that was cut short.
            shutil.rmtree(project.page_store, ignore_errors=True)
            erase_messages(project)
            _erase_wikis(project, forgotten)
    sites = {site_of(host_of(entry if "://" in entry else f"http://{entry.lstrip('*.')}/")) for entry in entries}
    kept = {host for url in stored if url not in forgotten and site_of(host := host_of(url)) in sites}
    return Erasure(entries, sum(url in forgotten for url in stored), sorted(kept), project.forgotten, run=None)


def erase_from_previous(run: RunContext, forgotten: Forgotten) -> bool:
    """Whether anything was erased. Every run does this, for a line written by hand or a restored backup."""
    if not forgotten.entries:
        return False
    # A page that has moved has history under its old address too.
    aliases = run.db.mapping(SQL["last_aliases"])

    def is_erased(url: str) -> bool:
        return url in forgotten or resolve_alias(aliases, url) in forgotten

    LabelOrigins(run.project).erase(is_erased)
    urls = list(filter(is_erased, run.db.column(SQL["stored_addresses"])))
    if not (urls or run.request.erase):
        return False
    hosts = [host for host in run.db.column(SQL["stored_hosts"]) if f"http://{host}/" in forgotten]
    start_empty(run.db, keep=("model_metrics", "remembered"))  # Deleted rows stay in a file, and words in models.
    erased, erased_hosts = {"url": pa.array(urls, pa.string())}, {"host": pa.array(hosts, pa.string())}
    run.db.edit_previous(SQL["erase"], erased=erased, erased_hosts=erased_hosts)
    erase_messages(run.project)
    if unsent := read_json(run.project.unsent, {}):
        kept = {key: [line for line in lines if not any(url in line for url in urls)] for key, lines in unsent.items()}
        write_private(run.project.unsent, json.dumps(kept))
    _erase_wikis(run.project, forgotten)
    return True


def _erase_wikis(project: ProjectFolder, forgotten: Forgotten) -> None:
    """Their stored edits, their training examples, and a model that was trained on those examples."""
    if not store_path(project).exists():
        return
    from .edits.detectors import model_file
    from .edits.examples import erase_examples

    def is_forgotten(wiki: str) -> bool:
        return f"http://{wiki}/" in forgotten

    with open_store(project) as store:
        store.erase(is_forgotten)
    if erase_examples(project, is_forgotten):
        model_file(project).unlink(missing_ok=True)


def _stored_addresses(project: ProjectFolder) -> tuple[list[str], dict[str, str]]:
    """Every page that was ever stored, and where addresses redirect within their own site."""
    pages = [url for (url,) in read_last_night(project, SQL["tracked_urls"])]
    redirects = read_last_night(project, SQL["redirects"])
    return pages, {url: end for url, end in redirects if owner_of(url) == owner_of(end)}
