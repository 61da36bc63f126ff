"""What the summary says of the crawl and of the label files."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ....crawler.history.crawl_log import CrawlLog
from ....crawler.history.state import CrawlState
from ....crawler.outcomes import FAILURES, UNPROCESSED, Outcome
from ....crawler.scrapy_settings import WITHOUT_EFFECT
from ....report.wording import OUTCOME_NAMES
from ....store.queries import SQL
from ....store.urls import host_of, origin_of
from ....store.user_files.forgotten import Forgotten
from ....store.wording import counted, listed
from ...context import RunContext
from ...labels import TopicLabels
from .health import MIN_PAGES_FOR_LOSS

_BINDING_CAPS = {
    Outcome.MAX_PAGES: "lower hops went first",
    Outcome.MAX_PAGES_PER_HOST: "lower hops went first",
    Outcome.MAX_HOURS: "they go first next time",
}
_REACH_SETTINGS = {
    *("hops", "scope", "allow_domains", "deny_domains", "deny_urls", "private_origins"),
    *("max_pages", "max_pages_per_host", "documents", "strategy", "discover"),
}
_MAX_NAMED_HOSTS = 10
_MAX_QUEUED_A_HOST = 3
_ANSWERED = (Outcome.OK, Outcome.NOT_MODIFIED, Outcome.REDIRECT, Outcome.LINK_LIST)


def summarise_crawl(run: RunContext, state: CrawlState, log: CrawlLog) -> None:
    by_hop = sorted(Counter(hop for hop in state.hops.values() if hop is not None).items())
    hops = f" ({', '.join(f'hop {hop}: {count:,}' for hop, count in by_hop)})" if by_hop else ""
    run.note(f"{counted(len(state.hops), 'page')} on {counted(len(set(map(host_of, state.hops))), 'host')}{hops}")
    _summarise_notices(run, state)
    if run.request.no_crawl:
        return
    for name in sorted(run.settings.crawl.scrapy.keys() & WITHOUT_EFFECT):
        run.remind(f"{name} in [crawl.scrapy] has no effect: {WITHOUT_EFFECT[name]}")
    if renamed := log.renamed:
        origins = sorted({f"{origin_of(old)} to {origin_of(new)}" for old, new in renamed.items()})
        run.note(f"{counted(len(renamed), 'page')} moved, with labels and history: {listed(origins)}")
    outcomes = run.db.rows(SQL["outcome_counts"])
    if lists := sum(row["n"] for row in outcomes if row["outcome"] == Outcome.LINK_LIST):
        run.note(f"{counted(lists, 'list')} of addresses read: sitemaps, feeds, or a robots.txt that names sitemaps")
    left_out = set(Outcome) - FAILURES - {*_ANSWERED, *_BINDING_CAPS, Outcome.PASSED_OVER}
    for heading, wanted in (("failed", FAILURES), ("left out", left_out)):
        if parts := [f"{row['n']:,} {_cause(row)}" for row in outcomes if row["outcome"] in wanted]:
            run.note(f"{heading}: {', '.join(parts)}")
    for row in outcomes:
        if (cap := row["outcome"]) in _BINDING_CAPS:
            limit = f"[crawl] {cap} = {getattr(run.settings.crawl, cap):_.10g}"
            run.note(f"the cap {limit} left out {counted(row['n'], 'address')}; {_BINDING_CAPS[cap]}")
    for row in outcomes:
        if row["outcome"] in UNPROCESSED:
            lost = run.db.rows(SQL["fetches_with_outcome"], row)
            named = listed(f"{page['url']} ({page['detail']})" for page in lost)
            run.note(f"{counted(len(lost), 'page')} could not be read, even when tried alone: {named}")
    if private := run.db.rows(SQL["fetches_with_outcome"], {"outcome": str(Outcome.PRIVATE_ADDRESS)}):
        named = listed(row["url"] for row in private)
        run.remind(f"private addresses were not requested (see [crawl] private_origins): {named}")
    if gone := run.db.column(SQL["gone_seeds"], events=log.events):
        run.attention(f"{counted(len(gone), 'seed')} gone for good: {listed(gone)}")


def _cause(row: Mapping[str, Any]) -> str:
    return OUTCOME_NAMES.get(row["outcome"]) or f"with HTTP {row['status']}"


def summarise_losses(run: RunContext, before: Collection[str], lost: Collection[str]) -> None:
    """Names each large host that lost most of its pages."""
    pages = Counter(map(host_of, before))
    for host, count in Counter(map(host_of, lost)).most_common(_MAX_NAMED_HOSTS):
        if pages[host] >= MIN_PAGES_FOR_LOSS and 2 * count > pages[host]:
            run.attention(f"{host} lost {count:,} of its {pages[host]:,} pages")


def reach_settings(run: RunContext) -> str:
    """As JSON, the settings that decide which pages a crawl takes."""
    return run.settings.crawl.model_dump_json(include=_REACH_SETTINGS)


def summarise_what_needs_a_crawl(run: RunContext, forgotten: Forgotten) -> None:
    """For a run that makes no request: the seeds and settings that differ from those of the last crawl."""
    seeds = {"new seed": SQL["seeds_not_crawled"], "removed seed": SQL["seeds_removed"]}
    parts = [
        f"{counted(len(urls), noun)} ({listed(urls)})"
        for noun, sql in seeds.items()
        if (urls := [url for url in run.db.column(sql) if url not in forgotten])
    ]
    for then in map(json.loads, run.db.column(SQL["remembered"], {"name": "reach"})):
        parts += [
            f"[crawl] {name}"
            for name, value in json.loads(reach_settings(run)).items()
            if then.get(name, value) != value
        ]
    if parts:
        run.note(f"these need a crawl, and --no-crawl leaves them out: {', '.join(parts)}")


def summarise_labels(run: RunContext, labels: TopicLabels, remarks: Iterable[str]) -> None:
    """`remarks` say what was left out or assumed when the files were read."""
    for remark in remarks:
        run.remind(remark)
    if typos := labels.typos:
        named = listed(f"{row.label} ({row.place}) for {meant}" for row, meant in typos)
        run.remind(f"{counted(len(typos), 'label')} with a likely typo, used as written: {named}")
    if typos := labels.description_typos:
        named = listed(f"{topic} for {meant}" for topic, meant in typos)
        run.remind(f"{counted(len(typos), 'described topic')} with a likely typo, used as written: {named}")
    if unmatched := labels.unmatched:
        named = listed(f"{row.given} ({row.place})" for row in unmatched)
        run.remind(f"{counted(len(unmatched), 'label')} for an address that was never fetched: {named}")
    if conflicts := labels.conflicts:
        named = listed(
            f"{rows[0].given} is " + " and ".join(f"{row.label} ({row.place})" for row in rows[:4])
            for rows in conflicts
        )
        run.remind(f"{counted(len(conflicts), 'page')} with conflicting labels, of which the last counts: {named}")


def _summarise_notices(run: RunContext, state: CrawlState) -> None:
    """A person should look at a page whose good copy is kept although no known phrase marked its answer as a notice."""
    by_host: dict[str, list[str]] = {}
    is_new = run.db.mapping(SQL["held_copies"], {"now": run.started_at})
    for url in is_new:
        if url in state.hops:
            by_host.setdefault(host_of(url), []).append(url)
    reason = "answers with a text that may be an outage; the last good copy is kept"
    run.queue_for_review(
        "notice", [(url, reason, 0.4) for urls in by_host.values() for url in urls[:_MAX_QUEUED_A_HOST]]
    )
    begun = ([url for url in urls if is_new[url]] for urls in by_host.values())
    new = list(filter(None, begun))
    for urls in new[:_MAX_NAMED_HOSTS]:
        run.attention(f"{listed(urls)}: {reason}")
    if others := new[_MAX_NAMED_HOSTS:]:
        run.attention(f"the same on {counted(len(others), 'more host')}; see `crawl-classify review`")
