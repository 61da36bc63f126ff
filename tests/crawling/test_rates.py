"""Rates for hosts, sites and addresses, and how they adapt."""

import asyncio
import time
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Link, Reply, Web, page, prose, rate_limited
from kit.names import resolve_names

from crawl_classify.crawler.download_limit import DownloadKind, DownloadLimit
from crawl_classify.crawler.headers import retry_after_s
from crawl_classify.crawler.pace import Pace

pytestmark = pytest.mark.usefixtures("backbone_only")


def most_within(log, seconds):
    times = sorted(entry.at for entry in log)
    return max(sum(start <= other < start + seconds for other in times) for start in times)


def refusals_in(pace, allowed_s, requests, least_s=1.0):
    """Of a host that serves one request in `allowed_s`."""
    refusals, since_served_s = 0, allowed_s
    while requests:
        if since_served_s >= allowed_s:
            pace.record_answer(least_s)
            requests, since_served_s = requests - 1, 0.0
        else:
            pace.record_refusal(429, least_s)
            refusals += 1
        since_served_s += pace.delay_s(least_s)
    return refusals


@given(st.floats(1.1, 30))
def test_a_hosts_limit_is_found_with_few_refusals_and_is_remembered(allowed_s):
    pace = Pace()
    assert refusals_in(pace, allowed_s, 25) <= 4 + allowed_s // 4
    assert refusals_in(Pace(backoff_s=pace.proven_s), allowed_s, 25) <= 1
    assert refusals_in(pace, allowed_s, 1000) <= 12
    assert pace.delay_s(1.0) < 1.6 * allowed_s


@given(st.floats(1.1, 100))
def test_a_delay_recovers_once_the_host_has_no_limit(backoff_s):
    pace = Pace(backoff_s=backoff_s)
    assert refusals_in(pace, 0, 50) == 0
    assert pace.delay_s(1.0) == 1.0


@given(st.randoms(use_true_random=False))
def test_rare_errors_hardly_slow_a_host(random):
    pace, seconds = Pace(), 0.0
    failing = set(random.sample(range(0, 2000, 20), 20))
    for number in range(2000):
        pace.record_refusal(503, 1.0) if number in failing else pace.record_answer(1.0)
        seconds += pace.delay_s(1.0)
    assert seconds < 1.2 * 2000


def test_retry_after_counts_from_the_servers_clock_and_zero_stops_no_backoff():
    assert retry_after_s("Mon, 01 Jan 2001 00:00:09 GMT", "Mon, 01 Jan 2001 00:00:02 GMT") == 7
    for wanted_s, expected_s in ((0, 4), (0.5, 2.5), (60, 4)):
        pace = Pace(backoff_s=2)
        pace.record_refusal(429, 1.0, wanted_s)
        assert pace.delay_s(1.0) == expected_s


def test_an_address_that_is_always_refused_counts_once_and_goes_last(web, project):
    web.otherwise = lambda request: page(request.path)
    web["http://a.example/"] = page("a", "/busy", "/1", "/2", "/3")
    web["http://a.example/busy"] = Reply("", 429, {"Retry-After": 0})
    project.set(crawl={"delay_s": 0.01, "max_delay_s": 1.5})
    project.run("http://a.example/")
    assert len(project.column("FROM pages")) == 4
    assert project.column("SELECT detail FROM host_limits") == ["1 answer of 429 or 503"]


def test_slow_answers_lengthen_the_delay_unless_our_own_link_is_full():
    for is_link_full, expected_s in ((False, 3.0), (True, 1.0)):
        pace = Pace()
        pace.record_latency(4.0, is_link_full)
        assert pace.delay_s(1.0) == 1.0
        pace.record_latency(3.0, is_link_full)
        assert pace.rest_s(1.0, 3.0) == expected_s


def test_a_throttling_host_gives_every_page_and_is_slower_the_next_night(web, project):
    paths = [f"/{number}" for number in range(5)]
    web.otherwise = rate_limited(0.3, lambda request: page(request.path, *paths), 503)
    project.set(crawl={"delay_s": 0.1, "hops": 1})
    assert "1 host asked us to slow down: a.example (now one request in 0." in project.run("http://a.example/")
    assert len(project.column("FROM pages")) == 6
    assert 1 <= [entry.status for entry in web.log].count(503) <= 4
    assert project.sql("SELECT host, state, delay_s >= 0.3 FROM host_limits") == [("a.example", "throttled", True)]
    web.log.clear()
    web.otherwise = lambda request: page(request.path, *paths)
    project.run(no_crawl=True)
    assert "slow down" not in project.run()
    assert web.log[1].at - web.log[0].at >= 0.3
    assert project.column("SELECT state FROM host_limits") == ["recovering"]


