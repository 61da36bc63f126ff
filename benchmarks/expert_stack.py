"""An expert's peer: a Scrapy process for each core, Lexbor for links, Resiliparse for main text, then peer_models.py.

python expert_stack.py SEEDS.csv RESULTS.duckdb

It is tuned for speed. Addresses are resolved by Ada and cached. The parent removes duplicates and shares out each hop's
addresses, so Scrapy needs no fingerprints and few middlewares. Links are read through selectolax: a second parse costs
less than reading them from Resiliparse's tree.
"""

import gc
import multiprocessing
import os
import sys
from collections.abc import AsyncIterator
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any

import pyarrow as pa
import scrapy
from ada_url import join_url
from peer_models import classify_and_store, seed_labels
from resiliparse.extract.html2text import extract_plain_text
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import DontCloseSpider
from scrapy.http import HtmlResponse
from scrapy.linkextractors import IGNORED_EXTENSIONS
from selectolax.lexbor import LexborHTMLParser

HOPS = 2
_IGNORED_ENDINGS = tuple(f".{ending}" for ending in IGNORED_EXTENSIONS)
_SETTINGS = {
    "LOG_ENABLED": False,
    "LOG_LEVEL": "CRITICAL",
    "EXTENSIONS_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {"scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": 50},
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600,
    },
    "CONCURRENT_REQUESTS": 64,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 64,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
}


@lru_cache(maxsize=1 << 18)
def resolved(base: str, href: str) -> str | None:
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


class Spider(scrapy.Spider):
    """Whenever it is idle, it sends the parent what it has found and waits for the next hop's addresses."""

    name = "expert"

    def __init__(self, parent: Connection) -> None:
        super().__init__()
        self.parent = parent
        self.pages: dict[str, list[str]] = {"url": [], "title": [], "text": []}
        self.links: dict[str, list[str]] = {"source": [], "target": [], "anchor": []}

    async def start(self) -> AsyncIterator[scrapy.Request]:
        self.crawler.signals.connect(self.next_hop, scrapy.signals.spider_idle)
        for url in self.parent.recv():
            yield self.request(url)

    def request(self, url: str) -> scrapy.Request:
        proxy = os.environ.get(f"{url.partition(':')[0]}_proxy")
        return scrapy.Request(url, dont_filter=True, meta={"proxy": proxy, "verbatim_url": True})

    def next_hop(self) -> None:
        urls = []
        while not urls:
            self.parent.send([as_table(self.pages), as_table(self.links)])
            for column in (*self.pages.values(), *self.links.values()):
                column.clear()
            urls = self.parent.recv()
        for url in urls:
            self.crawler.engine.crawl(self.request(url))
        raise DontCloseSpider

    def parse(self, response: Any) -> None:
        if not isinstance(response, HtmlResponse):
            return
        url, tree, anchors = response.url, LexborHTMLParser(response.text), {}
        folder = url[: url.partition("?")[0].rindex("/") + 1]
        for link in tree.css("a[href], area[href]"):
            if href := (link.attrs["href"] or "").partition("#")[0]:
                target = resolved(url if href[0] == "?" else folder, href)
                if target and target not in anchors:
                    anchors[target] = link.text()
        self.links["source"] += [url] * len(anchors)
        self.links["target"] += anchors
        self.links["anchor"] += anchors.values()
        self.pages["url"].append(url)
        self.pages["title"].append(title.text() if (title := tree.css_first("title")) else "")
        self.pages["text"].append(extract_plain_text(response.text, main_content=True))


def as_table(columns: dict[str, list[str]]) -> pa.Table:
    return pa.table({name: pa.array(values, pa.large_string()) for name, values in columns.items()})


def run_spider(parent: Connection) -> None:
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    process = AsyncCrawlerProcess(_SETTINGS)
    process.crawl(Spider, parent)
    process.start()


def crawl(seeds: list[str]) -> tuple[pa.Table, pa.Table]:
    """The pages and the links."""
    spiders, processes = [], []
    for _ in os.sched_getaffinity(0):
        ours, theirs = multiprocessing.Pipe()
        processes.append(multiprocessing.get_context("fork").Process(target=run_spider, args=(theirs,), daemon=True))
        processes[-1].start()
        spiders.append(ours)
    urls, seen, pages, links = seeds, set(seeds), [], []
    for hop in range(HOPS + 1):
        for number, spider in enumerate(spiders):
            spider.send(urls[number :: len(spiders)])
        new_pages, new_links = map(pa.concat_tables, zip(*(spider.recv() for spider in spiders), strict=True))
        pages.append(new_pages)
        links.append(new_links)
        if hop < HOPS:
            seen.update(new_pages["url"].to_pylist())
            targets = new_links["target"].unique().to_pylist()
            urls = [url for url in targets if url not in seen and not url.lower().endswith(_IGNORED_ENDINGS)]
            seen.update(urls)
    for process in processes:
        process.kill()
    found = pa.concat_tables(pages)
    # Redirects may lead to one page from several addresses.
    rows = {url: row for row, url in enumerate(found["url"].to_pylist())}
    return found.take(list(rows.values())), pa.concat_tables(links)


def main(seeds_file: str, results: str) -> None:
    labels = seed_labels(seeds_file)
    classify_and_store(*crawl(list(labels)), labels, results)


if __name__ == "__main__":
    main(*sys.argv[1:])
