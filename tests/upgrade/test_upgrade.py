"""A project that release 0.1.0 wrote keeps working. Only the installed command and public views are used here."""

import csv
import json
import tarfile
from pathlib import Path

import pytest
from kit import Reply, command

RELEASE = Path(__file__).with_name("0.1.0.tar.xz")
RECORDED = json.loads(RELEASE.with_name("0.1.0.json").read_text())


@pytest.fixture
def old(tmp_path):
    """Unpacked where its path holds every character that SQL, a glob or a URL treats specially."""
    folder = tmp_path / "it's? *[1] {a,b} %41 #é"
    with tarfile.open(RELEASE) as archive:
        archive.extractall(folder, filter="tar")
    return folder / "project"


def sql(folder, query):
    return json.loads(command("sql", query, "--format", "json", cwd=folder).stdout)


def assert_as_recorded(folder):
    queries = RECORDED["queries"]
    lists = [
        f'(SELECT list(found ORDER BY found) FROM ({query["sql"]}) AS found) AS "{query["name"]}"' for query in queries
    ]
    (found,) = sql(folder, f"SELECT {', '.join(lists)}")
    for query in queries:
        assert found[query["name"]] == query["rows"], query["name"]


def test_it_opens_whole_before_any_run(old):
    assert_as_recorded(old)
    assert "Baking" in command("explain", "http://baking-1.example/3", cwd=old).stdout
    assert "run --no-crawl" in command("search", "baking", cwd=old, check=False).stderr

    rows = {query["name"]: query["rows"] for query in RECORDED["queries"]}
    for kind in ("dataset", "blocklist"):
        command("export", kind, cwd=old)
    dataset = (old / "exports" / "dataset.jsonl").read_text().splitlines()
    assert {json.loads(line)["url"] for line in dataset} == {row["url"] for row in rows["results"] if row["keep"]}
    blocked = (old / "exports" / "blocklist.txt").read_text().split()
    assert blocked == [row["host"] for row in rows["hosts"] if row["confirmed"]]
    command("export", "warc", "pages.warc", cwd=old)
    assert (old / "pages.warc").read_text().count("<h1>") == len(rows["pages"])


def test_the_next_night_downloads_nothing_and_changes_nothing(old, web):
    last_night = json.loads((old.parent / "web.json").read_text())
    web.update(last_night["pages"] | {url: Reply("", 410) for url in last_night["gone"]})
    command("run", cwd=old)

    statuses = {(entry.url, entry.status) for entry in web.log if entry.url in last_night["pages"]}
    assert statuses == {(url, 304) for url in last_night["pages"]}
    assert_as_recorded(old)
    night = (
        "SELECT status, trial, (SELECT count(*) FROM moved(2, 3)) AS moved, "
        "(SELECT list(text) FROM run_notes WHERE kind = 'attention') AS alerts FROM runs WHERE run_id = 3"
    )
    assert sql(old, night) == [{"status": "completed", "trial": False, "moved": 0, "alerts": None}]
    assert len(sql(old, "FROM similar_to('http://baking-1.example/3') LIMIT 2")) == 2


@pytest.mark.parametrize(("task", "table"), [("spam", "hosts.csv"), ("edits", "edits.csv")])
def test_its_trained_models_decide_as_they_did(old, task, table):
    assert_same_scores(command(task, "score", old.parent / table, cwd=old).stdout, RECORDED[f"{task} score"])


@pytest.mark.parametrize("method", ["gp", "gp-ensemble"])
def test_its_evolved_spam_models_decide_as_they_did(old, method):
    with tarfile.open(RELEASE.with_name("0.1.0-spam-models.tar.xz")) as archive:
        archive.extractall(old, filter="tar")
    found = command("spam", "score", old.parent / "hosts.csv", "--model-file", f"{method}.model", cwd=old)
    assert_same_scores(found.stdout, (old / f"{method}.csv").read_text(), within=1e-5)


def assert_same_scores(*tables, within=1e-3):
    found, recorded = (list(csv.DictReader(table.splitlines())) for table in tables)
    assert [row["decision"] for row in found] == [row["decision"] for row in recorded]
    assert [float(row["score"]) for row in found] == pytest.approx(
        [float(row["score"]) for row in recorded], abs=within
    )
