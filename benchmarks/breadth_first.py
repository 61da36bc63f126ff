"""Replayed Wikispeedia from three seeds: the crawl's pages and hops against a plain breadth-first search."""

import argparse
import random
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

from bs4 import BeautifulSoup
from harness import new_project, proxied, query, run, web_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    web = web_of(parser.parse_args().data / "wikispeedia" / "pages.warc.gz")
    seeds = random.Random(0).sample(sorted(url for url in web if url.isascii()), 3)
    expected = dict.fromkeys(seeds, 0)
    for hop in (1, 2):
        for url in [url for url, distance in expected.items() if distance == hop - 1]:
            for link in BeautifulSoup(web[url].body, "lxml").find_all("a", href=True):
                if (target := unquote(urldefrag(urljoin(url, link["href"])).url)) in web:
                    expected.setdefault(target, hop)
    with proxied(web), new_project(seeds) as project:
        run(project)
        found = {unquote(url): hop for url, hop in query(project, "SELECT url, hop FROM pages")}
    print(f"search: {len(expected):,} pages; crawl: {len(found):,}; differing: {len(found.items() ^ expected.items())}")


if __name__ == "__main__":
    main()
