"""`classify`, on the first night of the demo's web."""

import csv
import gzip
import shutil
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path

import pytest
from kit import Folder, Reply, command, page, redirect, write_warc

from crawl_classify.api import Project, UserError
from crawl_classify.cli.demo import web as demo
from crawl_classify.flows import lifecycle

SUBJECTS = ("Baking", "Astronomy", "Gardening", "Cycling")
NEW = {
    f"http://{host}/new-{subject}": demo.page(host, f"On {subject}", demo.prose(subject, host), [])
    for subject, host in zip(SUBJECTS, ("flour-hour.example", "b.example", "c.example", "d.example"), strict=True)
}
BREAD, STARS, *_ = NEW.values()


@pytest.fixture(scope="module")
def trained(tmp_path_factory, _workers):
    folder, night = Folder(tmp_path_factory.mktemp("classify")), demo.demo_web(1)
    folder.write(folder.topic_labels, "\n".join(map(",".join, [("url", "label"), *night.seeds])))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_workers, "stop_idle", lambda: None)
        patch.setattr(lifecycle, "workers_for", lambda *_: nullcontext(_workers))
        folder.run(warc=write_warc(folder.folder / "pages.warc", night.pages))
    return folder


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.folder.rglob("*")}


def test_it_agrees_with_a_run_whatever_else_is_in_the_batch(trained, project):
    night = demo.demo_web(1)
    labelled, other = trained.column(
        "SELECT min(url) FROM page_topics GROUP BY label NOTNULL ORDER BY label NOTNULL DESC"
    )
    pages = [*NEW.items(), (labelled, STARS), night.pages[other], *[STARS] * 300]
    *found, changed, same = Project(trained.folder).classify(pages)[: len(NEW) + 2]
    assert [row.topic for row in found] == [*SUBJECTS[:3], None]
    (alone,) = Project(trained.folder).classify([pages[0]])
    assert (alone.confidence, alone.reasons) == (pytest.approx(found[0].confidence, abs=1e-5), found[0].reasons)
    assert "by your label" in changed.reasons[0]

    shutil.copytree(trained.folder, project.folder, symlinks=True, dirs_exist_ok=True)
    archive = write_warc(project.folder / "pages.warc", night.pages | NEW)
    assert "trained in run 1" in project.run(warc=archive)
    query = "FROM results JOIN page_topics t USING (url) SELECT t.topic, best_topic, cluster_name, confidence"
    for url, row in zip([*NEW, other], [*found, same], strict=True):
        ((*names, confidence),) = project.sql(f"{query} WHERE url = ?", url)
        assert [row.topic, row.best_topic, row.cluster_name] == names
        assert row.confidence == pytest.approx(confidence, abs=0.02)
        assert f"Terms: {', '.join(Project(project.folder).explain(url)['topic']['terms'])}" in row.reasons


def test_addresses_follow_the_crawlers_rules_while_a_run_holds_the_project(trained, web):
    a = "http://a.example/"
    web[a + "robots.txt"] = Reply("User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"})
    web.update({a + "old": redirect("/bread"), a + "bread": BREAD.replace("<ul>", '<a href="/more">More</a><ul>')})
    web[a + "inside"], web[a + "private"] = redirect(web.origin), STARS
    trained.write("forgotten.txt", "gone.example\n")
    labels = trained.topic_labels.read_text()
    trained.write(trained.topic_labels, f"{labels}\n{a}stars,gardening")
    web[a + "stars"] = STARS
    addresses = [
        a + "old?token=4f9a8b7c6d5e4f3a2b1c0d9e",
        a + "private",
        a + "absent",
        a + "inside",
        "http://gone.example",
    ]
    web[addresses[0]] = web[a + "old"]
    with trained.locked():
        before = files_of(trained)
        bread, *others, stars = Project(trained.folder).classify([*addresses, a + "stars"])
        assert files_of(trained) == before
    trained.forgotten.unlink()
    trained.write(trained.topic_labels, labels)
    assert (stars.topic, stars.confidence) == ("Gardening", 1)
    assert (bread.source, bread.topic) == (a + "old", "Baking")
    for row, words in zip(others, ("robots.txt", "(404)", "private address", "forgotten.txt"), strict=True):
        assert words in row.problem and row.topic is None
    assert not {a + "private", a + "more"} & set(web.asked)


