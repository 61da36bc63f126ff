"""The stage `changes`: compares tonight's copies with the last ones."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from ...crawler.contract import PageSnapshot
from ...crawler.history.state import CrawlState
from ...crawler.history.tracking import TrackedPage
from ...features.changes.comparison import PageChange, Repetition, compare
from ...features.changes.exits import Exit
from ...features.changes.versions import Version, read_versions
from ...features.template import Blocks, Template, among
from ...store.page_store import PageStore
from ...store.urls import host_of
from ..context import RunContext
from ..stage import stage
from .crawl import CrawlResult
from .crawl.last_night import is_rebuilt
from .known_spam import known_spam_hosts

_SEPARATOR = "\x1f"
_NOT_IN_RESULTS = ("class_names", "scripts", "inline_scripts", "frames", "handlers", "form_actions", "redirects_to")


@dataclass(frozen=True)
class ChangesResult:
    changes: list[PageChange]
    tracked: dict[str, TrackedPage]
    """Every page that was ever stored, with tonight's version numbers."""


@stage()
def changes(run: RunContext, crawled: CrawlResult) -> ChangesResult:
    state = crawled.state
    old = {url: page.copy for url, page in state.before.items() if page.copy}
    new = {url: copy for url in state.hops if url in state.before and (copy := state.tracked[url].copy)}
    for url, sources in state.tracker.sources.items():
        if url in new and new[url] is not old[url]:
            old[url], new[url] = sources
    found = []
    if differing := sorted(url for url in new if url in old and _differ(old[url], new[url])):
        found = list(_compare(differing, old, new, run.page_store, known_spam_hosts(run.db, crawled.spam_labels)))
    tracked = state.with_new_versions({change.url for change in found})
    found += _changed_redirects(state, old, {change.url for change in found}, run.page_store)
    changed = {change.url for change in found}
    events = {url: str(what) for url, what in sorted(state.events.items()) if url not in changed}
    run.db.carry_over("changes")
    common = {"run_id": run.run_id}
    run.db.append("changes", [common | {"url": url, "change": what} for url, what in events.items()])
    run.db.append("changes", [common | _row(change) for change in found])
    if state.before and not run.request.no_crawl:
        counts = Counter(events.values()) + Counter(changed=len(found))
        kinds = filter(counts.get, ("new", "changed", "gone", "out_of_reach"))
        parts = [f"{counts[kind]:,} {kind.replace('_', ' ')}" for kind in kinds]
        run.note(", ".join(parts) or "none since the last run")
    return ChangesResult(found, tracked)


def _differ(old: PageSnapshot, new: PageSnapshot) -> bool:
    return old.record_id != new.record_id and not (is_rebuilt(old) and old.body_id == new.body_id)


def _changed_redirects(
    state: CrawlState, old: Mapping[str, PageSnapshot], changed: Set[str], page_store: PageStore
) -> list[PageChange]:
    """A page has begun to redirect to another site, or has stopped. Its stored text is the same."""
    exits = {url: [Exit("redirect", end)] for url, end in state.tracker.diverted.items()}
    for url in state.hops.keys() & old.keys() - changed:
        if state.before[url].hijacked_to and not state.tracked[url].hijacked_to:
            exits[url] = []
    versions = read_versions(page_store, [(url, old[url].record_id) for url in sorted(exits)])
    return [PageChange(page.url, page, page, new_exits=exits[page.url]) for page in versions]


def _row(change: PageChange) -> dict[str, object]:
    return {
        "url": change.url,
        "change": "changed",
        "inserted_text": change.inserted_text,
        "removed_text": change.removed_text,
        "new_hidden_links": _SEPARATOR.join(change.new_hidden_links),
        "new_scripts": _SEPARATOR.join(change.new_scripts + change.new_inline_scripts),
        "new_destinations": _SEPARATOR.join(dict.fromkeys(url for _, url in change.new_exits)),
    }


def _compare(
    urls: list[str],
    old: dict[str, PageSnapshot],
    new: dict[str, PageSnapshot],
    page_store: PageStore,
    spam_hosts: Set[str],
) -> Iterator[PageChange]:
    hosts = set(map(host_of, urls))
    neighbours = [url for url in old if host_of(url) in hosts]
    then, now = (
        Template.learn(_blocks(neighbours, copies, page_store), list(map(host_of, neighbours)))
        for copies in (old, old | new)
    )
    sides = (
        _versions(urls, old, page_store, then.shared, np.setdiff1d(then.everywhere, now.everywhere)),
        _versions(urls, new, page_store, then.shared, now.everywhere),
    )
    for (was, was_repeated), (became, is_repeated) in zip(*sides, strict=True):
        if is_rebuilt(old[was.url]):
            was = replace(was, **{name: getattr(became, name) for name in _NOT_IN_RESULTS})
        if change := compare(was, became, was_repeated, is_repeated, spam_hosts):
            yield change


def _blocks(urls: Sequence[str], copies: dict[str, PageSnapshot], page_store: PageStore) -> Blocks:
    hashes = page_store.records.take([copies[url].record_id for url in urls], ["block_hashes"])["block_hashes"]
    return Blocks.of(hashes.combine_chunks(), list(map(host_of, urls)))


def _versions(
    urls: list[str], copies: dict[str, PageSnapshot], page_store: PageStore, shared: np.ndarray, site_wide: np.ndarray
) -> Iterator[tuple[Version, Repetition]]:
    blocks = _blocks(urls, copies, page_store)
    marks = (np.split(among(blocks.keys, keys), blocks.starts[1:-1]) for keys in (shared, site_wide))
    repetitions = (Repetition(first.tolist(), second.tolist()) for first, second in zip(*marks, strict=True))
    return zip(read_versions(page_store, [(url, copies[url].record_id) for url in urls]), repetitions, strict=True)
