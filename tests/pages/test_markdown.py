"""Markdown, held to what a CommonMark parser reads from it."""

import re
from html import escape

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from kit.texts import texts_of
from markdown_it import MarkdownIt

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def read_back(html):
    return BeautifulSoup(READER.render(texts_of(html, keep_all=True)[1]), "lxml")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h1>A</h1><p>b<br>c<br><br>d<h3>E<br>f</h3>", "# A\n\nb  \nc\n\nd\n\n### E f"),
        ("<ul><li>a<ol start=9><li>b<li><p>c<p>d</ol><li>e</ul>", "- a\n\n  9. b\n  10. c\n\n      d\n- e"),
        ("<blockquote><p>a<p>b</blockquote>c", "> a\n> \n> b\n\nc"),
        ("<pre>if a:\n\tb  = '```'\n\n\n  <b>c</b> *</pre>", "````\nif a:\n\tb  = '```'\n\n\n  c *\n````"),
        ("<a href='../x?a=1#f'>b <i>c</i></a> <a href=#top>d</a>", "[b c](http://a.example/x?a=1#f) d"),
        ("<base href=//b.example/><code><a href='x(1)'>f</a></code>", "[`f`](http://b.example/x\\(1\\))"),
        ("<a href='javascript:f()'>a</a> <a href='http://u:pw@b.example'>b</a>", "a [b](http://b.example/)"),
        ("<b>a </b><i>b</i>, <code>c*d</code> snake_case C# 1 < 2", "**a** *b*, `c*d` snake_case C# 1 < 2"),
    ],
)
def test_structure(html, markdown):
    assert texts_of(html, keep_all=True)[1] == markdown


def test_cells_keep_their_columns():
    table = read_back(
        "<table><caption>T</caption><tr><th><th>B<th>C<tr><td rowspan=2>1<td><td><p>3|4<p>5<tr><td>6<td>"
        "<tr><td colspan=2>7<td><a href=/x>8</a></table>"
    ).table
    cells = [[cell.text for cell in row.find_all(["td", "th"])] for row in table.find_all("tr")]
    assert cells == [["", "B", "C"], ["1", "", "3|4 5"], ["", "6", ""], ["7", "", "8"]]


PIECES = [*"\\`*_[]()<>&~|#!+-=:. a1é", "&amp;", "<b>", "1. ", "2) ", "---", "```", "![", "](x)", "**", " #", "&#35;"]
lookalikes = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(escape)
INLINE = ["{}", "{}", "<b>{}</b>", "<i>{}</i>", "<code>{}</code>", "<a href=/x>{}</a>", "<a href=#>{}</a>", "{}<br>"]
BLOCKS = ["<p>{}</p>", "<h2>{}</h2>", "<ul><li>{}</ul>", "<blockquote>{}</blockquote>", "<ol><li><pre>{}</pre></ol>"]
BLOCKS += ["<table><tr><th>h<th>i<tr><td>{}<td>z</table>"]
lines = st.lists(st.builds(str.format, st.sampled_from(INLINE), lookalikes), min_size=1, max_size=4).map("".join)


def test_a_link_or_emphasis_inside_a_superscript_splits_no_character():
    assert texts_of('<p>Types<sup><a href="/n">1</a></sup> differ</p>', keep_all=True)[1] == (
        "Types[¹](http://a.example/n) differ"
    )


@seeded
@given(
    st.lists(st.sampled_from(["<sup>", "</sup>", "<sub>", "</sub>", "<b>", "</b>", "<a href=/n>", "</a>", *"12n−é "]))
)
def test_markdown_has_the_characters_of_the_text(parts):
    text, markdown = texts_of(f"<p>10<sup>{''.join(parts)}</sup> é</p>", keep_all=True)
    assert re.sub(r"\(http://a.example/n\)|[][*]", "", markdown) == text


@seeded
@given(st.lists(st.builds(str.format, st.sampled_from(BLOCKS), lines), min_size=1, max_size=3).map("".join))
def test_text_that_looks_like_markdown_stays_text(html):
    found, written = read_back(html), BeautifulSoup(html, "lxml")
    assert "".join(found.text.split()) == "".join(written.text.split())
    allowed = {{"b": "strong", "i": "em", "pre": "code"}.get(tag.name, tag.name) for tag in written.find_all()}
    assert {tag.name for tag in found.find_all()} <= allowed | {"p", "pre", "thead", "tbody"}
