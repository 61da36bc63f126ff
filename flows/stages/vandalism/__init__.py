"""The stage `vandalism`: scores tonight's changed pages, and brings wiki edits up to date."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ....crawler.history.state import CrawlState
from ....store.queries import SQL
from ....store.urls import host_of
from ....store.user_files.edit_labels import EditLabels, read_edit_labels
from ....store.wording import counted
from ...context import RunContext
from ...stage import stage
from ..changes import ChangesResult
from ..crawl import CrawlResult
from ..spam import SpamResult
from .wikis import refresh_edits

MAX_NAMED_CHANGES = 10
MAX_QUEUED_ALIKE = 3  # One script may have been put on every page of a host.
_LABELS = pa.schema({"night": pa.string(), "url": pa.string(), "label": pa.bool_()})


@dataclass(frozen=True)
class VandalismResult:
    suspects: list[str]
    """The pages whose change tonight looks like vandalism."""


@stage()
def vandalism(run: RunContext, crawled: CrawlResult, changed: ChangesResult, spam: SpamResult) -> VandalismResult:
    labels = read_edit_labels(run.project.edit_labels)
    run.db.carry_over("change_scores")
    if changed.changes:
        from .pages import score_changed_pages  # A night with no change need not load the model.

        run.step(score_changed_pages, run, changed.changes, crawled, spam)
    _apply_labels(run, labels, crawled.state)
    suspects = _report_suspects(run, len(changed.changes))
    refresh_edits(run, labels)
    if not any(note.stage == run.stage for note in run.notes):
        run.skip("it judges pages that changed since the last crawl, and none has")
    return VandalismResult(suspects)


def _apply_labels(run: RunContext, labels: EditLabels, state: CrawlState) -> None:
    rows = [{"night": night, "url": url, "label": label} for (night, url), label in labels.by_edit.items()]
    # A change that was labelled before its page moved to HTTPS is now stored under the new address.
    moved = [row for row in rows if row["url"] not in state.tracked and row["url"] in state.aliases]
    rows += [row | {"url": state.aliases[row["url"]]} for row in moved]
    run.db.execute(SQL["apply_change_labels"], labels=pa.Table.from_pylist(rows, _LABELS))


def _report_suspects(run: RunContext, changed_pages: int) -> list[str]:
    alike: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for suspect in run.db.rows(SQL["unlabelled_suspects"]):
        alike[host_of(suspect["url"]), suspect["reasons"]].append(suspect)
    queued = (suspect for group in alike.values() for suspect in group[:MAX_QUEUED_ALIKE])
    run.queue_for_review("change", [(suspect["url"], suspect["reasons"], suspect["score"]) for suspect in queued])
    tonight = [new for group in alike.values() if (new := [one for one in group if one["run_id"] == run.run_id])]
    if changed_pages:
        say = run.attention if tonight else run.note
        say(f"{sum(map(len, tonight)):,} of {counted(changed_pages, 'changed page')} judged suspect")
    for first, *others in tonight[:MAX_NAMED_CHANGES]:
        run.attention(f"{first['url']}{f' and {len(others):,} more' if others else ''}: {first['reasons']}")
    return [suspect["url"] for group in tonight for suspect in group]
