"""The stage `changes`: compares tonight's copies with the last ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

import numpy as np

from ..crawler.contract import Copy
from ..features.changes import PageChange, Version, compare
from ..features.template import Blocks, Template, among
from ..features.urls import host_of
from ..store.ids import links_id
from ..store.shelves import Shelves
from .run import Run

_LINK_FIELDS = ("targets", "hidden")
_RECORD_FIELDS = [field.name for field in fields(Version) if field.name not in _LINK_FIELDS]
_BATCH_PAGES = 8192
_SEPARATOR = "\x1f"


def find_changes(run: Run) -> None:
    night = run.night
    old = {url: page.copy for url, page in night.before.items() if page.copy}
    new = {url: copy for url in night.hops if url in night.before and (copy := night.tracked[url].copy)}
    differing = sorted(url for url in new if url in old and old[url].record_id != new[url].record_id)
    run.changes = list(_changes(differing, old, new, run.shelves)) if differing else []
    # A page whose last copy was pruned cannot be compared, and needs a version of its own all the same.
    for url in [*(change.url for change in run.changes), *(new.keys() - old.keys())]:
        changed_at = run.started_at if url in old else night.before[url].last_changed
        night.tracked[url] = replace(night.tracked[url], version=night.before[url].version + 1, last_changed=changed_at)
    run.db.carry_over("changes")
    common = {"run_id": run.run_id}
    run.db.append("changes", [common | {"url": url, "change": str(what)} for url, what in sorted(night.events.items())])
    run.db.append("changes", [common | _row(change) for change in run.changes])
    if night.before and not run.request.no_crawl:
        counts = Counter(night.events.values()) + Counter(changed=len(run.changes))
        said = [f"{counts[kind]:,} {kind}" for kind in ("new", "changed", "gone", "out_of_reach") if counts[kind]]
        run.note(", ".join(said) or "none since the last run")


def _row(change: PageChange) -> dict[str, object]:
    return {
        "url": change.url,
        "change": "changed",
        "inserted_text": change.inserted_text,
        "removed_text": change.removed_text,
        "new_hidden_links": _SEPARATOR.join(change.new_hidden_links),
        "new_scripts": _SEPARATOR.join(change.new_scripts + change.new_inline_scripts),
    }


def _changes(urls: list[str], old: dict[str, Copy], new: dict[str, Copy], shelves: Shelves) -> Iterator[PageChange]:
    hosts = set(map(host_of, urls))
    neighbours = [url for url in old if host_of(url) in hosts]
    shared = Template.learn(_blocks(neighbours, old, shelves), list(map(host_of, neighbours))).shared
    for first in range(0, len(urls), _BATCH_PAGES):
        batch = urls[first : first + _BATCH_PAGES]
        sides = [_versions(batch, copies, shelves, shared) for copies in (old, new)]
        for url, (was, was_shared), (now, now_shared) in zip(batch, *sides, strict=True):
            if change := compare(url, was, now, was_shared.item, now_shared.item):
                yield change


def _blocks(urls: Sequence[str], copies: dict[str, Copy], shelves: Shelves) -> Blocks:
    hashes = shelves.records.take([copies[url].record_id for url in urls], ["block_hashes"])["block_hashes"]
    return Blocks.of(hashes.combine_chunks(), list(map(host_of, urls)))


def _versions(
    urls: list[str], copies: dict[str, Copy], shelves: Shelves, shared: np.ndarray
) -> Iterator[tuple[Version, np.ndarray]]:
    records = shelves.records.take([copies[url].record_id for url in urls], _RECORD_FIELDS).to_pylist()
    links = shelves.links.take([links_id(url, copies[url].record_id) for url in urls], _LINK_FIELDS).to_pylist()
    blocks = _blocks(urls, copies, shelves)
    is_shared = np.split(among(blocks.keys, shared), blocks.starts[1:-1])
    return ((Version(**record, **link), marks) for record, link, marks in zip(records, links, is_shared, strict=True))
