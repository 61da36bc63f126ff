"""Links resolve as in a browser."""

import pytest

from crawl_classify.crawler.workers.page_parser import parse_page


@pytest.mark.parametrize(
    ("charset", "href", "target"),
    [
        ("gb2312", "list.asp?kind=历史", "list.asp?kind=%C0%FA%CA%B7"),
        ("windows-1251", "/да?q=да&r=%D0%B4#да", "%D0%B4%D0%B0?q=%E4%E0&r=%D0%B4"),
        ("iso-8859-1", "?q=é&#26085;&#26412;", "?q=%E9%26%2326085%3B%26%2326412%3B"),
        ("shift_jis", "?q=表 1", "?q=%95\\%201"),
        ("gb2312", "?q=&#128512;", "?q=%26%23128512%3B"),
        ("gb18030", "?q=&#128512;", "?q=%949%FC6"),
        ("utf-16", "?q=é", "?q=%C3%A9"),
        ("utf-8", "?q=é", "?q=%C3%A9"),
    ],
)
def test_a_query_is_written_in_the_encoding_of_its_page(charset, href, target):
    body = f'<meta charset={charset}><a href="{href}">link</a>'.encode(charset)
    _, (targets, *_) = parse_page("http://a.example/", body, "text/html", "html", hash(body), 1, ())
    assert targets == [f"http://a.example/{target}"]
