"""The report, `explain`, `sql` and the exports on a finished project, and the report again at 100,000 pages.

python benchmarks/report_speed.py PROJECT    (the project is only read)
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
from harness import COMMAND, query
from playwright.sync_api import sync_playwright

from crawl_classify.report.document import render_report
from crawl_classify.store.project import ProjectFolder
from crawl_classify.store.reading import open_results

LARGE = 100_000
SIMPLE = "SELECT topic, count(*) FROM results GROUP BY ALL"
PEER = "import duckdb, sys; rows = duckdb.connect('results.duckdb', read_only=True).sql(sys.argv[1]); "
# Each added page has a real title and a random address, which packs worse than a real one.
PADDING = """
    CREATE TEMP TABLE added AS
    SELECT url, 'http://h' || (number % 5000) || '.example/' || sha256(number::VARCHAR)[:40] AS new_url
    FROM (SELECT row_number() OVER (ORDER BY hash(url, range)) AS number, url FROM internal.pages, range({copies}))
    WHERE number <= {missing};
    INSERT INTO internal.pages SELECT pages.* REPLACE (new_url AS url, split_part(new_url, '/', 3) AS host)
    FROM internal.pages JOIN added USING (url);
    INSERT INTO internal.texts BY NAME SELECT new_url AS url, title FROM internal.texts JOIN added USING (url);
"""


def timed(work, repeats=1):
    """The least seconds of wall time, and of processor time."""
    costs = []
    for _ in range(repeats):
        started_at, before = time.perf_counter(), sum(os.times()[:4])
        work()
        costs.append((time.perf_counter() - started_at, sum(os.times()[:4]) - before))
    return tuple(map(min, zip(*costs, strict=True)))


def show(what, cost, remark=""):
    print(f"| {what} | {cost[0]:.2f} | {cost[1]:.2f} | {remark} |", flush=True)


def commands(folder, scratch):
    def run(*arguments, repeats=1):
        return timed(lambda: subprocess.run(arguments, cwd=folder, check=True, capture_output=True), repeats)

    ((url, host),) = query(folder, "SELECT url, host FROM pages ORDER BY hop DESC, hash(url) LIMIT 1")
    for what, asked in (("a page", url), ("a host", host), ("a missing address", f"{url}x")):
        show(f"`explain` {what}", run(COMMAND, "explain", asked, repeats=3))
    peer = run(sys.executable, "-c", PEER + "rows.show()", SIMPLE, repeats=3)
    show("a simple `sql`", run(COMMAND, "sql", SIMPLE, repeats=3), f"a bare DuckDB script: {peer[0]:.2f} s")
    for ending, method in (("csv", "to_csv"), ("xlsx", "to_excel")):
        path = scratch / f"results.{ending}"
        peer = run(sys.executable, "-c", PEER + f"rows.df().{method}(sys.argv[2])", "FROM results", path)
        show(
            f"`results` as .{ending}", run(COMMAND, "sql", "FROM results", "--output", path), f"pandas: {peer[0]:.2f} s"
        )
    for kind, name in (("dataset", "a.parquet"), ("bookmarks", "a.html"), ("graph", "a.gexf")):
        cost = run(COMMAND, "export", kind, scratch / name)
        show(f"`export {kind}`", cost, f"{(scratch / name).stat().st_size / 1e6:.0f} MB")


def report(folder, path, browser):
    def write():
        with open_results(ProjectFolder(folder)) as connection:
            path.write_text(render_report(ProjectFolder(folder), connection), encoding="utf-8")

    ((pages,),) = query(folder, "SELECT count(*) FROM results")
    show(f"write the report, {pages:,} pages", timed(write, 2), f"{path.stat().st_size / 1e6:.1f} MB")
    tab = browser.new_page()
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable")
    opening = timed(lambda: (tab.goto(path.as_uri()), tab.evaluate("new Promise(requestAnimationFrame)")))
    used = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
    searching = timed(lambda: tab.evaluate("listings.get('pages-table').search('index')"))
    held = tab.evaluate("async () => (await listings.get('pages-table').rows()).length")
    show(
        "open it in Chromium", (opening[0], used["ProcessTime"]), f"first search of {held:,} rows: {searching[0]:.2f} s"
    )


def padded(folder, scratch):
    ((pages,),) = query(folder, "SELECT count(*) FROM results")
    with duckdb.connect(shutil.copyfile(folder / "results.duckdb", scratch / "results.duckdb")) as connection:
        connection.execute(PADDING.format(copies=LARGE // pages + 1, missing=LARGE - pages))
        for table in ("tracked", "page_topics", "page_clusters", "page_spam"):
            connection.execute(
                f"INSERT INTO internal.{table} SELECT t.* REPLACE (new_url AS url) "
                f"FROM internal.{table} t JOIN added USING (url)"
            )
    return scratch


if __name__ == "__main__":
    project = Path(sys.argv[1]).resolve()
    print("| What | Wall s | CPU s | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        report(project, Path(name, "report.html"), chromium)
        report(padded(project, Path(name)), Path(name, "large.html"), chromium)
        chromium.close()
        commands(project, Path(name))
