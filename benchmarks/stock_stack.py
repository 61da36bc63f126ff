"""The stock peer: one Scrapy spider, LinkExtractor and Beautiful Soup on lxml, then peer_models.py.

python stock_stack.py SEEDS.csv RESULTS.duckdb [MAX_PAGES]
"""

import sys
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import scrapy
from bs4 import BeautifulSoup
from peer_models import classify_and_store, seed_labels
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor


def main(seeds_file: str, results: str, max_pages: str = "0") -> None:
    labels = seed_labels(seeds_file)
    pages, links, extractor = [], [], LinkExtractor()

    class Spider(scrapy.Spider):
        name = "stock"
        start_urls = list(labels)  # noqa: RUF012

        def parse(self, response: Any) -> Iterator[scrapy.Request]:
            if not isinstance(response, HtmlResponse):
                return
            soup = BeautifulSoup(response.text, "lxml")
            pages.append(
                {"url": response.url, "title": soup.title and soup.title.get_text(), "text": soup.get_text(" ")}
            )
            for link in extractor.extract_links(response):
                links.append((response.url, link.url, link.text))
                if response.meta.get("depth", 0) < 2:
                    yield response.follow(link)

    process = CrawlerProcess(
        {
            "LOG_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "COOKIES_ENABLED": False,
            "RETRY_ENABLED": False,
            "METAREFRESH_ENABLED": False,  # It would cost no hop, and the two would crawl different pages.
            "DEPTH_PRIORITY": 1,
            "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
            "CLOSESPIDER_PAGECOUNT": int(max_pages),
        }
    )
    process.crawl(Spider)
    process.start()
    link_table = pa.table(list(zip(*links, strict=True)), ["source", "target", "anchor"])
    classify_and_store(pa.Table.from_pylist(pages), link_table, labels, results)


if __name__ == "__main__":
    main(*sys.argv[1:])
