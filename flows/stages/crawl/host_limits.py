"""The hosts that throttled or blocked the crawler, and the delays that are remembered for the next night."""

from collections.abc import Mapping
from typing import Any

from ....crawler.contract import HostState
from ....crawler.outcomes import Outcome
from ....crawler.pace import shortened
from ....store.queries import SQL
from ....store.wording import counted, listed
from ...context import RunContext


def remembered_backoffs_s(run: RunContext) -> dict[str, float]:
    longest_s = run.settings.crawl.max_delay_s
    return {host: min(delay_s, longest_s) for host, delay_s in run.db.mapping(SQL["remembered_delays"]).items()}


def record_host_limits(run: RunContext, hosts: Mapping[str, HostState]) -> None:
    least_s, backoffs_s = run.settings.crawl.delay_s, remembered_backoffs_s(run)
    rows = [row for name in sorted(hosts) if (row := _row(name, hosts[name], backoffs_s.get(name, 0.0), least_s))]
    requested = [name for name, host in hosts.items() if host.pace.answers or host.pace.refusals or host.given_up]
    run.db.execute(SQL["forget_host_limits"], {"hosts": requested, "now": run.started_at})
    run.db.append("host_limits", [row | {"last_requested": run.started_at} for row in rows])
    if throttled := [row for row in rows if row["state"] == "throttled"]:
        named = listed(
            row["host"] + (f" (now one request in {row['delay_s']:.3g} s)" if row["delay_s"] else "")
            for row in throttled
        )
        run.note(f"{counted(len(throttled), 'host')} asked us to slow down: {named}")
    if blocked := [row for row in rows if row["state"] == "blocked"]:
        named = listed(f"{row['host']} ({row['detail']})" for row in blocked)
        run.note(f"{counted(len(blocked), 'host')} blocked us: {named}")


def _row(name: str, host: HostState, remembered_s: float, least_s: float) -> dict[str, Any] | None:
    pace, given_up = host.pace, host.given_up
    delay_s = pace.proven_s if pace.answers else remembered_s
    if not pace.refusals and delay_s == remembered_s:  # A host with few pages recovers from night to night.
        delay_s = shortened(delay_s, least_s) if pace.answers else delay_s
    if given_up and given_up.outcome in (Outcome.HOST_BLOCKED, Outcome.MAX_DELAY):
        state, detail = "blocked", given_up.detail
    elif not host.good_url and host.failures_in_a_row and host.last_failure and host.last_failure.http_status == 403:
        state, detail = "blocked", "it gave no page, and answered 403"
    elif pace.refusals:
        state, detail = "throttled", f"{counted(pace.refusals, 'answer')} of 429 or 503"
    elif delay_s and pace.answers:
        state, detail = "recovering", None
    else:
        return None
    return {"host": name, "state": state, "delay_s": delay_s or None, "detail": detail}
