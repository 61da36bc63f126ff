"""Today's parser reads the pages of release 0.1.0 differently. That is no change, and hides none."""

import json
import tarfile
from pathlib import Path

import pytest
from kit import page, prose, write_warc

HOME = "http://a.example/"
NEW = "The loaf rests for an hour after it leaves the oven."
TEXTS = "SELECT url, text FROM pages"


@pytest.mark.parametrize("source", ["stored", "304", "whole answers", "archive"])
def test_only_a_real_change_is_reported(source, project, web, vandalism_only, tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0-markup.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="tar")
    project.settings.unlink()
    (tmp_path / ("archived" if source == "archive" else "crawled")).replace(project.folder)
    pages, released = json.loads((tmp_path / "markup.json").read_text()), project.mapping(TEXTS)
    pages[f"{HOME}code"] = pages[f"{HOME}code"].replace("<ul>", f"<p>{NEW}</p><ul>")
    web.update(pages)
    web.etags = source == "304"
    flags = {"stored": {"no_crawl": True}, "archive": {"warc": write_warc(tmp_path / "pages.warc", pages)}}
    events = project.night(**flags.get(source, {}))

    # The release took this scan, which is served as text/html, for a page.
    assert events == ({} if source == "stored" else {f"{HOME}code": "changed", f"{HOME}scan": "out_of_reach"})
    changes = project.sql("SELECT inserted_text, removed_text FROM page_changes WHERE change = 'changed'")
    assert changes == ([] if source == "stored" else [(NEW, "")])
    assert project.sql("FROM run_notes WHERE kind = 'attention'") == project.sql("FROM suspect_changes") == []
    assert project.column("SELECT url FROM pages WHERE failing_since NOTNULL") == []
    assert project.column("SELECT url FROM pages WHERE last_changed > first_seen") == [f"{HOME}code"] * len(changes)
    assert sum(text != released[url] for url, text in project.mapping(TEXTS).items()) >= 3
    assert project.column("SELECT url FROM pages WHERE media_type = 'application/pdf'") == [f"{HOME}report"]
    downloaded = {entry.url for entry in web.log if entry.status == 200}
    assert downloaded == {"304": {f"{HOME}code", f"{HOME}scan"}, "whole answers": set(pages)}.get(source, set())


def test_verdicts_that_only_a_new_reading_brings_send_no_alert(project, only_stages):
    only_stages("spam", "clusters")
    pages = {f"http://a.example/{n}": page("Page", text=prose(n, 80, f"s{n % 2}")) for n in range(16)}
    pages |= {f"http://b.example/{n}": f"<div><p>{prose(n, 80, 'new')}</div>" for n in range(8)}
    pages["http://pills.example/"] = f"<div><p>{'cheap pills online pharmacy best price ' * 30}</div>"
    archive = write_warc(project.folder / "pages.warc", pages)
    project.set(crawl={"ignore_selectors": ["div"]})
    project.run(warc=archive)
    project.set(crawl={"ignore_selectors": []})
    summary = project.run(warc=archive, recluster=True)
    assert "note: 1 new spam host" in summary and "note: 1 new cluster" in summary and "attention" not in summary