def test_a_host_that_only_refuses_is_left_alone_but_not_one_with_a_closed_part(web, project):
    closed = [f"http://open.example/members/{number}" for number in range(45)]
    web.update(dict.fromkeys(closed, Reply("", 403)))
    web["http://open.example/"], web["http://open.example/last"] = page("open", *closed, "/next"), page("last")
    web["http://open.example/next"] = page("next", "/last")
    refusing = [f"http://no.example/{number}" for number in range(40)]
    web.update(dict.fromkeys([*refusing, "http://small.example/"], Reply("", 403)))
    assert "2 hosts blocked us" in project.run("http://open.example/", "http://small.example/", *refusing)
    assert sum("no.example" in url for url in web.asked) == 20
    assert project.mapping("SELECT host, state FROM host_limits") == {
        "no.example": "blocked",
        "small.example": "blocked",
    }
    assert project.column("SELECT count(*) FROM fetches WHERE outcome = 'host_blocked'") == [20]
    assert sorted(project.column("SELECT title FROM pages")) == ["last", "next", "open"]


def test_a_site_gets_eight_requests_in_a_delay_and_a_proxy_has_no_limit(web, project):
    web.otherwise = lambda request: page(request.path)
    seeds = [f"http://{name}.example/" for number in range(24) for name in (f"s{number}.one", f"own{number}")]
    project.set(crawl={"delay_s": 0.3})
    project.run(*seeds)
    assert len(project.column("FROM pages")) == 48
    assert most_within([entry for entry in web.log if ".one." in entry.url], 0.29) <= 8
    own = sorted(entry.at for entry in web.log if "//own" in entry.url and not entry.url.endswith(".json"))
    assert own[-1] - own[0] < 5 * 0.3


def test_names_share_their_address_and_a_flaky_one_is_looked_up_again(project, monkeypatch):
    names = {f"h{number}.example": ["127.0.0.1"] for number in range(20)}
    names |= {"flaky.example": ["EAI_AGAIN", "127.0.0.1"], "inside.example": ["127.0.0.1"]}
    resolve_names(monkeypatch, names)
    project.set(crawl={"delay_s": 0.2}, compute={"processes": 2})
    with closing(Web()) as server:
        server["/"] = page("home", f"http://inside.example:{server.port}/")
        seeds = [f"http://{name}:{server.port}/" for name in [*names, "none.example"] if name != "inside.example"]
        project.run(*seeds)
    outcomes = project.mapping("SELECT split_part(url[8:], '.', 1), outcome FROM fetches")
    assert (outcomes.pop("inside"), outcomes.pop("none")) == ("private_address", "dns_error")
    assert list(outcomes.values()) == ["ok"] * 21
    assert len(server.log) == 63
    assert most_within(server.log, 0.19) <= 8


def test_a_narrow_link_loses_no_page_and_sends_none_twice(web, project):
    body = page("a", text=prose(1, 9000))
    seeds = [f"http://h{number}.example/" for number in range(150)]
    web.update(dict.fromkeys(seeds, body))
    web.link = Link(150 * len(body) / 4)
    project.set(crawl={"timeout_s": 1.5})
    project.run(*seeds)
    assert project.column("SELECT DISTINCT outcome FROM fetches") == ["ok"]
    assert web.link.sent_bytes < 1.05 * 150 * len(body)


def test_downloads_stay_within_the_open_files():
    async def download(limit, running):
        await limit.start(DownloadKind.PAGE)
        running.append(time.monotonic())
        await asyncio.sleep(0.02)
        limit.expect_nothing(DownloadKind.PAGE)
        limit.end()

    async def starts():
        limit, running = DownloadLimit(3, 30), []
        await asyncio.gather(*(download(limit, running) for _ in range(9)))
        return running

    assert min(later - earlier for earlier, later in pairwise(asyncio.run(starts())[::3])) >= 0.019
