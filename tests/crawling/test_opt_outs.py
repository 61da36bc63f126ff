import json
import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Folder, Reply, page, redirect

from crawl_classify.api import Project
from crawl_classify.cli import main
from crawl_classify.crawler.opt_outs import OriginFiles
from crawl_classify.crawler.origin_files import TDMREP_PATH

REASONS = "SELECT url, ai_opt_out_by FROM pages WHERE ai_opt_out"


def tdmrep(*rules):
    return json.dumps([{"location": location, "tdm-reservation": value} for location, value in rules])


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


def asked_for_tdmrep(web):
    hosts = sorted(entry.url.split("/")[2].partition(".")[0] for entry in web.log if entry.url.endswith(TDMREP_PATH))
    web.log.clear()
    return hosts


def test_every_signal_through_nights_exports_and_an_archive(project, web, days, backbone_only, tmp_path, capsys):
    cases = {
        "a.example/1": (meta("ROBOTS", "index, NoAI"), {}, "noai tag"),
        "a.example/2": (meta("robots", "noimageai"), {"X-Robots-Tag": "otherbot: noai"}, None),
        "a.example/3": ("", {"X-Robots-Tag": ["nosnippet", "noai"]}, "noai header"),
        "a.example/4": (meta("tdm-reservation", "1"), {"TDM-Reservation": "0"}, "TDM tag"),
        "a.example/5": ("", {"TDM-Reservation": "1"}, "TDM header"),
        "a.example/6": (meta("tdm-reservation", "0"), {"TDM-Reservation": "1"}, None),
        "b.example/closed": ("", {}, "tdmrep.json"),
        "b.example/open": ("", {}, None),
        "b.example/header": ("", {"TDM-Reservation": "0"}, None),
        "c.example/": ("", {}, "robots.txt"),
        "d.example/": ("", {}, None),
    }
    urls = {f"http://{name}": case for name, case in cases.items()}
    web.update({url: Reply(page(url, head=head), headers=headers) for url, (head, headers, _) in urls.items()})
    web[f"http://b.example{TDMREP_PATH}"] = redirect("/rules.json")
    web["http://b.example/rules.json"] = tdmrep(("/open", 0), ("/", 1))
    web["http://c.example/robots.txt"] = (
        "User-agent: *\nContent-Signal: search=yes, ai-train=no\nDisallow: /.well-known/"
    )
    web[f"http://d.example{TDMREP_PATH}"] = redirect("/home")
    project.run(*urls, "http://pageless.example/")
    expected = {url: reason for url, (*_, reason) in urls.items() if reason}
    assert project.mapping(REASONS) == expected
    assert "http://d.example/home" not in web.asked and asked_for_tdmrep(web) == ["a", "b", "d"]

    for flags, wanted, said in (
        ([], urls.keys() - expected, "Left out 6"),
        (["--include-opt-outs"], urls, "includes 6"),
    ):
        assert main(["export", "dataset", str(tmp_path / "d.jsonl"), "--project", str(project.folder), *flags]) == 0
        assert {json.loads(row)["url"] for row in (tmp_path / "d.jsonl").read_text().splitlines()} == set(wanted)
        assert said in capsys.readouterr().err
    assert main(["export", "warc", "--markdown", "--project", str(project.folder)]) == 1

    # Every page answers 304 from here on.
    web["http://d.example/robots.txt"] = "User-agent: *\nContent-Signal: ai-train=no"
    web["http://c.example/robots.txt"] = Reply("", 503, {"Retry-After": 0})
    web["http://b.example/rules.json"] = tdmrep(("/open", 1))
    web["http://a.example/2"].headers = {"X-Robots-Tag": "noai"}
    web["http://a.example/5"].headers = {}
    web[f"http://a.example{TDMREP_PATH}"] = tdmrep(("/", 1))
    assert project.night() == {} and asked_for_tdmrep(web) == ["b"]
    expected |= {"http://d.example/": "robots.txt", "http://a.example/2": "noai header"}
    expected["http://b.example/open"] = expected.pop("http://b.example/closed")
    assert project.mapping(REASONS) == expected

    days.pass_(7)
    web["http://b.example/rules.json"] = Reply("", 503, {"Retry-After": 0})
    project.run()
    assert asked_for_tdmrep(web) == ["a", "b", "d"]
    project.run(no_crawl=True)
    assert project.mapping(REASONS) == expected
    copy = Folder(tmp_path / "copy")
    copy.run(warc=Project(project.folder).export("warc").path)
    assert copy.mapping(REASONS) == expected


def test_metadata_that_depends_on_the_address_or_the_headers(project, web, backbone_only):
    head = '<base href="/docs/"><link rel="canonical" href="a?utm_source=x"><link rel="license" href="terms">'
    web["http://a.example/2020/05/17/a"] = page(
        "A", head=head, text="Some words.<br>Some words.<br># More words here..."
    )
    web["http://a.example/b"] = Reply(page("B"), headers={"Link": '</s.css>; rel=preload, </c>; rel="canonical"'})
    project.run(*web)
    assert project.sql("SELECT published_on, canonical_url, licence FROM pages ORDER BY url") == [
        (date(2020, 5, 17), "http://a.example/docs/a", "http://a.example/docs/terms"),
        (None, "http://a.example/c", None),
    ]
    measures = "words, lines, repeated_line_share, symbols_per_word, alphabetic_word_share, ellipsis_line_share"
    (found,) = project.sql(f"SELECT {measures} FROM text_quality WHERE url LIKE '%/a'")
    assert found == pytest.approx((9, 4, 1 / 4, 2 / 9, 8 / 9, 1 / 4))


@pytest.mark.parametrize(
    ("robots_txt", "refused"),
    [
        ("Content-signal: AI-Train = no", "/ /blog/a"),
        ("User-agent: *\n# Content-Signal: ai-train=no\nContent-Signal: search=no, ai-train=yes", ""),
        ("User-agent: *\nContent-Signal: ai-input=no\nContent-Signal: /blog/ ai-input=yes", "/"),
        ("User-agent: *\nContent-Signal: /*/a$ ai-train=no", "/blog/a"),
        ("User-agent: *\nAllow: /\nUser-agent: otherbot\nContent-Signal: ai-train=no", ""),
        ("User-agent: *\nUser-agent: otherbot\nContent-Signal: ai-train=no", "/ /blog/a"),
        ("User-agent: *\nContent-Signal: ai-train=no\nUser-agent: crawl-classify/1\nContent-Signal: ai-train=yes", ""),
    ],
)
def test_content_signals(robots_txt, refused):
    assert [
        path for path in ("/", "/blog/a") if OriginFiles(robots_txt).signals_no(f"http://a.example{path}")
    ] == refused.split()


@pytest.mark.parametrize(
    "text", ["<html>", "null", "[1, {}]", '[{"location": 1, "tdm-reservation": 1}]', "[" * 9999], ids=range(5)
)
def test_a_malformed_tdmrep_reserves_nothing(text):
    assert not OriginFiles(tdmrep=text).reserves("http://a.example/")


@given(st.text("ab/*", max_size=6), st.sampled_from(["", "$"]), st.text("ab/", max_size=8))
def test_patterns_match_as_their_regular_expressions_do(pattern, end, path):
    is_reserved = OriginFiles(tdmrep=tdmrep((f"/{pattern}{end}", 1))).reserves(f"http://a.example/{path}")
    assert is_reserved == bool(re.match(pattern.replace("*", ".*") + end, path))
