"""The stage `history`: adds tonight to the runs and to each page's history, and applies the retention."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from ...report.wording import DROP_NAMES
from ...store.queries import SQL
from ...store.wording import counted
from ..context import RunContext
from ..inputs import InputHistory
from ..journal import side_runs
from ..stage import stage
from .clusters import ClustersResult
from .crawl import CrawlResult
from .search import SearchResult
from .spam import SpamResult
from .topics import TopicsResult
from .vandalism import VandalismResult


@dataclass(frozen=True)
class HistoryResult:
    run_row: dict[str, Any]
    has_erased: bool


@stage()
def history(
    run: RunContext,
    crawled: CrawlResult,
    spam: SpamResult,
    *_: TopicsResult | ClustersResult | VandalismResult | SearchResult,
) -> HistoryResult:
    """Reads the verdicts of the four model stages from their tables."""
    row = _record_run(run, crawled)
    retention = run.settings.retention
    (first_kept_run,) = run.db.column(
        SQL["first_kept_run"], {"cutoff": run.started_at - timedelta(retention.history_days)}
    )
    (missing_texts,) = run.db.column(SQL["extend_history"], {"run_id": run.run_id, "first_kept_run": first_kept_run})
    if missing_texts:
        run.db.execute(SQL["add_past_texts"])
    # A labelled page keeps its last copy, so that models can still be trained on it.
    labelled = [url for url in {*crawled.topic_labels.topics, *spam.labelled_urls} if url not in crawled.state.hops]
    cutoff = run.started_at - timedelta(retention.absent_days)
    run.db.execute(SQL["drop_absent_copies"], {"cutoff": cutoff, "labelled": labelled})
    inputs = InputHistory(run.project).as_json(run.inputs, with_secrets=False)
    run.db.execute(SQL["remember"], {"name": "inputs", "value": inputs})
    _summarise_verdicts(run)
    return HistoryResult(row, crawled.has_erased)


def _summarise_verdicts(run: RunContext) -> None:
    """Each page counts once, under its `drop_reason`, as it does in the report."""
    pages = run.db.mapping(SQL["pages_by_drop_reason"])
    line = f"{pages.get(None, 0):,} of {counted(sum(pages.values()), 'page')} kept"
    dropped = ", ".join(f"{count:,} {DROP_NAMES.get(reason, reason)}" for reason, count in pages.items() if reason)
    run.note(f"{line}; not kept: {dropped}" if dropped else line)


def _record_run(run: RunContext, crawled: CrawlResult) -> dict[str, Any]:
    run.db.carry_over("runs")
    known = set(run.db.column(SQL["recorded_run_ids"]))
    for side_run in side_runs(run.project):
        run.db.append("runs", [] if side_run["run_id"] in known else [side_run])
    row = {
        "run_id": run.run_id,
        "status": "completed",
        "started_at": run.started_at,
        "finished_at": datetime.now(UTC),
        "source": "stored" if run.request.no_crawl else "warc" if run.request.warc else "crawl",
        "trial": run.trial,
        "pages": len(crawled.state.hops),
        "downloaded_bytes": 0 if run.request.warc else crawled.log.downloaded_bytes,
    }
    run.db.append("runs", [row])
    return row
