"""`Project` as a library. The commands' tests cover the rest, since the commands call it."""

import gc
import subprocess
import sys
from pathlib import Path

import duckdb
import httpx
import psutil
import pytest
from kit import page, write_warc

from crawl_classify.api import Project, UserError

SCRIPT = """
import asyncio, os, signal, sys
from concurrent.futures import ThreadPoolExecutor
from crawl_classify.api import Project, UserError

def state():
    return os.getcwd(), [signal.getsignal(number) for number in signal.valid_signals()], signal.set_wakeup_fd(-1)

def work():
    summary = project.run()
    with project.review(port=0):
        print(summary.run_id, project.sql("SELECT title FROM results").fetchall())

async def in_a_notebook():
    work()
    try:
        project.serve(port=-1)
    except UserError as error:
        print(error)

project, before, environment = Project(sys.argv[1]), state(), dict(os.environ)
asyncio.new_event_loop().run_until_complete(in_a_notebook())
ThreadPoolExecutor().submit(work).result()
assert state() == before and "prefect" not in sys.modules
# scikit-learn sets these when it is imported.
assert {name for name, _ in os.environ.items() ^ environment.items()} <= {"KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK"}
"""


def archive(path, *titles):
    return write_warc(path, {f"http://{title.lower()}.example/": page(title) for title in titles})


def test_a_script_with_no_guard_runs_in_an_event_loop_and_in_a_thread(web, project, tmp_path):
    web["http://a.example/"] = page("A")
    project.write(project.seeds, "http://a.example/\n")
    script = project.write(tmp_path / "script.py", SCRIPT)
    done = subprocess.run([sys.executable, script, project.folder], capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr) == (0, "")
    first, refusal, second = done.stdout.splitlines()
    assert (first, second) == ("1 [('A',)]", "2 [('A',)]") and "Cannot listen on port -1" in refusal


def test_a_relation_keeps_its_rows_and_a_new_query_sees_the_new_run(project, backbone_only, tmp_path):
    api, progress = Project(project.folder), []
    first = api.run(warc=archive(tmp_path / "a.warc", "A"), on_progress=progress.append)
    assert (first.run_id, first.pages, first.results) == (1, 1, project.results)
    assert progress[0].startswith("crawl: ") and first.notes[0].stage == "crawl"
    held = api.sql("FROM results").select("title")
    spill = Path(api.sql("SELECT current_setting('temp_directory')").fetchall()[0][0])

    api.run(warc=[str(tmp_path / "a.warc"), archive(tmp_path / "b.warc", "B")])
    gc.collect()
    assert held.fetchall() == held.fetchall() == [("A",)] and spill.parent == project.state
    assert api.sql("SELECT title FROM results WHERE title > ?", ["A"]).fetchall() == [("B",)]
    assert api.sql("SELECT title FROM results WHERE title = $t", {"t": "' OR true --"}).fetchall() == []
    with pytest.raises(UserError, match="read-only"):
        api.sql("DELETE FROM internal.runs")
    with pytest.raises(duckdb.Error, match="read-only"):
        held.create("copied")

    assert api.explain("http://b.example/")["kind"] == "page"
    assert api.export("dataset", where="title = 'B'").path.read_text().count("\n") == 1
    with api.review(port=0) as server:
        assert httpx.get(server.url.partition("?")[0]).status_code == 403
    with pytest.raises(httpx.ConnectError):
        httpx.get(server.url)
    erasure = api.forget("b.example")
    assert (erasure.entries, erasure.pages, erasure.run.pages) == (["b.example"], 1, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda api: api.sql("FROM results"), "no results yet"),
        (lambda api: api.run(), "nothing to crawl"),
        (lambda api: api.run(hops=-1), "0 or more"),
        (lambda api: api.run(warc="~missing.warc"), "Cannot read ~missing.warc"),
        (lambda api: api.run(warc="a.warc", labels="~$topics.xlsx"), "Cannot read .*topics.xlsx"),
        (lambda api: api.forget(), "Name a host"),
        (lambda api: api.export("pdf"), "`kind` is 'pdf', and must be one of: dataset"),
        (lambda api: api.edits.score("missing.csv"), "missing.csv"),
        (lambda api: api.edits.watch("http://wiki.example/api.php", interval=0), "`interval` is 0"),
        (lambda api: api.spam.train([]), "`files` is empty"),
        (lambda api: api.spam.train("hosts.csv", model="svm"), "`model` is 'svm'"),
        (lambda api: api.spam.evaluate("hosts.csv", shuffles=0), "`shuffles` is 0"),
    ],
)
def test_bad_input_raises_user_error(tmp_path, call, message):
    with pytest.raises(UserError, match=message):
        call(Project(tmp_path / "new").init())


def test_init_takes_a_name_with_a_tilde_and_a_gitignore_in_any_encoding(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ignored = tmp_path / "~notes" / ".gitignore"
    ignored.parent.mkdir()
    ignored.write_bytes(b"caf\xe9\n")
    Project("~notes").init()
    assert ignored.read_bytes().startswith(b"caf\xe9\n.state/\n")


def test_a_refused_run_leaves_no_worker(tmp_path):
    before = psutil.Process().children()
    with pytest.raises(UserError, match="--hops"):
        Project(tmp_path).run(hops=-1)
    assert set(psutil.Process().children()) <= set(before)
