"""The peer: one Scrapy spider, LinkExtractor, Beautiful Soup on lxml, TF-IDF, a linear SVM, k-means and DuckDB.

python stock_stack.py SEEDS.csv RESULTS.duckdb [MAX_PAGES]
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import scrapy
from bs4 import BeautifulSoup
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC


def main(seeds_file: str, results: str, max_pages: str = "0") -> None:
    labels = {row["url"]: row["label"] for row in csv.DictReader(Path(seeds_file).read_text().splitlines())}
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
    weights = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(page["text"] for page in pages)
    labelled = [number for number, page in enumerate(pages) if page["url"] in labels]
    model = LinearSVC(class_weight="balanced").fit(weights[labelled], [labels[pages[row]["url"]] for row in labelled])
    table = pa.Table.from_pylist(pages).append_column("topic", pa.array(model.predict(weights)))
    table = table.append_column("cluster", pa.array(MiniBatchKMeans(50, random_state=0).fit_predict(weights)))
    with duckdb.connect(results) as database:
        database.from_arrow(table).create("pages")
        database.from_arrow(pa.table(list(zip(*links, strict=True)), ["source", "target", "anchor"])).create("links")


if __name__ == "__main__":
    main(*sys.argv[1:])
