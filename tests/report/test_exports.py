import gc
import json
import os
from pathlib import Path

import duckdb
import pytest
from kit import Folder, Reply, page
from lxml import etree
from warcio.archiveiterator import ArchiveIterator

from crawl_classify.cli import main
from crawl_classify.crawler.sources.directories import links_with_labels
from crawl_classify.store.errors import UserError
from crawl_classify.store.reading import open_results


@pytest.fixture
def export(crawled, tmp_path):
    def run(kind, name, *flags, project=crawled, status=0):
        assert main(["export", kind, str(tmp_path / name), *flags, "--project", str(project.folder)]) == status
        return tmp_path / name

    return run


def test_the_dataset_holds_the_kept_pages(export, crawled):
    kept = crawled.mapping("SELECT url, main_text FROM pages JOIN results USING (url) WHERE keep")
    rows = map(json.loads, export("dataset", "kept.jsonl").read_text().splitlines())
    assert {row["url"]: row["text"] for row in rows} == kept
    assert dict(duckdb.read_parquet(str(export("dataset", "kept.parquet"))).project("url, text").fetchall()) == kept


def test_narrowing(export, crawled, capsys):
    rows = export("dataset", "some.jsonl", "--topic", "baking", "--where", "hop = 1 -- only").read_text().splitlines()
    wanted = crawled.column(
        "SELECT url FROM pages JOIN results USING (url) WHERE keep AND topic = 'Baking' AND hop = 1"
    )
    assert wanted and [json.loads(row)["url"] for row in rows] == sorted(wanted)
    for flags, message in ((["--topic", "Bak"], "Baking"), (["--cluster", "99"], "99"), (["--where", "nope"], "nope")):
        capsys.readouterr()
        assert not export("dataset", "none.jsonl", *flags, status=1).exists() and message in capsys.readouterr().err


def test_an_exported_archive_reads_back_as_the_same_pages(export, crawled, project, backbone_only):
    path = export("warc", "pages.warc.gz")
    with path.open("rb") as file:
        assert all(
            record.content_stream().read() is not None for record in ArchiveIterator(file, check_digests="raise")
        )
    project.run(warc=path)
    for query in ("SELECT url, title, text, noindex FROM pages ORDER BY url", "FROM links ORDER BY ALL"):
        assert project.sql(query) == crawled.sql(query)


def test_bookmarks_read_back_as_labelled_seeds(export, crawled):
    html = export("bookmarks", "directory.html").read_text()
    kept = crawled.mapping("SELECT url, coalesce(topic, '') FROM results WHERE keep")
    assert dict(links_with_labels(html, None)) == kept


def test_the_graph(export, crawled, markup):
    graph = etree.parse(export("graph", "links.gexf"))
    urls = {node.get("id"): node[0][0].get("value") for node in graph.iter("{*}node")}
    links = [(urls[edge.get("source")], urls[edge.get("target")]) for edge in graph.iter("{*}edge")]
    assert sorted(links) == crawled.sql(
        "SELECT DISTINCT source_url, target_url FROM links JOIN pages ON url = target_url "
        "WHERE source_url <> target_url ORDER BY ALL"
    )
    assert markup in {node.get("label") for node in graph.iter("{*}node")}


def test_the_block_list_holds_no_unconfirmed_verdict_of_the_rules(export, copy):
    copy.write(copy.spam_labels, "host,label\nodd.example,spam\n")
    copy.run(no_crawl=True)
    assert len(copy.column("SELECT host FROM host_spam WHERE is_spam AND basis = 'heuristic'")) > 1
    assert export("blocklist", "hosts.txt", project=copy).read_text() == "odd.example\n"


