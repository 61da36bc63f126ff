"""One page costs one page, whatever goes wrong."""

import asyncio
import os
import signal
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from kit import page, prose
from kit.processes import all_ended, background, wait_for

from crawl_classify.crawler.contract import CrawlShard, FetchPolicy, HostBatch, HostState, Task
from crawl_classify.crawler.workers import local as workers
from crawl_classify.crawler.workers import sandbox

REOPENED_TAGS = "".join(f"<p><font color=#{number:06}>x</p>" for number in range(4000))
LONG_SELECT = "<select>" + "<option>x" * 160_000


def test_any_fault_costs_only_its_call_and_holds_up_no_other(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setattr(sandbox, "_SHARED", sandbox._ResourceLimits(0.2, 100 << 20))
    monkeypatch.setattr(sandbox, "_ISOLATED", sandbox._ResourceLimits(0.6, 200 << 20))
    monkeypatch.setattr(sandbox, "_MAX_IDLE_S", 1)
    (once := tmp_path / "once").touch()
    expected = {
        "sum(range(10**12))": "max_parse_time",
        "__import__('time').sleep(99)": "max_parse_time",
        "[b'x' * (300 << 20), __import__('time').sleep(99)]": "max_parse_memory",
        "__import__('ctypes').string_at(0)": "parse_error",
        "1 / 0": "parse_error",
        f"(os := __import__('os')).path.exists('{once}') and (os.remove('{once}'), os.abort()) or 'again'": "again",
        "__import__('time').sleep(0.7) or 'waiting is free'": "waiting is free",
    }

    async def results():
        box = sandbox.Sandbox("faulty_program")
        faulty = [box.submit(code) for code in expected]
        assert await box.submit("6 * 7") == 42
        assert not all(call.done() for call in faulty[:-1])
        return await asyncio.gather(*faulty)

    assert [getattr(result, "outcome", result) for result in asyncio.run(results())] == list(expected.values())


def test_there_is_no_room_while_large_calls_wait(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setattr(sandbox, "_MAX_WAITING_BYTES", 100)

    async def check():
        box = sandbox.Sandbox("faulty_program")
        small = box.submit(b"1")
        await box.room()
        assert not small.done()
        large = box.submit(b"2".ljust(100))
        await box.room()
        assert (small.result(), large.result()) == (1, 2)

    asyncio.run(check())


def test_a_shard_of_large_pages_ends_early_and_gives_the_rest_back(web):
    urls = [f"http://a.example/{number}" for number in range(5)]
    web.update(dict.fromkeys(urls, f"<p>Large<!--{'x' * (12 << 20)}-->"))
    batch = HostBatch("a.example", HostState(addresses=()), list(map(Task, urls)))
    with closing(workers.LocalWorkers(1)) as pool:
        result = pool.submit(CrawlShard([batch], 60, FetchPolicy("test", 0.01, 60, 30, 16 << 20, 5), ())).result()
    assert [fetch.url for fetch in result.fetches if fetch.copy] == urls[:3]
    assert [task.url for task in result.batches[0].tasks] == urls[3:]


def test_a_program_that_cannot_start_fails_the_run():
    async def check():
        box = sandbox.Sandbox("crawl_classify.absent")
        for _ in ("a call that waits for the start", "a later call"):
            with pytest.raises(ChildProcessError, match="as it started"):
                await box.submit()

    asyncio.run(check())


@pytest.mark.usefixtures("backbone_only")
def test_a_page_that_exhausts_the_parser_is_named_and_keeps_its_good_copy(project, web):
    web["http://a.example/"] = page("home", "/bad", "/nested", "/large")
    web["http://a.example/bad"] = page("good")
    web["http://a.example/nested"] = '<a href="/"><object>' * 9500 + prose(1, 120)
    web["http://a.example/large"] = f"<p class=text>{prose(2, 30)} <b>and</b> <a href=/>more</a></p>" * 50_000
    project.run("a.example")
    web["http://a.example/bad"] = REOPENED_TAGS
    assert "http://a.example/bad (over 1 GB to parse)" in project.run()
    outcomes = project.column("SELECT outcome FROM fetches WHERE url LIKE 'http%' ORDER BY url")
    assert outcomes == ["not_modified", "max_parse_memory", "not_modified", "not_modified"]
    assert project.column("SELECT title FROM pages WHERE failing_since IS NOT NULL") == ["good"]


def test_only_the_page_that_kills_or_stalls_its_worker_is_lost(web, monkeypatch):
    def harm(request):
        for child in set(psutil.Process().children()) - others:
            harmed.extend(child.children())
            child.send_signal(signals.pop() if signals else signal.SIGKILL)

    monkeypatch.setattr(workers, "_MAX_SILENCE_S", 4)
    others, harmed, signals = set(psutil.Process().children()), [], [signal.SIGSTOP]
    web.update({"http://a.example/bad": harm, "http://a.example/good": page("good")})
    batch = HostBatch(
        "a.example", HostState(addresses=()), [Task("http://a.example/bad"), Task("http://a.example/good")]
    )
    with closing(workers.LocalWorkers(1)) as pool:
        result = pool.submit(CrawlShard([batch], 60, FetchPolicy("test", 0.1, 60, 30, 10**6, 5), ())).result()
    assert [fetch.outcome for fetch in result.fetches] == ["worker_died", "ok"]
    assert (result.records["title"].to_pylist(), [batch.tasks for batch in result.batches]) == (["good"], [[]])
    wait_for(lambda: all_ended(harmed), 3)


def test_a_busy_parser_does_not_outlive_a_killed_run(project, web, tmp_path):
    web["http://a.example/"] = LONG_SELECT
    project.write(project.seeds, "a.example")
    with background(tmp_path / "log", "crawl-classify", "run", "--project", project.folder) as run:
        wait_for(lambda: len(run.children(recursive=True)) >= 3)  # A worker, its parser, and the second try.
        time.sleep(1)
        everything = run.children(recursive=True)
        run.kill()
        wait_for(lambda: all_ended(everything), 3)
