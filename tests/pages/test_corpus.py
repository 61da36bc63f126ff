"""Main text, duplicates and the column `keep`."""

import pytest
from kit import page, prose, write_warc

pytestmark = pytest.mark.usefixtures("backbone_only")


def test_main_text_is_without_menus_and_what_the_site_repeats(project, tmp_path):
    frame = f"<div>{prose('about us', 200)}</div><nav><a href=/>Home</a></nav>"
    pages = {f"http://a.example/{n}": page(f"T{n}", text=prose(n, 12), extra=frame) for n in range(5)}
    project.run(warc=write_warc(tmp_path / "a.warc", pages))
    assert project.column("SELECT main_text FROM pages ORDER BY url") == [f"T{n}\n{prose(n, 12)}" for n in range(5)]
    assert project.column("SELECT count(*) FROM results WHERE keep") == [5]


def test_keep_joins_duplicates_quality_and_noindex(project, tmp_path):
    text = prose("article", 400)
    pages = {
        "http://a.example/": page("Article", text=text),
        "http://a.example/exact": page("Article", text=text),
        "http://b.example/near": page("Article", text=text, extra="<p>Copied from another site, with thanks.</p>"),
        "http://b.example/half": page("Article", text=text[: len(text) // 2] + prose("other", 200)),
        "http://c.example/hidden": page("Hidden", head='<meta name="ROBOTS" content="NoIndex, follow">'),
        "http://c.example/short1": page("Hours", text="Open on Mondays."),
        "http://c.example/short2": page("Hours", text="Open on Fridays."),
        "http://d.example/": page("Not found", text=""),
    }
    project.run(warc=write_warc(tmp_path / "a.warc", pages))
    assert project.mapping("SELECT url, drop_reason FROM results WHERE NOT keep") == {
        **{"http://a.example/exact": "duplicate", "http://b.example/near": "duplicate"},
        **{"http://c.example/hidden": "noindex", "http://d.example/": "not_found"},
    }
    assert project.column("SELECT DISTINCT duplicate_of FROM pages WHERE duplicate_of NOTNULL") == ["http://a.example/"]


def test_the_template_leaves_code_tables_and_headings_whole(project, tmp_path):
    shared = "<h2>Usage</h2><pre>f(\n  {0}\n)</pre><table><tr><th>Name<th>Size<tr><td>a<td>{0}</table>"
    pages = {
        f"http://a.example/{n}": f"<main><h1>T{n}</h1><p>{prose(n, 90)}{shared.format(n)}<p>{prose('ad', 30)}</main>"
        for n in range(4)
    }
    project.run(warc=write_warc(tmp_path / "a.warc", pages))
    assert project.column("SELECT markdown FROM pages ORDER BY url") == [
        f"# T{n}\n\n{prose(n, 90)}\n\n## Usage\n\n```\nf(\n  {n}\n)\n```\n\n| Name | Size |\n|---|---|\n| a | {n} |"
        for n in range(4)
    ]


def test_boilerplate_makes_no_duplicate_and_the_canonical_page_is_the_original(project, tmp_path):
    text, canonical = prose("article", 200), '<link rel=canonical href="http://b.example/the/long/address">'
    shells = ["<a href=#main>Skip to content</a>", "<p>Skip to content", f"<footer>{prose('legal', 60)}</footer>"]
    pages = {
        "http://a.example/": page("Article", text=text, head=canonical),
        "http://b.example/the/long/address": page("Article", text=text),
        **{
            f"http://{host}{n}.example/": f"<title>{host}</title>{shell}"
            for n, shell in enumerate(shells)
            for host in "cd"
        },
    }
    project.run(warc=write_warc(tmp_path / "a.warc", pages))
    assert project.mapping("SELECT url, duplicate_of FROM pages WHERE duplicate_of NOTNULL") == {
        "http://a.example/": "http://b.example/the/long/address"
    }
