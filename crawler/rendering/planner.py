"""Decides which pages are rendered, and learns from samples on which hosts that is worth it.

A host's pages are grouped by their `ScriptHint`. Samples are chosen only when no request is outstanding, so the choice
does not depend on the order of the answers.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from ...features.documents.quality import RENDERABLE, SCRIPT_SHELL
from ...features.documents.scripting import ScriptHint
from ...store.ids import id_of
from ...store.keyed_table import KeyedTable
from ...store.urls import server_of
from ..contract import Fetch, PageSnapshot, RenderReport, RenderWhen, Task
from ..history.tracking import Tracker, UrlResult, copies_in_reach

_CHECK_EVERY = timedelta(days=7)
_FEW_PAGES, _MANY_PAGES = 3, 10
# How many of a night's samples may add nothing: a number, and a share of the hosts with many pages.
_BUDGETS = {True: (12, 0.25), False: (4, 0.02)}  # By whether the pages have a place for scripts to fill.


class _PageGroup(NamedTuple):
    server: str
    hint: int

    @property
    def has_target(self) -> bool:
        return bool(self.hint & ScriptHint.TARGET)


@dataclass(frozen=True)
class RenderCheck:
    """What is remembered of a group."""

    url: str
    """One of its pages that was rendered."""
    hint: int
    adds: bool
    due_at: datetime


class RenderPlanner:
    def __init__(self, mode: str, tracker: Tracker, records: KeyedTable, checks: Iterable[RenderCheck]) -> None:
        """`mode` is the setting `render`."""
        self.reports: dict[str, RenderReport] = {}
        self.no_browser: str | None = None
        """Why a worker could start none. Nothing more is rendered tonight."""
        self.is_on = mode != "never"
        self._mode, self._tracker, self._records = mode, tracker, records
        self._checks = {_PageGroup(server_of(check.url), check.hint): check for check in checks}
        self._hints: dict[int, tuple[int, int]] = {}
        """For each record, its hint and the size of its text."""
        self._samples: dict[str, _PageGroup] = {}
        self._chosen: set[str] = set()
        self._tried: set[str] = set()
        self._again: set[str] = set()
        if mode == "auto":  # A crawl that meets its deadline never gets to `plan`.
            pages = {url: page.copy for url, page in tracker.before.items() if page.copy and tracker.is_live(url)}
            groups = self._groups(pages)
            self._chosen = self._new_samples(groups, pages) | self._pages_that_need_it(groups)

    def prepare(self, task: Task) -> Task:
        """A page that is or was rendered is asked for without validators, since its data may have changed."""
        task.render = self._when(task.url)
        if task.render in (RenderWhen.IF_IT_ADDS, RenderWhen.ALWAYS) or (task.known and task.known.is_rendered):
            task.known = None
        return task

    def urls_to_fetch_again(self) -> list[str]:
        return [] if self.no_browser else sorted(self._again)

    def accept(self, fetch: Fetch) -> bool:
        """False for a second request that failed or met a login or challenge page, since the first is better."""
        url, is_second = fetch.url, fetch.url in self._again
        self._again.discard(url)
        if url in self._chosen:
            self._tried.add(url)
        if report := fetch.render_report:
            self._tried.add(url)
            self.reports[url] = report
            self.no_browser = self.no_browser or report.no_browser
        return not is_second or bool(fetch.copy and (report or fetch.copy.quality in RENDERABLE))

    def plan(self, url_results: Mapping[str, UrlResult]) -> bool:
        """Chooses among tonight's pages, which are then fetched again. False if there is none to choose."""
        if self._mode != "auto" or self.no_browser:
            return False
        self._learn()
        pages = copies_in_reach(url_results)
        groups = self._groups({url: copy for url, copy in pages.items() if url not in self._tracker.findings})
        self._again = self._new_samples(groups, pages) or self._pages_that_need_it(groups)
        self._chosen |= self._again
        return bool(self._again)

    def checks(self, urls: Iterable[str]) -> list[RenderCheck]:
        """What is to be remembered of the hosts of these addresses."""
        self._learn()
        servers = set(map(server_of, urls)) if self._checks else ()
        return [check for group, check in sorted(self._checks.items()) if group.server in servers]

    def _when(self, url: str) -> RenderWhen | None:
        if not self.is_on or self.no_browser:
            return None
        known = self._tracker.copy_of(url)
        # If scripts stop adding to a page, one more rendered copy shows that as a change.
        if self._mode == "always" or (known and known.render_gain):
            return RenderWhen.ALWAYS
        is_shell = known is not None and known.quality == SCRIPT_SHELL
        return RenderWhen.IF_IT_ADDS if is_shell or url in self._chosen else RenderWhen.IF_SHELL

    def _groups(self, pages: Mapping[str, PageSnapshot]) -> dict[_PageGroup, list[str]]:
        """The pages that have scripts and are not rendered, those with the least text first."""
        plain = {
            url: copy.record_id
            for url, copy in pages.items()
            if not copy.is_rendered and copy.quality in RENDERABLE - {SCRIPT_SHELL}
        }
        unread = set(plain.values()) - self._hints.keys()
        for rows in self._records.scan(unread, ["script_hint", "compressed_text_bytes"]):
            self._hints |= {key: (hint, size) for key, hint, size in zip(*rows.to_pydict().values(), strict=True)}
        groups = defaultdict(list)
        for (hint, _), url in sorted((self._hints[key], url) for url, key in plain.items() if self._hints[key][0]):
            groups[_PageGroup(server_of(url), hint)].append(url)
        return groups

    def _pages_that_need_it(self, groups: Mapping[_PageGroup, list[str]]) -> set[str]:
        needed = (urls for group, urls in groups.items() if group in self._checks and self._checks[group].adds)
        return {url for urls in needed for url in urls} - self._tried

    def _new_samples(self, groups: Mapping[_PageGroup, list[str]], pages: Mapping[str, PageSnapshot]) -> set[str]:
        """Each sample that added something allows one more, so only useless ones are limited."""
        now, sizes, sampled = self._tracker.now, Counter[str](), set(self._samples.values())
        for group, urls in groups.items():
            sizes[group.server] += len(urls)
        large_hosts = sum(count >= _MANY_PAGES for count in sizes.values())
        left = {key: fixed + int(share * large_hosts) for key, (fixed, share) in _BUDGETS.items()}
        for url, group in self._samples.items():
            left[group.has_target] += 1 if url in self.reports and self.reports[url].adds else -1

        def is_due(group: _PageGroup) -> bool:
            check = self._checks.get(group)
            is_promising = group.hint != ScriptHint.SCRIPTS or sizes[group.server] >= _FEW_PAGES
            return is_promising and group not in sampled and not (check and (check.adds or check.due_at > now))

        due = sorted(filter(is_due, groups), key=lambda group: (-group.hint, -len(groups[group]), group.server))
        scripts = self._records.take([pages[groups[group][0]].record_id for group in due], ["scripts"])["scripts"]
        candidates, seen = [], Counter[frozenset[str]]()
        for place, (group, addresses) in enumerate(zip(due, scripts.to_pylist(), strict=True)):
            # Hosts that load the same scripts mostly behave alike, so one of each kind comes first.
            seen[kind := frozenset(address.partition("?")[0] for address in addresses or ())] += 1
            due_at = self._checks[group].due_at.timestamp() if group in self._checks else 0
            for number, url in enumerate(self._sample_of(group, groups[group])):
                candidates.append(((number, due_at, seen[kind], place), url, group))
        chosen = {}
        for _, url, group in sorted(candidates):
            if left[group.has_target] > 0 and url not in self._tried:
                left[group.has_target] -= 1
                chosen[url] = group
        self._samples |= chosen
        return set(chosen)

    def _sample_of(self, group: _PageGroup, urls: list[str]) -> list[str]:
        """The page with the least text, and in a large group another, which differs from check to check."""
        last = self._checks[group].due_at.date() if group in self._checks else ""
        drawn = min(urls[1:] or urls, key=lambda url: id_of(f"{last} {url}".encode()))
        return [urls[0], drawn] if len(urls) >= _MANY_PAGES else [drawn if last else urls[0]]

    def _learn(self) -> None:
        """A group needs rendering if one of its pages does. After a failure, it is checked again the next night."""
        now, by_group = self._tracker.now, defaultdict[_PageGroup, dict[str, RenderReport]](dict)
        for url, report in sorted(self.reports.items()):
            if report.hint and not report.no_browser:
                by_group[_PageGroup(server_of(url), report.hint)][url] = report
        for group, reports in by_group.items():
            adds = any(report.adds for report in reports.values())
            check = RenderCheck(next(iter(reports)), group.hint, adds, now + _CHECK_EVERY)
            if not adds and any(report.failure or report.had_outage for report in reports.values()):
                check = replace(self._checks.get(group, check), due_at=now)
            self._checks[group] = check
