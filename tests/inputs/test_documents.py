"""PDFs through whole runs."""

import json
from datetime import date

import pytest
from kit import Folder, Reply, page, prose
from kit.pdf import PASSWORD, PICTURE, Line, lines, pdf

from crawl_classify.api import Project
from crawl_classify.cli import main
from crawl_classify.store.errors import UserError

HOME = "http://a.example/"


def report(subject, last="It ends here.", made="D:20210304"):
    body = lines([prose((subject, number), 9, subject)[:-1] for number in range(9)])
    page = [Line(f"On {subject}", 72, 160, 20), *body, Line(last, 72, 400), Line("More", 72, 440, link="/more")]
    return pdf(page, CreationDate=made)


def served(body, content_type="application/pdf"):
    return Reply(body, headers={"Content-Type": content_type})


def test_pdfs_through_a_crawl_a_night_and_an_archive(project, web, vandalism_only, tmp_path, capsys):
    files = {
        "rye.pdf": served(report("rye")),
        "mislabelled": served(report("oats"), "text/html"),
        "get?id=1": served(report("rice"), "application/octet-stream"),
        "any": served(page("Any type"), "*/*"),
        "scan.pdf": served(pdf(PICTURE)),
        "locked.pdf": served(pdf(lines(["Secret"]), trailer=PASSWORD)),
        "cut.pdf": served(report("rye")[:200]),
    }
    web.update({HOME: page("Home", *files), f"{HOME}more": page("More")} | {HOME + name: files[name] for name in files})
    project.run(HOME)
    outcomes = project.mapping("SELECT url[18:], outcome FROM fetches WHERE outcome <> 'ok'")
    assert outcomes == {"scan.pdf": "scanned_document", "locked.pdf": "locked_document", "cut.pdf": "broken_document"}
    assert project.sql("SELECT title, published_on FROM pages WHERE media_type = 'application/pdf' ORDER BY 1") == [
        (f"On {subject}", date(2021, 3, 4)) for subject in ("oats", "rice", "rye")
    ]
    assert project.column("SELECT hop FROM pages WHERE title IN ('Any type', 'More') ORDER BY 1") == [1, 2]
    assert (
        project.column("SELECT words > 81 FROM text_quality JOIN pages USING (url) WHERE title LIKE 'On %'")
        == [True] * 3
    )
    for name, said in (("rye.pdf", "application/pdf"), ("scan.pdf", "is a scan")):
        assert main(["explain", HOME + name, "--project", str(project.folder)]) == 0 and said in capsys.readouterr().out

    web[f"{HOME}rye.pdf"] = served(report("rye", "It costs 12 euros."))
    web[f"{HOME}mislabelled"] = served(report("oats", made="D:20220101"))
    web[f"{HOME}get?id=1"] = served(report("rice")[:200])
    assert project.night() == {f"{HOME}rye.pdf": "changed"}
    assert project.column("SELECT inserted_text FROM page_changes WHERE change = 'changed'") == ["It costs 12 euros."]
    assert project.column("SELECT title FROM pages WHERE failing_since NOTNULL") == ["On rice"]

    dataset = Project(project.folder).export("dataset").path.read_text().splitlines()
    assert [json.loads(row)["media_type"] for row in dataset].count("application/pdf") == 3
    archive, copy = Project(project.folder).export("warc").path, Folder(tmp_path / "copy")
    copy.run(warc=archive)
    pages = "SELECT url, media_type, title, text, published_on FROM pages ORDER BY url"
    assert copy.sql(pages) == project.sql(pages)
    copy.set(crawl={"documents": ["html"]})
    copy.run(warc=archive)
    assert copy.column("SELECT DISTINCT media_type FROM pages") == ["text/html"]
    project.set(crawl={"documents": ["html"]})
    web.log.clear()
    project.run(HOME, f"{HOME}mislabelled")
    assert (
        project.column("SELECT DISTINCT media_type FROM pages") == ["text/html"] and f"{HOME}rye.pdf" not in web.asked
    )


def test_a_download_that_is_no_pdf_is_stopped_at_its_first_bytes(project, web, backbone_only):
    web.update({HOME: page("Home", "big"), f"{HOME}big": served(b"x" * 2**21, "application/octet-stream")})
    project.set(crawl={"max_body_mb": 1})
    project.run(HOME)
    assert project.column("SELECT outcome FROM fetches ORDER BY hop") == ["ok", "not_html"]


@pytest.mark.parametrize(("documents", "message"), [(["html", "docx"], "html, pdf"), (["pdf"], '"html" is needed')])
def test_the_setting_is_checked(project, documents, message):
    project.set(crawl={"documents": documents})
    with pytest.raises(UserError, match=message):
        project.run(HOME)
