"""Authors and dates through the installed command, beside trafilatura.

    python benchmarks/metadata.py DATA/modern

The rules were written on the half of the sites named "development".
"""

import gzip
import json
import sys
import time
import zlib
from pathlib import Path

import trafilatura
from archives import read_responses
from harness import new_project, query, run
from selectolax.lexbor import LexborHTMLParser

from crawl_classify.features.documents.markup import read_markup
from crawl_classify.features.documents.metadata import read_metadata
from crawl_classify.features.documents.parse import decode, parse
from crawl_classify.store.urls import host_of, site_of

FOUND = "SELECT fetches.url, author, published_on::VARCHAR FROM fetches JOIN pages ON pages.url = final_url"


def pages_of(archive):
    return ((url, decode(body, content_type)[1]) for url, content_type, body in read_responses(archive))


def main(folder):
    truth = {
        row["url"]: row
        for row in map(json.loads, gzip.decompress((folder / "truth.jsonl.gz").read_bytes()).splitlines())
    }
    with new_project() as project:
        run(project, "--warc", folder / "pages.warc.gz")
        found = {"crawl-classify": {url: values for url, *values in query(project, FOUND)}, "trafilatura": {}}
    cpu_s = dict.fromkeys(found, 0.0)
    for url, html in pages_of(folder / "pages.warc.gz"):
        # Both are timed on a tree that is already built.
        record, tree = parse(html), LexborHTMLParser(html)
        markup = read_markup(tree)
        started_at = time.process_time()
        read_metadata(tree, markup, record.title, record.text, record.base_href, record.language)
        cpu_s["crawl-classify"] += time.process_time() - started_at
        tree = trafilatura.load_html(html)
        started_at = time.process_time()
        theirs = trafilatura.extract_metadata(tree, url)
        cpu_s["trafilatura"] += time.process_time() - started_at
        found["trafilatura"][url] = (theirs.author, theirs.date)

    held_out = {url for url in truth if zlib.crc32(site_of(host_of(f"{url}/")).encode()) % 2}
    for part, urls in (("development", truth.keys() - held_out), ("held out", held_out), ("all", truth)):
        for place, field in enumerate(("author", "date")):
            labelled = [url for url in urls if truth[url][field]]
            for tool, values in found.items():
                given = {url: values[url][place] for url in urls if url in values and values[url][place]}
                right = sum(given.get(url) == truth[url][field] for url in labelled)
                print(
                    f"{part:12} {field:7} {tool:15} exact {right / len(labelled):.3f} of {len(labelled)}; "
                    f"given for {len(given.keys() - labelled)} of {len(urls) - len(labelled)} pages with no label"
                )
    for tool, seconds in cpu_s.items():
        print(f"{tool}: {1000 * seconds / len(truth):.2f} ms a page")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
