import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import page, prose

from crawl_classify.features.documents.metadata.dates import first_date
from crawl_classify.features.documents.parse import parse

CC_BY = "https://creativecommons.org/licenses/by/4.0/"


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def metadata(head="", top="", end=""):
    return parse(f"<title>Bread</title>{head}<article><h1>Bread</h1>{top}<p>{prose(1, 80)}</p></article>{end}").metadata


@pytest.mark.parametrize(
    ("locale", "text"),
    [
        *(("en", text) for text in ("March 4th, 2025", "Tue, 04 Mar 2025 10:00", "2025-03-04T23:00-08:00", "20250304")),
        *(("en", "03/04/2025"), ("en-GB", "04/03/2025"), ("en", "4.3.2025"), ("en", "the 4th of March 2025")),
        *(("de", "am 4. März 2025"), ("fr", "le 4 mars 2025"), ("es", "4 de marzo de 2025"), ("pl", "4 marca 2025")),
        *(("ru", "4 марта 2025 г."), ("fi", "4. maaliskuuta 2025"), ("hu", "2025. március 4."), ("no", "4. mars 2025")),
        *(("ja", "2025年3月4日"), ("ko", "2025년 3월 4일"), ("vi", "4 tháng 3, 2025"), ("ar", "٤ مارس ٢٠٢٥")),
        *(("th", "4 มีนาคม 2568"), ("th", "4 มี.ค. 2568"), ("hi", "4 मार्च 2025"), ("tr", "4 Mart 2025")),
        *(("el", "4 Μαρτίου 2025"), ("he", "4 במרץ 2025"), ("vi", "ngày 4 tháng 3 năm 2025"), ("cs", "4. března 2025")),
    ],
)
def test_dates_in_many_languages(locale, text):
    assert first_date(text, locale) == date(2025, 3, 4)


@pytest.mark.parametrize("text", ["© 2025", "March 2025", "30 February 2025", "Call 0123-45-67", "10 tips for 2025"])
def test_what_is_no_date(text):
    assert first_date(text, "en") is None


@pytest.mark.parametrize(
    ("parts", "day"),
    [
        ({"head": json_ld({"@graph": [{"@type": "Article", "datePublished": "2025-03-04"}]})}, 4),
        ({"head": '<meta property="article:published_time" content="2025-03-04">', "top": "<p>9 March 2025</p>"}, 4),
        ({"head": '<meta name="date" content="2025-03-09">', "top": "<p>4 March 2025</p>"}, 4),
        ({"head": '<meta name="date" content="1970-01-01">'}, None),
        ({"top": "<p>Updated 9 March 2025</p><p>Posted 4 March 2025</p>"}, 4),
        ({"top": "<p>Updated 9 March 2025</p>"}, 9),
        ({"top": '<time datetime="2025-03-04">Tuesday</time>'}, 4),
        ({"end": '<div class="comments"><time datetime="2025-03-09">Sunday</time></div>'}, None),
        ({"top": "<p>The bridge was closed for repairs on 9 March 2025.</p>"}, None),
    ],
)
def test_published_on(parts, day):
    assert metadata(**parts).published_on == (day and date(2025, 3, day))


@pytest.mark.parametrize(
    ("parts", "author"),
    [
        (
            {
                "head": json_ld(
                    [{"@type": "Article", "author": [{"@id": "#a"}, "Bo Ek"]}, {"@id": "#a", "name": "Ana Li"}]
                )
            },
            "Ana Li; Bo Ek",
        ),
        ({"head": '<meta name="author" content="Ana Li">'}, "Ana Li"),
        ({"head": '<meta name="author" content="uploader7">', "top": "<p>By Ana Li | 4 March 2025</p>"}, "Ana Li"),
        ({"head": '<meta property="article:author" content="https://social.example/ana">'}, None),
        ({"top": "<p>Von Ana Li</p>"}, "Ana Li"),
        ({"top": '<span class="post-author">作者：李安</span>'}, "李安"),
        ({"top": "<p>Order by 4PM Eastern</p><p>By the way, it is late</p>"}, None),
        ({"end": '<ol class="comments"><li><b class="author">Bo Ek</b></ol>'}, None),
    ],
)
def test_author(parts, author):
    assert metadata(**parts).author == author


@pytest.mark.parametrize(
    ("parts", "licence"),
    [
        ({"head": '<link rel="license" href="http://creativecommons.org/licenses/by/4.0/deed.de">'}, CC_BY),
        ({"head": json_ld({"@type": "Article", "license": "MIT"})}, "MIT"),
        ({"end": f'<footer><a href="{CC_BY}">CC BY</a></footer>'}, CC_BY),
        ({"top": f'<figure><figcaption><a rel="license" href="{CC_BY}">CC BY</a></figcaption></figure>'}, None),
        ({"top": f'<p>Some people use <a href="{CC_BY}">this licence</a>.</p>'}, None),
    ],
)
def test_licence(parts, licence):
    assert metadata(**parts).licence == licence


KEYS = st.sampled_from(["@graph", "@id", "@type", "author", "name", "datePublished", "license", "mainEntity", "url"])
VALUES = st.none() | st.integers() | st.text() | st.sampled_from(["\ud800 x", "2025-13-45", "http://[", "²²²²"])


@given(st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12))
def test_any_json_ld_gives_values_that_can_be_stored(value):
    item = dict.fromkeys(("author", "datePublished", "license"), value)
    found = parse(page("A", head=json_ld(value) + json_ld(item))).metadata
    assert f"{found.author or ''}{found.licence or ''}".isprintable()
