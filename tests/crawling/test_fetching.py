"""Politeness, and what the crawler never does."""

import gzip
import time
from contextlib import closing
from itertools import pairwise

import pytest
from kit import Reply, Web, command, page, redirect

from crawl_classify.crawler.address_guard import names_private_address, public_only
from crawl_classify.crawler.outcomes import DownloadError

pytestmark = pytest.mark.usefixtures("backbone_only")


def gaps(web, host):
    times = sorted(entry.at for entry in web.log if f"//{host}/" in entry.url)
    return [later - earlier for earlier, later in pairwise(times)]


def test_robots_txt_as_rfc_9309_has_it(web, project):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: Crawl-Classify\nDisallow: /no\nAllow: /no/yes\nDisallow: /*.php$"
    web["http://down.example/robots.txt"] = Reply("", 503)
    web["http://drops.example/robots.txt"] = lambda request: None
    web["http://absurd.example/robots.txt"] = "User-agent: *\nCrawl-delay: 86400"
    web["http://ruled.example/robots.txt"] = redirect("/moved/robots.txt")
    web["http://ruled.example/moved/robots.txt"] = "\ufeff" + rules
    for host in ("down", "drops", "absurd", "none", "ruled"):
        web[f"http://{host}.example/"] = page(host, *(["/no", "/no/yes", "/a.php"] if host == "ruled" else []))
    project.set(crawl={"contact": "me@mine.example"})
    project.run(*(f"{host}.example" for host in ("down", "drops", "absurd", "none", "ruled")))
    assert sorted(web.asked) == ["http://none.example/", "http://ruled.example/", "http://ruled.example/no/yes"]
    found = project.outcomes()
    assert [found[f"http://{host}.example/"] for host in ("down", "drops", "absurd")] == [
        *("robots_unreachable", "connection_error", "max_delay_s")
    ]
    assert found["http://ruled.example/no"] == found["http://ruled.example/a.php"] == "robots_denied"
    (agent,) = {entry.headers["User-Agent"] for entry in web.log}
    assert agent.startswith("crawl-classify/")
    assert "me@mine.example" in agent


def test_delays_hold_across_hops_and_a_slow_host_holds_up_no_other(web, project):
    web["http://slow.example/robots.txt"] = "User-agent: *\nCrawl-delay: 2"
    web["http://slow.example/"], web["http://slow.example/1"] = page("slow", "/1"), page("1", "/2")
    web["http://quick.example/"], web["http://quick.example/1"] = page("quick", "/1"), page("q1", "/2")
    project.set(crawl={"delay_s": 0.2})
    project.run("slow.example", "quick.example")
    assert len(gaps(web, "slow.example")) == len(gaps(web, "quick.example")) == 4  # The last is tdmrep.json.
    assert min(gaps(web, "slow.example")) > 1.98
    assert min(gaps(web, "quick.example")) > 0.19
    assert web.asked.index("http://quick.example/2") < web.asked.index("http://slow.example/2")


def test_retry_after_is_waited_for(web, project):
    replies = iter([Reply("", 429, {"Retry-After": 2}), page("a")])
    web["http://a.example/"] = lambda request: next(replies)
    web["http://b.example/"] = Reply("", 429, {"Retry-After": 99999})
    project.run("a.example", "b.example")
    assert gaps(web, "a.example")[1] >= 2  # The backoff alone would be 1 s.
    assert project.column("SELECT title FROM pages") == ["a"]
    assert web.asked.count("http://b.example/") == 1


@pytest.mark.parametrize(
    "host",
    ["127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "[::1]", "[fd00::1]", "[fe80::1]",
     "[::ffff:10.0.0.1]", "[64:ff9b::a00:1]", "localhost", "a.localhost."],
)  # fmt: skip
def test_private_addresses_are_known(host):
    assert names_private_address(host)


def test_a_name_is_refused_if_any_of_its_addresses_is_private():
    assert not names_private_address("example.org")
    public_only(["93.184.216.34"], "example.org")
    with pytest.raises(DownloadError):
        public_only(["93.184.216.34", "10.0.0.1"], "example.org")


def test_a_public_page_leads_to_no_private_address_but_a_seed_or_setting_does(web, project):
    project.set(compute={"processes": 1})
    with closing(Web()) as intranet:
        intranet["/"] = page("intranet")
        by_name = intranet.origin.replace("127.0.0.1", "localhost")
        web["http://a.example/"] = page("a", f"{intranet.origin}/", f"{by_name}/", "/r", "/f")
        web["http://a.example/r"], web["http://a.example/f"] = redirect(f"{intranet.origin}/x"), redirect("file:///x")
        bookmarks = f'<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="{intranet.origin}/b">b</A>'
        summary = project.run(bookmarks + '<DT><A HREF="http://a.example/">a</A></DL>')
        assert not intranet.log
        assert list(project.outcomes().values()).count("private_address") == 4
        assert f"{intranet.origin}/b" in summary
        project.set(crawl={"private_origins": [intranet.origin]})
        project.run()
        assert "intranet" in project.column("SELECT title FROM pages")


def test_a_seeds_secret_is_used_and_stored_nowhere(web, project, tmp_path):
    web["http://a.example/?token=HUSH1&page=2"] = page("a", "/b?access_token=HUSH2", "http://b.example/")
    web["http://b.example/"] = page("b")
    (tmp_path / "seeds.txt").write_text("http://me:HUSH3@a.example/?token=HUSH1&page=2\n")
    done = command("run", "--project", project.folder, "--seeds", tmp_path / "seeds.txt")
    assert project.column("SELECT url FROM pages ORDER BY url") == ["http://a.example/?page=2", "http://b.example/"]
    assert {"a.example" in entry.url for entry in web.log if "Authorization" in entry.headers} == {True}
    tables = project.column("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'internal'")
    everything = [
        done.stderr,
        project.report.read_text(),
        *(str(project.sql(f"FROM internal.{name}")) for name in tables),
    ]
    assert "HUSH" not in " ".join(everything)


def test_caps_on_a_response_hold_and_are_named(web, project):
    def endless(request, pause_s=0):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        try:
            while True:
                request.wfile.write(b"<p>" + b"x" * (1 if pause_s else 65536))
                time.sleep(pause_s)
        except OSError:
            return

    paths = ["/endless", "/drip", "/bomb", "/nested", "/r0", "/image"]
    web["http://a.example/"] = page("a", *paths)
    web["http://a.example/endless"], web["http://a.example/drip"] = endless, lambda request: endless(request, 0.1)
    web["http://a.example/bomb"] = Reply(gzip.compress(bytes(1 << 24)) * 64, headers={"Content-Encoding": "gzip"})
    web["http://a.example/nested"] = "<div>" * 100_000
    web["http://a.example/image"] = Reply(b"GIF89a", headers={"Content-Type": "image/gif"})
    web.update({f"http://a.example/r{number}": redirect(f"/r{number + 1}") for number in range(15)})
    project.set(crawl={"max_body_mb": 2, "timeout_s": 1.5, "max_redirects": 3})
    project.run("a.example")
    found = [project.outcomes()[f"http://a.example{path}"] for path in paths]
    assert found == ["max_body_mb", "timeout", "max_body_mb", "max_nesting", "max_redirects", "not_html"]


def test_encodings_give_the_right_text(web, project):
    def declared(text, encoding, in_header):
        head = "" if in_header else f"<meta charset={encoding}>"
        return Reply(
            f"{head}<p>{text}".encode(encoding),
            headers={"Content-Type": "text/html" + f"; charset={encoding}" * in_header},
        )

    texts = {"shift_jis": "日本語のページ", "gbk": "中文网页", "windows-1251": "Русская страница"}
    expected = {}
    for encoding, text in texts.items():
        for in_header in (True, False):
            web[url := f"http://a.example/{encoding}{in_header}"] = declared(text, encoding, in_header)
            expected[url] = text
    web["http://a.example/bom"], expected["http://a.example/bom"] = Reply("<p>é".encode("utf-16")), "é"
    web["http://a.example/odd"], expected["http://a.example/odd"] = "<p>a\0b &#xD800;", "ab \ufffd"
    # As in a browser, one wrong byte costs one character only if the page says that it is UTF-8.
    stray = "<p>Le café ouvre dès l’aube.<p>".encode() + b"\xa9 1998"
    for name, kind, encoding in (("declared", "text/html; charset=utf-8", "utf-8"), ("bare", "text/html", "cp1252")):
        web[url := f"http://a.example/stray-{name}"] = Reply(stray, headers={"Content-Type": kind})
        expected[url] = stray.decode(encoding, "replace").removeprefix("<p>").replace("<p>", "\n")
    project.run(*expected)
    assert project.mapping("SELECT url, text FROM pages") == expected


def test_when_every_seed_fails_the_last_results_stay(web, project):
    web["http://a.example/"] = page("a")
    project.run("a.example", "b.example")
    published = project.results.resolve()
    web["http://a.example/"] = Reply("", 500)
    done = command("run", "--project", project.folder, check=False)
    assert done.returncode == 1
    assert "HTTP 500" in done.stderr
    assert "HTTP 404" in done.stderr
    assert project.results.resolve() == published


def test_hosts_whose_robots_txt_redirects_to_one_share_its_answer(web, project):
    web["http://rules.example/robots.txt"] = "User-agent: crawl\nAllow: /\n\nUser-agent: *\nDisallow: /no"
    for number in range(10):
        web[f"http://h{number}.example/robots.txt"] = redirect("http://rules.example/robots.txt")
        web[f"http://h{number}.example/"] = page(number, "/no")
    project.run(*(f"h{number}.example" for number in range(10)))
    assert list(project.outcomes().values()).count("robots_denied") == 10
    assert len(gaps(web, "rules.example")) <= 1  # Once for each worker.
