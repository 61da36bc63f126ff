import random
import re
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import prose
from kit.pdf import PASSWORD, PICTURE, Line, lines, pdf

from crawl_classify.crawler.workers.page_parser import parse_page
from crawl_classify.features.documents import pdf as reader
from crawl_classify.features.documents.formats import UnreadableError, format_of, may_be_document


def record(body):
    return parse_page("http://a.example/a.pdf", body, None, "pdf", hash(body), 1, ("p",))[0]


def column(name, count=6):
    return [f"{prose((name, number), 4)[:-1]} {name}{number}" for number in range(count)]


@pytest.mark.parametrize("drawn", ["by column", "by row", "at random"])
@pytest.mark.parametrize("places", [(50, 320), (30, 220, 410)])
def test_columns_are_read_one_after_another(drawn, places):
    columns = [lines(column("abc"[number]), x) for number, x in enumerate(places)]
    body = [line for group in (columns if drawn == "by column" else zip(*columns, strict=True)) for line in group]
    if drawn == "at random":
        random.Random(0).shuffle(body)
    title = Line("A title that is wide enough to cross the gutters", 100, 160, 20)
    closing = Line(
        "A closing remark that is also wide enough to cross each gutter between the columns above it.", 50, 400
    )
    found = record(pdf([closing, *body, title]))
    assert (
        found["text"].split() == " ".join(line.text for part in ([title], *columns, [closing]) for line in part).split()
    )
    assert found["title"] == title.text


def test_running_text_goes_and_a_paragraph_crosses_pages_and_footnotes():
    texts = [column(name) for name in "abcd"]
    pages = [
        [
            Line(f"{name} chapter", 72, 40),
            Line(str(number + 7), 520, 40),
            *lines(texts[number]),
            Line("Annual report", 72, 760),
        ]
        for number, name in enumerate(["First", "Second", "Third", "Fourth"])
    ]
    pages[0].append(Line("1 A footnote.", 72, 700, 8))
    assert record(pdf(*pages))["text"].split("\n") == [" ".join(map(" ".join, texts)), "1 A footnote."]


def test_a_heading_that_starts_several_pages_stays():
    starts = ["Usage", "Usage", "Usage", *(prose(number, 3) for number in range(5))]
    assert record(pdf(*([Line(start, 72, 80), *lines(column("a"))] for start in starts)))["text"].count("Usage") == 3


def test_hyphens():
    text = [
        "A well-known and long experi-",
        "ment is a thing that is well-",
        "known, said one of the Anglo-",
        "Saxons.",
    ]
    expected = "A well-known and long experiment is a thing that is well-known, said one of the Anglo-Saxons."
    assert record(pdf(lines(text)))["text"] == expected


def test_structure_and_links():
    cells = [("Name", "Size", "Note"), ("Rye", "", "dark"), ("Wheat", "12", "pale")]
    page = [
        Line("Bread", 72, 160, 20),
        Line("Kinds", 72, 190, font="bold"),
        *lines(["• One <b> loaf", "• Two loaves"], y=210),
        Line("if warm:", 72, 250, font="code"),
        Line("rise()", 96, 262, font="code"),
        *(Line(text, 72 + 90 * x, 300 + 12 * y) for y, row in enumerate(cells) for x, text in enumerate(row) if text),
        Line("The bakery", 72, 400, link="https://b.example/?a=1&b=2"),
        Line("In the margin", 30, 500, turned=True),
    ]
    html = reader.pdf_to_html(pdf(page, lines(["See http://c.example/x."])))
    assert re.search("<main>(.*)</main>", html, re.S)[1] == (
        "<h1>Bread</h1><h2>Kinds</h2><ul><li>One &lt;b&gt; loaf</li><li>Two loaves</li></ul>"
        "<pre>if warm:\n    rise()</pre>"
        "<table><tr><td>Name</td><td>Size</td><td>Note</td></tr><tr><td>Rye</td><td></td><td>dark</td></tr>"
        "<tr><td>Wheat</td><td>12</td><td>pale</td></tr></table>"
        '<p><a href="https://b.example/?a=1&amp;b=2">The bakery</a></p>'
        '<p>See <a href="http://c.example/x">http://c.example/x.</a></p><p>In the margin</p>'
    )


def test_a_page_on_its_side():
    text = column("a")
    page = [Line(line, 100 + 12 * number, 600, turned=True) for number, line in enumerate(text)]
    assert record(pdf(page))["text"] == " ".join(text)


def test_properties():
    page = [Line("Shown title", 72, 160, 20), *lines(column("a"))]
    body = pdf(page, Title="Über <Brot>", Author="Ana Li", CreationDate="D:20210304230000-08'00'")
    found = record(body + b"%<tdm:reservation>1</tdm:reservation>")
    assert (found["title"], found["author"], found["published_on"]) == ("Über <Brot>", "Ana Li", date(2021, 3, 4))
    assert found["tdm_reservation"]
    found = record(pdf(page, Title="Microsoft Word - draft.docx", CreationDate="D:20211399"))
    assert (found["title"], found["published_on"]) == ("Shown title", None)


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (pdf(PICTURE), "scanned_document"),
        (pdf(f"{PICTURE} BT /plain 8 Tf 9 9 Td (Scanned by us) Tj ET"), "scanned_document"),
        (pdf(lines(["Secret"]), trailer=PASSWORD), "locked_document"),
        (pdf(lines(["Cut"]))[:200], "broken_document"),
        (b"", "broken_document"),
    ],
    ids=range(5),
)
def test_files_without_text(body, outcome):
    assert record(body) == outcome


def test_the_stated_limit_on_pages():
    pages = ([Line(f"Sheet {number} is here.", 72, 300)] for number in range(1, 1003))
    assert record(pdf(*pages))["text"].endswith("Sheet 1000 is here.")


@given(st.dictionaries(st.tuples(st.integers(0, 12), st.integers(0, 20)), st.sampled_from([0, 4, 10, 14]), max_size=60))
def test_no_word_is_lost_wherever_it_stands(sizes):
    page = [
        Line(f"a{x}b{y}c", 47 * x, 320 + 9 * y, size or 9, "plain" if size else "code")
        for (x, y), size in sizes.items()
    ]
    html = reader.pdf_to_html(pdf([*page, Line("Text", 72, 300)]))
    assert all(line.text in html for line in page)


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), max_size=8))
def test_a_damaged_file_gives_text_or_an_outcome(damage):
    body = bytearray(pdf([*lines(column("a")), Line("Link", 72, 400, link="/x")], Title="T"))
    for place, byte in damage:
        body[place % len(body)] = byte
    with suppress(UnreadableError):
        assert b"<main><" in reader.pdf_to_html(bytes(body)).encode()


@pytest.mark.parametrize(
    ("content_type", "of_page", "of_pdf", "of_other"),
    [
        ("text/html; charset=utf-8", "html", "pdf", "html"),
        ("Application/PDF", "html", "pdf", "pdf"),
        ("*/*", "html", "pdf", None),
        (None, "html", "pdf", None),
        ("nonsense", "html", "pdf", None),
        ("application/octet-stream", None, "pdf", None),
        ("text/plain", None, None, None),
    ],
)
def test_the_first_bytes_decide(content_type, of_page, of_pdf, of_other):
    bodies = (b"<title>%PDF-1.4</title>", b"\n%PDF-1.7", b"words")
    assert [format_of(body, content_type) for body in bodies] == [of_page, of_pdf, of_other]
    assert may_be_document(content_type, ["html", "pdf"]) == bool(of_pdf)
