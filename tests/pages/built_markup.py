"""Runs the compiled loops on built markup. test_bounds.py runs this as a program, with Numba's bounds checks on."""

import numpy as np
import pyarrow as pa
from hypothesis import example, given, settings
from hypothesis import strategies as st
from kit.texts import texts_of

from crawl_classify.features import duplicates
from crawl_classify.features.documents import html_scan, markup
from crawl_classify.features.documents.parse import parse
from crawl_classify.features.text import tokens

TAGS = (
    "a object table td div span b pre p h1 noscript template svg math foreignObject desc mi script style title "
    "textarea xmp iframe noembed img area embed frame form button marquee br x<y é tr th sup sub li ol code"
)
ATTRIBUTES = [
    *("", " href=/x", " href", " hidden", " style=display:none", " onclick=f()", " on", " src=j", " data=d"),
    *(
        " colspan=999 rowspan=9",
        " class=comment",
        " action=''",
        ' a"b=c',
        " =",
        " <p",
        " href=/x alt=" + "é" * 300,
        " href=' j' title=" + "t" * 600,
    ),
]
TEXTS = [
    "",
    "x",
    "word " * 120,
    "\n",
    " ",
    "&nbsp;",
    "&n",
    "\u2003",
    "日本語",
    "\0",
    "<",
    '"',
    "<!--",
    "-->",
    "</a>",
    "1`\xad",
]

elements = st.tuples(st.sampled_from(TAGS.split()), st.sampled_from(ATTRIBUTES), st.sampled_from(TEXTS))
links = st.tuples(st.just("a"), st.sampled_from([a for a in ATTRIBUTES if "href" in a]), st.just(""))


@st.composite
def sections(draw):
    """A few elements inside each other, repeated: nested deeper each time, or closed and side by side."""
    unit, times = draw(st.lists(elements | links, min_size=1, max_size=3)), draw(st.sampled_from([1, 2, 40, 1500]))
    opening = "".join(f"<{tag}{attributes}>{text[: 20_000 // times]}" for tag, attributes, text in unit)
    closing, inner = "".join(f"</{tag}>" for tag, _, _ in reversed(unit)), draw(st.sampled_from(TEXTS))
    return draw(st.sampled_from([opening * times + inner + closing * times, (opening + inner + closing) * times]))


seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@seeded
@given(st.lists(sections(), min_size=1, max_size=2).map("".join))
@example('<a href="/x"><object>' * 9500 + "word " * 120)
@example("<table><tr>" + "<td colspan=1000>1<sup>123456</sup>" * 50 + "</table><pre>" + "\n\nx" * 200)
@example("<a href=x><object>" * 1000 + f"<img alt={'a' * 600}>")
def check_pages(html):
    html_scan.nesting(np.frombuffer(html.encode(), np.uint8))
    record = parse(html)
    assert len(record.block_kinds) == len(record.text.split("\n") if record.text else [])
    assert len(record.links.hrefs) == len(record.links.anchors) == len(record.links.marks)
    main, markdown = texts_of(html)
    assert bool(record.text) == bool(main) == bool(markdown)


@st.composite
def dense_texts(draw):
    """As many different words as the bytes can hold."""
    first, count = draw(st.sampled_from([0x21, 0x400, 0xE00, 0x4E00, 0x20000, 0x2FFF0])), draw(st.integers(0, 6000))
    return draw(st.sampled_from(["", " ", "a"])).join(map(chr, range(first, first + count)))


@seeded
@given(st.lists(dense_texts() | st.text() | st.sampled_from(TEXTS), max_size=4))
def check_texts(texts):
    found = tokens.tokenise(pa.array(texts * 2, pa.large_string()))
    assert found.counts().matrix.sum() == len(found.ids)
    originals = duplicates.originals(duplicates.sketches(found), np.arange(2 * len(texts)))
    assert all(originals[len(texts) + number] >= 0 for number in np.flatnonzero(np.diff(found.offsets)[: len(texts)]))


if __name__ == "__main__":
    markup._SCRATCH = markup._SCRATCH[:, :0]  # Every page gets rows of just the promised size.
    check_pages()
    check_texts()
