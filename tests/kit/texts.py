"""A page's main text and Markdown, made in this process as a run makes them."""

from contextlib import nullcontext
from unittest.mock import patch

import pyarrow as pa

from crawl_classify.crawler.workers.page_parser import parse_page
from crawl_classify.features.documents import main_text
from crawl_classify.features.documents.block_scores import score_of
from crawl_classify.features.page_texts import PageTexts
from crawl_classify.features.template import Blocks, Template
from crawl_classify.store.ids import id_of
from crawl_classify.store.page_store import RECORDS


def texts_of(html, keep_all=False):
    """With `keep_all`, every block is main text, whatever the model would say."""
    body = html.encode()
    with patch.object(main_text, "choose", lambda p, *_: score_of(p * 0 + 1)) if keep_all else nullcontext():
        row, links = parse_page("http://a.example/d/p", body, "text/html", "html", id_of(body), keep_all, ())
    records = pa.Table.from_pylist([row], RECORDS)
    template = Template.learn(Blocks.of(records["block_hashes"].combine_chunks(), ["a"]), ["a"])
    texts = PageTexts(records, ["a"], template)
    return texts.main_text[0].as_py(), texts.markdown(pa.array([links[-1]], pa.large_string()))[0].as_py()
