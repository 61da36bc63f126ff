"""The fast parser, held to Beautiful Soup and to what a visitor sees."""

import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import page, prose

from crawl_classify.features.documents.html_scan import MARK_HIDDEN, MARK_NOFOLLOW
from crawl_classify.features.documents.parse import MAX_NESTING, TooDeepError, parse

words = st.sampled_from(
    ["alpha ", "&amp;lt;", " βήτα", "&lt;b&gt;", "日本語", "a&nbsp;b", '"', "\n", " ", "<!-- <p>x -->"]
)
trees = st.recursive(
    words | st.sampled_from(["<br>", '<a href="/x?a=1&amp;b=2">link</a>', "<script>if (a<b) f('<p>')</script>"]),
    lambda inner: st.builds(
        lambda tag, children: f"<{tag} class='c>'>{''.join(children)}</{tag}>",
        st.sampled_from(["div", "span", "b", "section", "pre", "nav", "em"]),
        st.lists(inner, max_size=4),
    ),
)
SOUP = re.split(
    r"\|",
    "<|>|</|<!--|-->|<?|\"|'|=|&|&n|\0|\n| |x|é|<a href=|<p|<pre>|</pre>|<script>|</script>|<svg>|</svg>|<title>|"
    "</title>|<xmp>|<plaintext>|<table>|<td>|<template>|<noscript>|<iframe src=|<math>|<select>|<style>|<frameset>|"
    "<img alt=|</a>|</div>|<textarea>|<b>|</body>|<é|<a<b|<!x| hidden |<div hidden>|<a href=x>",
)


@settings(max_examples=150)
@given(trees)
def test_text_and_links_agree_with_beautiful_soup(html):
    record, soup = parse(f"<body>{html}"), BeautifulSoup(f"<body>{html}", "lxml")
    assert "".join(record.text.split()) == "".join(soup.get_text().split())
    assert record.links.hrefs == [link["href"] for link in soup.find_all("a")]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(SOUP), max_size=30).map("".join))
def test_any_tag_soup_gives_a_consistent_record(html):
    record = parse(html)
    lines = record.text.split("\n") if record.text else []
    assert len(lines) == len(record.block_kinds)
    assert all(line and line == line.rstrip(" \t") for line in lines)
    assert len(record.links.hrefs) == len(record.links.anchors) == len(record.links.marks)


def test_text_is_sorted_by_its_enclosing_element():
    record = parse(
        "<title>T &amp; U</title><meta name=description content=about><h1>Head</h1><p>Some <b>bold</b> text"
        "<svg><title>icon</title><text>drawn</text></svg><table><tr><td>1<td>2</table><pre>a\n b</pre>"
        "<a href=/ rel=nofollow><img alt=Home></a><script><!--\ndocument.write('<script>x</script> leak')//--></script>"
    )
    assert (record.title, record.description, record.headings, record.emphasis) == ("T & U", "about", "Head", "bold")
    assert record.text == "Head\nSome bold text\n1\t2\na\n b"
    assert (record.links.anchors, list(record.links.marks), record.alt_text) == (["Home"], [MARK_NOFOLLOW], "Home")


@pytest.mark.parametrize(
    ("start_tag", "cloaked"),
    [
        ("<div hidden>", False),
        ('<div style="DISPLAY: none">', False),
        ("<style>.x{display:none}</style><div class='y x'>", False),
        ('<div style="position:absolute;left:-9999px">', True),
        ('<body bgcolor=white><div style="color:#fff">', True),
    ],
)
def test_hidden_text_and_links_are_kept_apart(start_tag, cloaked):
    record = parse(f"<p>seen</p>{start_tag}unseen <a href=/h>link</a></div><a href=/v>also</a>")
    assert (record.text, record.hidden_text) == ("seen\nalso", "unseen link")
    assert (list(record.links.marks), bool(record.cloaked_text)) == ([MARK_HIDDEN, 0], cloaked)


def test_an_ignored_part_keeps_only_its_links():
    record = parse("<p>kept</p><div id=w>no <script src=s.js></script><a href=/l>x</a></div>", ["#w"])
    assert (record.text, record.scripts, record.links.hrefs, record.class_names) == ("kept", [], ["/l"], "id_w")


@pytest.mark.parametrize(
    ("html", "quality"),
    [
        (page("Just a moment...", text="Checking your browser before accessing the site."), "challenge"),
        (page("Check", text="Please verify you are human to go on."), "challenge"),
        (page("Cookies", text="We use cookies. Accept all cookies to continue."), "cookie_wall"),
        (page("Sign in", text="", extra="<form><input type=password></form>"), "login"),
        ("<div id=root></div><script src=app.js></script>", "script_shell"),
        (
            "<noscript>You need to enable JavaScript to run this app.</noscript><script src=a.js></script>",
            "script_shell",
        ),
        (page("shop.example", text="This domain is for sale! Make an offer."), "parked"),
        (page("404 Not Found", text="Sorry."), "not_found"),
        ("<html></html>", "empty"),
        (page("Hours", text="Open on Mondays."), "ok"),
        (page("How captchas verify you are human", text=prose(1, 300)), "ok"),
        (page("Hours", extra="<div>We use cookies. <button>Accept</button></div>"), "ok"),
        (page("Forum", extra="<form><input type=password></form>"), "ok"),
        (f"<script src=a.js></script><noscript><div role=main>{prose(2)}</div></noscript>", "ok"),
    ],
)
def test_quality(html, quality):
    assert parse(html).quality == quality


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("en", "Die Katze schläft den ganzen Tag auf dem warmen Fensterbrett, und der Hund wartet im Garten.", "de"),
        ("en", "LE CHAT DORT TOUTE LA JOURNÉE SUR LE REBORD DE LA FENÊTRE", "fr"),
        ("en", "החתול ישן כל היום על אדן החלון", "he"),
        ("en", "這隻貓整天都在溫暖的窗台上睡覺，狗在花園裡等牠。", "zh"),
        ("en", "猫は一日中、暖かい窓辺で寝ています。", "ja"),
        ("de-AT", "Home", "de"),
        ("", "2026-05-01 12:00 4711 \x01 \ufffe 1,024", None),
        ("", "xkcdq wrtzp bnmvc lkjhg pftrw", None),
        ("", "bodaki lemuzo firatu gonepi suvaka tizemo rupali", None),
    ],
)
def test_language_follows_the_text_and_not_the_template(declared, text, language):
    assert parse(f"<html lang='{declared}'><p>{text}").language == language


def test_nesting_is_refused_just_past_its_limit():
    assert parse("<span>" * MAX_NESTING + "deep").text == "deep"
    assert parse("<LI>x<b></B>" * 2 * MAX_NESTING).quality == "ok"
    for level in ("<span>", "<div></x>"):
        with pytest.raises(TooDeepError):
            parse(level * (MAX_NESTING + 1))
