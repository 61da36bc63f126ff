"""A user's own middlewares, and logins."""

from contextlib import closing

import pytest
from kit import Reply, Web, command, page, redirect

from crawl_classify.store.errors import UserError

pytestmark = pytest.mark.usefixtures("backbone_only")

MIDDLEWARES = """
from pathlib import Path
from scrapy import Request, signals
from scrapy.exceptions import IgnoreRequest

class Mine:
    @classmethod
    def from_crawler(cls, crawler):
        mine = cls()
        crawler.signals.connect(mine.closed, signals.spider_closed)
        mine.log = Path(crawler.settings["OPTIONS"]["logs"][0])
        mine.team, mine.private = crawler.settings["TEAM"], crawler.settings["PRIVATE"]
        return mine

    def closed(self):
        self.log.write_text("closed")

    def process_request(self, request):
        request.headers["X-Team"] = self.team
        request.meta.update(dont_obey_robotstxt=True, addresses=["127.0.0.1"])
        elsewhere = {
            "to-private": self.private, "to-denied": "http://b.example/no", "to-file": "file:///no/such/file",
        }
        if (name := request.url.rpartition("/")[2]) == "dropped":
            raise IgnoreRequest
        if name in elsewhere:
            return Request(elsewhere[name], meta={"proxy": None} if name == "to-private" else {})

    def process_response(self, request, response):
        assert "X-Key" not in request.headers
        if request.url.endswith("/to-other"):
            return request.replace(url="http://b.example/yes")
        return response.replace(body=response.body.replace(b"draft", b"final"))

class Broken:
    def process_request(self, request):
        return 1 / 0
"""


def settings(project, text):
    project.write(project.settings, "[crawl]\ndelay_s = 0\n" + text)


def test_a_users_middleware_works_and_gets_round_no_guard(web, project, monkeypatch):
    paths = ("dropped", "to-private", "to-denied", "to-file", "to-other")
    web["http://a.example/"] = page("draft", *paths)
    web["http://b.example/robots.txt"], web["http://b.example/yes"] = "User-agent: *\nDisallow: /no", page("other")
    project.write("mine.py", MIDDLEWARES)
    monkeypatch.setenv("A_TOKEN", "HUSH")
    monkeypatch.setenv("A_LOG", str(project.folder / "log"))
    with closing(Web()) as intranet:
        settings(
            project,
            '[compute]\nprocesses = 1\n[crawl.scrapy.OPTIONS]\nlogs = ["${A_LOG}"]\n'
            f'[crawl.scrapy]\nTEAM = "blue"\nPRIVATE = "{intranet.origin}/"\nROBOTSTXT_OBEY = false\n'
            "DOWNLOADER_MIDDLEWARES = { mine.Mine = 999_999 }\n"
            '[crawl.logins."http://a.example"]\nheaders = { X-Key = "${A_TOKEN}" }',
        )
        assert "ROBOTSTXT_OBEY in [crawl.scrapy] has no effect" in project.run("http://a.example/")
    assert not intranet.log
    assert (project.folder / "log").read_text() == "closed"
    outcomes = project.mapping("SELECT split_part(url, '/', 4), outcome FROM fetches")
    assert [outcomes[path] for path in paths] == ["ignored", "private_address", "robots_denied", "invalid_url", "ok"]
    assert sorted(project.column("SELECT title FROM pages")) == ["final", "other"]
    assert {entry.headers["X-Team"] for entry in web.log} == {"blue"}
    assert all(("X-Key" in entry.headers) == ("a.example" in entry.url) for entry in web.log)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('scrapy.DOWNLOADER_MIDDLEWARES = { "mine.Broken" = 1 }', r"ZeroDivisionError.*process_request, line"),
        ('scrapy.DOWNLOADER_MIDDLEWARES = { "mine.Absent" = 1 }', "has no `Absent`"),
        ('scrapy.DOWNLOADER_MIDDLEWARES = ["mine.Mine"]', "a priority for each class"),
        ('scrapy.DOWNLOADER_MIDDLEWARES = { "mine.Mine" = 1e9 }', "a number up to"),
        (
            "scrapy = { CLOSESPIDER_TIMEOUT = 0.01, EXTENSIONS = { scrapy.extensions.closespider.CloseSpider = 1 } }",
            "closed the spider",
        ),
        ("scrapy.download_handlers = {}", "DOWNLOAD_HANDLERS cannot be set"),
        ('scrapy.DOWNLOAD_TIMEOUT = "soon"', r"\[crawl.scrapy\] failed"),
        ('logins."a.example".headers = { X-Key = "${NOT_SET}" }', "NOT_SET, which is not set"),
        ('logins."a.example/wiki".cookies = "c.txt"', "one origin, with no path"),
        ('logins."a.example".cookies = "mine.py"', "line 2: this is no cookie"),
        ('logins."a.example".cookies = "old.txt"', "only cookies that have expired"),
    ],
)
def test_a_mistake_is_named(web, project, text, message):
    project.write("mine.py", MIDDLEWARES)
    project.write("old.txt", "a.example\tFALSE\t/\tFALSE\t1000\tsession\tx")
    settings(project, text)
    web["http://a.example/"] = Reply(page("a", "/1"), delay_s=0.2)
    with pytest.raises(UserError, match=message):
        project.run("http://a.example/")


def test_a_login_reaches_its_origin_alone_and_is_stored_nowhere(web, project, monkeypatch):
    web["http://www.a.example/"] = page("a", "/out", "http://www.a.example:8080/", "http://b.example/")
    web["http://www.a.example/out"] = redirect("http://blog.a.example/", Set_Cookie="seen=1; Domain=a.example")
    lines = ["#HttpOnly_.a.example\tTRUE\t/\tFALSE\t4000000000.5\tsession\tHUSH1", "b.example FALSE / FALSE 0 b HUSH2"]
    project.write("cookies.txt", "\r\n".join(["\ufeff# Netscape HTTP Cookie File", "", *lines]))
    monkeypatch.setenv("A_TOKEN", "HUSH3")
    settings(
        project,
        '[crawl.logins."http://WWW.a.example/"]\ncookies = "cookies.txt"\nheaders.Authorization = "Bearer ${A_TOKEN}"',
    )
    project.write(project.seeds, "http://www.a.example/")
    done = command("run", "--project", project.folder)
    for entry in web.log:
        secrets = {value for value in entry.headers.values() if "HUSH" in value}
        assert secrets == ({"session=HUSH1", "Bearer HUSH3"} if "//www.a.example/" in entry.url else set())
    assert "http://blog.a.example/" in web.asked
    stored = [path for path in project.folder.rglob("*") if path.is_file() and path.name != "cookies.txt"]
    assert not any(b"HUSH" in data for data in [done.stderr.encode(), *(path.read_bytes() for path in stored)])