def test_a_labelled_host_is_blocked_until_its_label_goes(export, project, web):
    def blocked(*flags):
        return export("blocklist", "hosts.txt", *flags, project=project).read_text().split()

    web.update({f"http://{name}.example/": page(name) for name in ("a", "www.left", "down")})
    labels = "left.example,spam\ndown.example,spam\nnever.example,spam\nfine.example,nonspam\nb.example/page,spam\n"
    project.write(project.spam_labels, labels)
    project.run("a.example", "www.left.example", "down.example")
    assert blocked() == ["down.example", "never.example", "www.left.example"]

    web["http://down.example/"] = Reply("", 410)
    project.run("a.example", "down.example")
    assert project.column("SELECT host FROM host_spam") == ["a.example"]
    assert blocked() == blocked("--where", "language = 'en'") == ["down.example", "never.example", "www.left.example"]
    assert blocked("--where", "results.host LIKE 'n%'") == ["never.example"]

    project.write(project.spam_labels, "left.example,spam\ndown.example,nonspam\n")
    project.run()
    assert blocked() == ["www.left.example"]


def test_every_run_writes_the_exports_of_the_settings(project: Folder, web):
    web.update({"http://a.example/": page("A &lt;i>", "/b"), "http://a.example/b": page("B")})
    project.settings.write_text(
        '[crawl]\ndelay_s = 0\n[exports]\nbookmarks = "out/pages.html"\ngraph = "seeds.csv/links.gexf"\n'
        '[exports.queries]\n"broken.csv" = "SELECT nothing"\n"titles.csv" = "SELECT title FROM pages ORDER BY 1"\n'
        '"seeds.csv" = "SELECT 1"'
    )
    message = project.run("a.example")
    assert (project.folder / "titles.csv").read_text() == "title\nA <i>\nB\n"
    assert "A &lt;i&gt;" in (project.folder / "out/pages.html").read_text()
    assert message.count("was not written") == 3 and "broken.csv of [exports]" in project.report.read_text()
    assert project.seeds.read_text() == "a.example\n"
    assert "a trial leaves the files" in project.run(hops=0)
    assert (project.folder / "titles.csv").read_text() == "title\nA <i>\nB\n"


def test_a_wrong_ending_in_the_settings_costs_no_crawl(project, web):
    project.set(exports={"dataset": "pages.doc"})
    with pytest.raises(UserError, match=r"`dataset` under \[exports\].*\.parquet"):
        project.run("a.example")
    assert not web.asked


def test_an_export_never_replaces_the_list_of_forgotten_hosts(copy, capsys):
    copy.write(copy.forgotten, "erased.example\n")
    assert main(["export", "blocklist", str(copy.forgotten), "--project", str(copy.folder)]) == 1
    assert "own files" in capsys.readouterr().err and copy.forgotten.read_text() == "erased.example\n"


def test_exports_take_their_memory_from_the_settings(export, copy, capsys):
    has_limit = "current_setting('memory_limit') = '953.6 MiB' AND current_setting('threads') <= 2"
    copy.set(compute={"memory_gb": 2})
    assert export("dataset", "all.jsonl", "--where", has_limit, project=copy).read_text()

    too_much = "(SELECT len(list(repeat('x', 1000000 + range % 2))) FROM range(3000)) > 0"
    assert not export("dataset", "none.jsonl", "--where", too_much, project=copy, status=1).exists()
    assert "Raise [compute] memory_gb" in capsys.readouterr().err

    copy.write(copy.settings, "not TOML")
    assert export("blocklist", "hosts.txt", project=copy).read_text()


def test_a_runs_exports_have_the_limit_too(project, web, only_stages):
    only_stages("report")
    web["http://a.example/"] = page("A")
    project.set(compute={"memory_gb": 2})
    project.set(**{"exports.queries": {'"limit.csv"': "SELECT current_setting('memory_limit') AS size"}})
    project.run("a.example")
    assert (project.folder / "limit.csv").read_text() == "size\n953.6 MiB\n"


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_reader_spills_where_it_can_write_and_leaves_nothing(copy, monkeypatch, is_writable):
    abandoned = copy.write(".state/spill-old/rows.tmp", "").parent
    os.utime(abandoned, (0, 0))
    if not is_writable:  # File modes would not stop root.
        monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(copy.folder))
    with open_results(copy, memory_gb=0.05) as connection:
        connection.execute("CREATE TEMP TABLE large AS SELECT hash(range) FROM range(10000000)")
        spill = Path(connection.execute("SELECT path FROM duckdb_temporary_files()").fetchall()[0][0]).parent
    del connection
    gc.collect()
    assert spill.is_relative_to(copy.state) == is_writable != abandoned.exists() and not spill.exists()