def test_every_kind_of_document(trained, tmp_path):
    text = "\n".join(demo.prose("Baking", "text"))
    files = {
        "page.html.gz": gzip.compress(BREAD.encode()),
        "wide.html": BREAD.encode("utf-16"),
        "notes.txt": f"If a <b then\n{text} </script>".encode("windows-1252"),
    }
    for name, body in files.items():
        (tmp_path / name).write_bytes(body)
    readable = [*tmp_path.iterdir(), str(tmp_path / "wide.html"), text, BREAD.encode(), BytesIO(BREAD.encode())]
    unreadable = {" ": "empty", b"\x89PNG\0\0": "not HTML", "absent.html": "no such file", tmp_path: "directory"}
    unreadable |= {"ftp://a.example/": "not an http", "<div>" * 100_000: "nest", b"%PDF-1.7 cut": "damaged"}
    unreadable |= {b"WARC/1.1\r\n": "--warc", "http://": "not an http", Path("me:secret@a.example/"): "no such file"}
    rows = Project(trained.folder).classify([*readable, *unreadable, page("Log in", text='<input type="password">')])
    assert [row.topic for row in rows[: len(readable)]] == ["Baking"] * len(readable)
    for row, words in zip(rows[len(readable) :], unreadable.values(), strict=False):
        assert words in row.problem
    assert "secret" not in repr(rows)
    assert rows[-1].reasons[0] == "A run would not keep it: it is a login page."


def test_the_command(trained, tmp_path):
    (tmp_path / "=stars.html").write_text(STARS.replace("On Astronomy", "=1+1\x1b[2J"))
    arguments = "classify", "-", "=stars.html", "absent", "--project", trained.folder, "--format", "csv"
    done = command(*arguments, input=BREAD, cwd=tmp_path, check=False)
    bread, stars, absent = csv.DictReader(done.stdout.splitlines(keepends=True))
    assert list(bread)[:5] == ["source", "topic", "best_topic", "confidence", "cluster_name"]
    assert (bread["topic"], stars["source"], absent["topic"]) == ("Baking", "'=stars.html", "")
    assert "Neighbour:" in bread["reasons"] and "\x1b" not in done.stdout
    assert done.returncode == 1 and "absent was not read" in done.stderr


def test_it_says_how_to_get_a_model(project, web, only_stages):
    only_stages("topics", "clusters")
    with pytest.raises(UserError, match=r"no model yet.*descriptions\.csv"):
        Project(project.folder).classify(BREAD)
    for subject in SUBJECTS[:2]:
        web.update(
            {f"http://{subject}.example/{n}".lower(): page("", text=" ".join(demo.prose(subject, n))) for n in "abcdef"}
        )
    project.run(*web)
    (row,) = Project(project.folder).classify(BREAD)
    assert row.topic is None and row.cluster_name and "no topics yet" in row.reasons[0]

    project.write(project.descriptions, "topic,description\nBaking,Bread and dough in an oven\nSky,Stars and planets")
    project.run(no_crawl=True)
    assert [row.best_topic for row in Project(project.folder).classify([BREAD, STARS])] == ["Baking", "Sky"]
    project.descriptions.unlink()
    project.run(warc=write_warc(project.folder / "pages.warc", web))
    assert Project(project.folder).classify(BREAD)[0].best_topic is None
    shutil.rmtree(project.models)
    with pytest.raises(UserError, match="run --no-crawl"):
        Project(project.folder).classify(BREAD)
