"""What the report opens with: the things that a person should look at."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ..crawler.outcomes import FAILURES
from ..store.wording import counted, percent
from .charts import Bar
from .named_queries import Queries, Row

_CAPS = ("max_pages", "max_pages_per_host", "max_hours")
_LEVELS = {"spam": "bad", "vandalism": "bad", "report": "bad", "clusters": "info", "topics": "info"}
_SECTIONS = {"spam", "vandalism", "clusters", "topics", "crawl"}
_ADVICE = {
    "off_topic": "If that is too many, label some in `crawl-classify review`, or raise [topics] recall_weight",
    "spam": "If that is too many, label their hosts nonspam in `crawl-classify review`",
    "script_shell": "The extra [browser] can render them",
}


class Concern(NamedTuple):
    level: str
    """bad, warn or info"""
    text: str
    section: str
    rows: tuple[str, str] | None = None
    """If the section is a table: a column, and the value that the rows in question have in it."""


def concerns(queries: Queries, notes: list[Row], runs: list[Row], bars: dict[str, list[Bar]]) -> list[Concern]:
    """Tonight's alerts, what is still unresolved from earlier nights, and what is odd about the crawl as a whole."""
    found = [_alert(note["stage"], note["text"]) for note in notes if note["kind"] == "attention"]
    if failed := list(takewhile(lambda run: run["status"] == "failed", runs[1:])):
        text = f"{counted(len(failed), 'run')} before this one failed: {failed[0]['message']}"
        found.append(Concern("bad", text, "runs-table", ("status", "failed")))
    found += [*_losses(bars), *_unresolved(queries, bars["causes"])]
    return sorted(found, key=lambda concern: ("bad", "warn", "info").index(concern.level))


def _alert(stage: str, text: str) -> Concern:
    return Concern(_LEVELS.get(stage, "warn"), text, stage if stage in _SECTIONS else "run")


def _losses(bars: dict[str, list[Bar]]) -> Iterator[Concern]:
    """Most pages are dropped, or most requests failed."""
    pages = sum(bar.number for bar in bars["verdicts"])
    dropped = [bar for bar in bars["verdicts"] if bar.code != "kept"]
    if dropped and 2 * (total := sum(bar.number for bar in dropped)) > pages:
        code, words, number = dropped[0]
        text = f"{percent(total / pages)} of the pages are not kept, and {percent(number / pages)} are {words}"
        text = f"{percent(total / pages)} of the pages are {words}, and are not kept" if number == total else text
        advice = f". {_ADVICE[code]}" if code in _ADVICE else ""
        yield Concern("warn", text + advice, "pages-table", ("verdict", str(code)))
    failed = sum(bar.number for bar in bars["causes"] if bar.code in FAILURES or str(bar.code).startswith("HTTP"))
    if failed > pages:
        text = f"{counted(failed, 'address')} failed, while the crawl has only {counted(pages, 'page')}"
        yield Concern("warn", text, "unfetched-table")


def _unresolved(queries: Queries, causes: list[Bar]) -> Iterator[Concern]:
    seeds = Counter(row["state"] for row in queries.rows("seeds"))
    limited = queries.rows("host_limits") if queries.has_view("host_limits") else []
    hosts = Counter(row["state"] for row in limited)
    unconfirmed = queries.count("unconfirmed_spam")
    kinds = [
        ("bad", queries.count("older_suspects"), "suspect change", "of earlier runs not yet undone", "vandalism", None),
        ("bad", queries.count("unreverted_edits"), "suspect wiki edit", "not yet reverted", "vandalism", None),
        ("warn", unconfirmed, "host", "suspected of spam, to confirm", "spam_hosts-table", ("verdict", "suspected")),
        ("warn", seeds["dead"], "dead seed", "", "seeds-table", ("state", "dead")),
        ("warn", seeds["skipped"], "seed", "skipped", "seeds-table", ("state", "skipped")),
        ("warn", queries.count("failing"), "page", "failing; the last good copy is used", "failing-table", None),
        ("warn", hosts["blocked"], "host", "blocked the crawler", "host_limits-table", ("state", "blocked")),
        *(
            ("warn", number, "address", f"left out by the cap [crawl] {code}", "unfetched-table", ("cause", code))
            for code, _, number in causes
            if code in _CAPS
        ),
        ("info", hosts["throttled"], "host", "asked for a slower pace", "host_limits-table", ("state", "throttled")),
        ("info", seeds["moved"], "seed", "moved to another address", "seeds-table", ("state", "moved")),
    ]
    for level, number, noun, rest, section, rows in kinds:
        if number:
            yield Concern(level, f"{counted(number, noun)} {rest}".strip(), section, rows)
