"""Kills, full disks, overlaps, readers, retention and alerts."""

import json
import resource
import shutil
import time
from collections import Counter

import duckdb
import pytest
from kit import Reply, command, page
from kit.processes import all_ended, background, wait_for

from crawl_classify.flows import pipeline
from crawl_classify.store import generations
from crawl_classify.store.errors import UserError

pytestmark = pytest.mark.usefixtures("backbone_only")
A = "http://a.example/"


def test_a_killed_run_leaves_no_crawler_and_the_next_resumes(web, project, tmp_path):
    web[A] = page("a", *(f"/{number}" for number in range(40)))
    web.otherwise = lambda request: page(request.path)
    project.write("seeds.csv", A)
    project.set(crawl={"delay_s": 0.15})
    with background(tmp_path / "log", "crawl-classify", "run", "--project", project.folder) as first:
        wait_for(lambda: len(list(project.staged.rglob("*.parquet"))) >= 2)
        with pytest.raises(UserError, match=f"process {first.pid} on"):
            project.run()
        crawlers = first.children()
        first.kill()
        wait_for(lambda: all_ended(crawlers), 10)
    assert not project.results.exists()
    project.set(crawl={"delay_s": 0})
    project.run()
    assert project.mapping("SELECT change, count(*) FROM page_changes GROUP BY ALL") == {"new": 41}
    asked = Counter(web.asked)
    assert [asked[url] for url in web.asked[:4]] == [1] * 4


def test_a_full_disk_keeps_the_last_results_and_what_was_fetched(web, project, monkeypatch):
    web[A] = page("first")
    with monkeypatch.context() as patch:  # Then the next run starts from an empty file, for which there is room.
        patch.setattr(generations, "code_version", lambda: "earlier code")
        project.run(A)
    web[A] = page("second")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = command("run", "--project", project.folder, check=False, preexec_fn=small_disk)
    assert (done.returncode, project.column("SELECT title FROM pages")) == (1, ["first"])
    assert "Cannot write" in done.stderr
    web.log.clear()
    project.run()
    assert (web.asked, project.column("SELECT title FROM pages")) == ([], ["second"])
    done = command("run", "--no-crawl", "--project", project.folder, check=False, preexec_fn=small_disk)
    assert ("Cannot write" in done.stderr, project.column("SELECT title FROM pages")) == (True, ["second"])


def test_a_reader_keeps_its_snapshot_while_runs_publish_and_prune(web, project):
    web[A] = page("first")
    project.run(A)
    with duckdb.connect(project.results, read_only=True) as analyst:
        for title in ("second", "third"):
            web[A] = page(title)
            project.run()
        assert analyst.sql("SELECT title FROM results").fetchall() == [("first",)]
        with duckdb.connect(project.results, read_only=True) as newcomer:
            assert newcomer.sql("SELECT title FROM results").fetchall() == [("third",)]
    assert len(list(project.generations.iterdir())) == 1


def test_retention_prunes_absent_copies_but_never_a_labelled_one(web, project):
    web[A], web[f"{A}plain"], web[f"{A}labelled"] = page("a", "/plain", "/labelled"), page("plain"), page("labelled")
    project.write("labels/topics.csv", f"url,label\n{A}labelled,Kept\n")
    project.set(retention={"absent_days": 0, "history_days": 0})
    project.run(A)
    home, web[A] = web[A], page("a")
    project.run()
    project.run()
    stored = duckdb.sql(f"SELECT title FROM '{project.page_store}/records/*.parquet' ORDER BY title").fetchall()
    assert stored == [("a",), ("labelled",)]
    assert project.column("SELECT count(*) FROM internal.past_texts") == [0]
    web[A] = home
    project.run()
    assert project.mapping("SELECT url, change FROM page_changes WHERE run_id = 4") == {A: "changed"}
    assert project.column("SELECT count(*) FROM pages") == [3]


def test_a_copy_of_the_folder_goes_on_where_it_was(web, project, tmp_path):
    web[A] = page("a")
    project.run(A)
    for symlinks in (True, False):
        restored = type(project)(shutil.copytree(project.folder, tmp_path / str(symlinks), symlinks=symlinks))
        restored.run()
        assert restored.sql("SELECT run_id, change FROM page_changes") == [(1, "new")]


def test_an_older_format_is_migrated_and_a_newer_one_refused(web, project, tmp_path, monkeypatch):
    web[A] = page("a")
    project.run(A)
    newer = generations.FORMAT_VERSION + 1
    (tmp_path / f"{newer}.sql").write_text("UPDATE internal.runs SET message = 'migrated'")
    with monkeypatch.context() as patch:
        patch.setattr(generations, "MIGRATIONS", tmp_path)
        patch.setattr(generations, "FORMAT_VERSION", newer)
        project.run()
    assert project.sql("SELECT message, version FROM runs, format_version ORDER BY run_id") == [
        ("migrated", newer),
        (None, newer),
    ]
    with pytest.raises(UserError, match="Upgrade"):
        project.run()


def test_alerts_report_failures_and_losses_and_are_otherwise_silent(web, project, caplog):
    def receive(request):
        received.append(json.loads(request.body))
        return Reply("", status)

    received, status = [], 200
    web["/hook/HUSH"], web[A], web["http://b.example/"] = receive, page("a"), page("b")
    project.set(alerts={"urls": [web.origin.replace("http://", "json://me:HUSH@") + "/hook/HUSH"]})
    project.run(A, "b.example")
    assert received == []
    web["http://b.example/"], status = Reply("", 410), 500
    summary = project.run()
    assert "did not reach address 1" in summary
    received.clear()
    status = 200
    project.run(hops=0)
    assert received == []
    project.run()
    project.run()
    assert [("b.example" in alert["message"], alert["type"]) for alert in received] == [(True, "warning")]
    del web[A]
    with pytest.raises(UserError):
        project.run()
    assert (received[1]["type"], "Every seed failed" in received[1]["message"]) == ("failure", True)
    project.set(crawl={"hopz": 1})
    with pytest.raises(UserError):
        project.run()
    assert "Did you mean `hops`" in received[2]["message"]
    assert "HUSH" not in summary + caplog.text


def test_a_scheduled_run_that_another_has_overtaken_is_dropped(web, project):
    web[A] = page("a")
    project.run(A)
    (started_at,) = project.column("SELECT started_at FROM runs")
    assert pipeline.refresh(project, pipeline.RunRequest(due_at=started_at)) is None
    time.sleep(0.01)
    assert pipeline.refresh(project, pipeline.RunRequest(due_at=started_at.now(started_at.tzinfo))).run_id == 2
