"""Which pages look as if scripts build them, and what counts as added by rendering."""

import pytest
from kit import page, prose

from crawl_classify.crawler.rendering.gain import PageContent, gain
from crawl_classify.features.documents.parse import parse

APP = "<script src=app.js></script>"


@pytest.mark.parametrize(
    ("html", "quality", "hint"),
    [
        (f"<title>API</title><div id=reference></div>{APP}", "script_shell", 7),
        (f"<section id=todoapp></section><footer>Double-click to edit a todo</footer>{APP}", "script_shell", 7),
        (f"<h1>Shop</h1><div id=root><p>Wird geladen…</p></div><p>Made with care.</p>{APP}", "script_shell", 7),
        (f"<h1>List</h1><ul><li v-for='item in items'>{{{{ item.name }}}}</ul>{APP}", "script_shell", 7),
        ("<body><script>document.write('Hello')</script>", "script_shell", 7),
        ("<div id=root></div><script>eval(unpack('0a1b'))</script>", "script_shell", 7),
        (f"<html data-rendered><nav><a href=/a>A</a></nav><div id=app></div>{APP}", "ok", 7),
        (page("Hours", text="Open on Mondays.", extra=f"<div id=fb-root></div>{APP}"), "ok", 7),
        (page("Templates", text="Write {{ name }} in a template.", extra=APP), "ok", 3),
        (page("Article", extra=f"<div id=app></div>{APP}"), "ok", 5),
        (page("Article", extra=APP), "ok", 1),
        (page("Article", extra="<div id=ad></div><script>count('visit')</script>"), "ok", 0),
        ("<div id=root></div>", "empty", 0),
    ],
)
def test_quality_and_hint(html, quality, hint):
    record = parse(html)
    assert (record.quality, record.script_hint) == (quality, hint)


@pytest.mark.parametrize(
    ("text", "links", "adds"),
    [
        (f"{prose(1)}\n{prose(2, 20)}", [], True),
        (prose(1), ["http://a.example/more"], True),
        (prose(1).replace(" ", "\n") + "\nCopy", [], False),
        (f"{prose(1)}\nWe use cookies. {prose(2, 20)}", [], False),
        (prose(1), ["http://advert.example/"], False),
        ("", ["http://a.example/en/"], False),
    ],
)
def test_gain(text, links, adds):
    source = PageContent(prose(1), prose(1), [], "ok")
    assert bool(gain("http://a.example/", source, PageContent(text, text, links, "ok"))) == adds
