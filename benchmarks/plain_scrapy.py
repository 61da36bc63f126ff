"""The peer of real_web.py: one spider with AutoThrottle, set up as Scrapy's manual advises for broad crawls.

python plain_scrapy.py SEEDS.txt TEXT [--no-delay] prints the address of each page that came and holds the text.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import scrapy
from scrapy.crawler import CrawlerProcess


def main(seeds_file: str, text: str, *flags: str) -> None:
    class Spider(scrapy.Spider):
        name = "plain"
        start_urls = Path(seeds_file).read_text().split()

        def parse(self, response: Any) -> Iterator[scrapy.Request]:
            if text.encode() in response.body:
                print(response.url)
            if isinstance(response, scrapy.http.HtmlResponse):
                yield from response.follow_all(css="a")

    is_polite = "--no-delay" not in flags
    process = CrawlerProcess(
        {
            "LOG_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "COOKIES_ENABLED": False,
            "ROBOTSTXT_OBEY": True,
            "AUTOTHROTTLE_ENABLED": is_polite,
            "AUTOTHROTTLE_START_DELAY": 1,
            "DOWNLOAD_DELAY": float(is_polite),
            "DOWNLOAD_DELAY_JITTER": 0,
            "DOWNLOAD_TIMEOUT": 30,
            "CONCURRENT_REQUESTS": 1000,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
            "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
            "REACTOR_THREADPOOL_MAXSIZE": 20,
        }
    )
    process.crawl(Spider)
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
