"""Which pages are sampled, without a browser."""

import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from crawl_classify.crawler.contract import Fetch, PageSnapshot, RenderReport
from crawl_classify.crawler.history.tracking import Tracker, UrlResult
from crawl_classify.crawler.outcomes import Outcome
from crawl_classify.crawler.rendering.planner import RenderPlanner
from crawl_classify.store.keyed_table import KeyedTable

NOW, HINT = datetime(2030, 1, 1, tzinfo=UTC), 5


@pytest.fixture
def night(tmp_path):
    """Plans a night of these pages, each with its script. Gives the pages that were rendered, and the checks."""

    def night(scripts, checks=(), days=0, order=0):
        urls = random.Random(order).sample(sorted(scripts), len(scripts))
        columns = {"record_id": range(len(urls)), "scripts": [[scripts[url]] for url in urls]}
        rows = pa.table(columns | {"script_hint": [HINT] * len(urls), "compressed_text_bytes": [500] * len(urls)})
        records = KeyedTable(tmp_path, rows.schema)
        records.add(rows)
        fetches = [
            Fetch(url, Outcome.OK, copy=PageSnapshot(key, key, 0, None, None, None, False, "ok", NOW))
            for key, url in enumerate(urls)
        ]
        results = {fetch.url: UrlResult(fetch, fetch) for fetch in fetches}
        planner = RenderPlanner("auto", Tracker({}, NOW + timedelta(days)), records, checks)
        while planner.plan(results):
            for url in planner.urls_to_fetch_again():
                planner.accept(Fetch(url, Outcome.OK, render_report=RenderReport(HINT, scripts[url] == "app.js")))
        return set(planner.reports), planner.checks(urls)

    return night


def test_useless_samples_are_few_the_same_in_any_order_and_go_round(night):
    scripts = {f"http://h{number}.example/": "count.js" for number in range(2000)}
    first, checks = night(scripts)
    assert len(first) == 12
    assert night(scripts, order=1) == (first, checks)
    later, _ = night(scripts, checks, days=8)
    assert len(later) == 12 and not later & first


def test_a_small_host_with_scripts_of_its_own_is_found_among_many_large_ones(night):
    scripts = {f"http://h{host}.example/{page}": "count.js" for host in range(100) for page in range(20)}
    needed = {f"http://small.example/{page}" for page in range(4)}
    rendered, _ = night(scripts | dict.fromkeys(needed, "app.js"))
    assert needed <= rendered and len(rendered) < 50


def test_a_host_that_no_longer_needs_it_is_no_longer_rendered(night):
    urls = [f"http://a.example/{page}" for page in range(5)]
    _, checks = night(dict.fromkeys(urls, "app.js"))
    rendered, checks = night(dict.fromkeys(urls, "count.js"), checks, days=1)
    assert rendered == set(urls)
    assert night(dict.fromkeys(urls, "count.js"), checks, days=2)[0] == set()
