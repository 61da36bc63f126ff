"""Which blocks of one page are its main text, and what a reader sees in them."""

from pathlib import Path

import pytest
from kit.texts import texts_of

from crawl_classify.features.documents.parse import parse

CASES = Path(__file__).parents[1] / "cases"
FERRY = ["The river ferry will run again from April", "A new ramp lets wheelchairs board"]
STORIES = {
    "en": "The old mill by the river opens to visitors again in spring, after two years of repairs to its wheel.",
    "de": "Die alte Mühle am Fluss öffnet im Frühjahr wieder für Besucher, nachdem ihr Rad erneuert worden ist.",
    "ru": "Старая мельница у реки весной снова откроется для посетителей после двух лет ремонта её колеса.",
    "ja": "川沿いの古い水車小屋は、二年にわたる修理を終えて、この春から再び見学できるようになります。",
    "ar": "تفتح الطاحونة القديمة على النهر أبوابها للزوار من جديد في الربيع، بعد عامين من إصلاح عجلتها.",
}
STORY = STORIES["en"]
MENU = "<ul>" + "".join(f"<li><a href=/{number}>Section {number}</a>" for number in range(8)) + "</ul>"


def paragraphs(sentence, count=4, start=0):
    return "".join(f"<p>{number} {sentence} {sentence[::-1][number:]}</p>" for number in range(start, start + count))


@pytest.mark.parametrize(
    ("case", "has", "lacks"),
    [
        ("article-in-aside", FERRY, ["Listen live"]),
        ("article-in-noscript", FERRY, ["valley association"]),
        ("article-hidden-until-script", ["山里的茶农天不亮就上山采茶", "下锅杀青"], []),
        ("consent-box-in-main-text", FERRY, ["use cookies"]),
        ("content-named-like-furniture", ["Step the mast", "Keep the red buoys", "two metre"], ["valley association"]),
        ("furniture-in-main-text", FERRY, ["Send by mail", "Your address will not be shown"]),
        ("layout-class-on-wrapper", FERRY, ["Weather: showers"]),
        ("post-lost-to-articles", ["Six hazel poles", "Sink the poles"], ["We tried this"]),
        ("ruby-readings", ["町の図書館は来月から夜まで開きます。"], ["としょかん"]),
    ],
)
def test_cases(case, has, lacks):
    html = (CASES / f"{case}-1.html").read_text()
    main, _ = texts_of(html)
    assert [part for part in has + lacks if part in main] == has
    assert parse(html).quality == "ok"


@pytest.mark.parametrize("language", STORIES)
def test_an_article_without_names_or_landmarks_in_any_language(language):
    html = f"<div>{MENU}</div><div><h1>Mill</h1>{paragraphs(STORIES[language])}</div><div>{MENU}© 2026 Valley</div>"
    main, markdown = texts_of(html)
    assert (main.count(STORIES[language]), "Section" in main, "©" in main) == (4, False, False)
    assert markdown.startswith("# Mill\n")


def test_a_list_of_short_items_stays_whole():
    tools = "<ul><li>Saw<li>Hammer<ul><li>Claw<li>Ball</ul><li>Nails</ul>"
    main, _ = texts_of(f"<article><h1>Mill</h1>{paragraphs(STORY)}{tools}{paragraphs(STORY, 2, 4)}</article>")
    assert "Saw\nHammer\nClaw\nBall\nNails" in main


def test_comments_are_left_out_and_the_posts_of_a_forum_are_not():
    def replies(name):
        return "".join(f"<div class={name}><a href=/u>Ann</a>{paragraphs(STORIES['de'], 1, n)}</div>" for n in range(9))

    article = f"<article><h1>Mill</h1>{paragraphs(STORY)}</article><section id=comments>{replies('comment')}</section>"
    main, _ = texts_of(f"<nav>{MENU}</nav><main>{article}</main>")
    assert (main.count(STORY), main.count(STORIES["de"]), parse(article).language) == (4, 0, "en")
    for name in ("post", "message", "comment"):
        assert texts_of(f"<nav>{MENU}</nav><h1>Mill</h1><div>{replies(name)}</div>")[0].count(STORIES["de"]) == 9


@pytest.mark.parametrize(
    "wrapper",
    [
        "<noscript id=flarum-content><div class=container>{}</div></noscript>",
        "<noscript><header><a href=/>Forum</a></header><div id=main-outlet role=main>{}</div></noscript>",
        "<div style='display:none'><div hidden>{}</div></div>",
        "<style>.app{{visibility:hidden}}</style><div class=app>{}</div>",
    ],
)
def test_content_that_waits_for_a_script_is_read(wrapper):
    around = "<title>Forum</title><a href=#main>Skip to content</a><form hidden><input type=password></form>"
    html = around + wrapper.format(f"<h1>Mill</h1>{paragraphs(STORY)}") + "<script src=app.js></script>"
    assert (parse(html).quality, texts_of(html)[0].count(STORY)) == ("ok", 4)


@pytest.mark.parametrize(
    "html",
    [
        f"<p>Hello</p><div hidden>{paragraphs(STORY)}</div>",
        f"<script src=a.js></script><p>Hello</p><div style='font-size:0'>{paragraphs(STORY)}</div>",
        f"<script src=a.js></script>{paragraphs(STORIES['de'])}<div hidden>{paragraphs(STORY)}</div>",
    ],
    ids=["no script", "cloaked", "beside an article"],
)
def test_other_hidden_text_stays_hidden(html):
    record = parse(html)
    assert (STORY in record.text, STORY in record.hidden_text) == (False, True)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<pre>a:\n    b\n\n\tc  d \n</pre>", "a:\n    b\n\tc  d"),
        ("10<sup>6</sup> 10<sup>−3 </sup>H<sub>2</sub>O 2<sup>k</sup> 9<sup>0.5</sup>", "10⁶ 10⁻³ H₂O 2^k 9^0.5"),
        ("1<sup>st</sup> 2<sup>e</sup> fact<sup>[1]</sup>", "1st 2e fact[1]"),
        ("<table><tr><td>a<td><td>c<tr><td><td>e<td></table>", "a\t\tc\n\te"),
        ("<table><tr><td><h2>Menu</h2><td>a<p>b</table>", "Menu\na\nb"),
        ("Do&shy;nau<wbr>dampf\xadschiff", "Donaudampfschiff"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>字", "漢字"),
    ],
)
def test_the_text_is_what_a_reader_sees(html, text):
    assert parse(html).text == text
