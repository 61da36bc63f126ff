"""What a crawl remembers about rendering, and what the summary says of it."""

from collections.abc import Mapping
from dataclasses import asdict
from importlib.util import find_spec

from ....crawler.history.tracking import Tracker, UrlResult, copies_in_reach
from ....crawler.rendering.planner import RenderCheck, RenderPlanner
from ....features.documents.quality import SCRIPT_SHELL
from ....store.errors import UserError
from ....store.queries import SQL
from ....store.urls import host_of
from ....store.wording import counted, listed
from ...context import RunContext

_GET_CHROMIUM = "install your system's Chromium or run `playwright install chromium`"
_GET_EXTRA = f"install the extra (`pip install '.[browser]'` in crawl-classify's folder), then {_GET_CHROMIUM}"


def render_planner(run: RunContext, tracker: Tracker) -> RenderPlanner:
    mode = run.settings.crawl.render
    if not find_spec("playwright"):
        if mode == "always":
            raise UserError(f'[crawl] render = "always" needs a browser: {_GET_EXTRA}.')
        mode = "never"
    checks = [RenderCheck(**row) for row in run.db.rows(SQL["last_render_checks"])]
    return RenderPlanner(mode, tracker, run.page_store.records, checks)


def record_rendering(run: RunContext, planner: RenderPlanner, url_results: Mapping[str, UrlResult]) -> None:
    run.db.write("render_checks", [asdict(check) for check in planner.checks(url_results)])
    copies = copies_in_reach(url_results)
    reports = {url: report for url, report in sorted(planner.reports.items()) if not report.no_browser}
    rendered = {url for url, copy in copies.items() if copy.is_rendered}
    if rendered:
        run.note(f"{counted(len(rendered), 'page')} on {counted(len(set(map(host_of, rendered))), 'host')} rendered")
    if samples := sum(not (report.failure or report.adds or url in rendered) for url, report in reports.items()):
        run.note(f"rendering was tried on {counted(samples, 'page')} to which it added nothing")
    if failures := [f"{url} ({report.failure})" for url, report in reports.items() if report.failure]:
        run.note(f"{counted(len(failures), 'page')} could not be rendered: {listed(failures)}")
    if not all(report.has_sandbox for report in reports.values()):
        run.remind(
            "the browser ran without its sandbox, which needs a user other than root and user namespaces; "
            '[crawl] render = "never" runs no page\'s scripts'
        )
    _summarise_shells(run, planner, sum(copy.quality == SCRIPT_SHELL for copy in copies.values()))


def _summarise_shells(run: RunContext, planner: RenderPlanner, shells: int) -> None:
    need = f"{counted(shells, 'page')} {'needs' if shells == 1 else 'need'} a browser to show any text"
    if planner.no_browser:
        problem = f"{need}, but" if shells else "no page was rendered, since"
        run.remind(f"{problem} {planner.no_browser}: {_GET_CHROMIUM}", "no browser")
    elif shells and run.settings.crawl.render == "never":
        run.remind(f'{need}, but [crawl] render is "never"', "rendering is off")
    elif shells and not find_spec("playwright"):
        run.remind(f"{need}: {_GET_EXTRA}", "no browser extra")
