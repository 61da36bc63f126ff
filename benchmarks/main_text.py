"""Main text through the installed command, beside trafilatura and Resiliparse. It needs those two and LightGBM.

python benchmarks/main_text.py DATA [modern] [articles] [multilingual] [speed]

data/modern is scored in five folds of sites, each by a copy of the package whose model has not seen that fold. The
other two sets are scored by the shipped model. `speed` gives the CPU time for a page of data/modern.
"""

import csv
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import harness
import numpy as np
import pyarrow as pa
import trafilatura
from archives import write_responses
from main_text_data import Page, fold_of, read_pages, word_f1
from resiliparse.extract.html2text import extract_plain_text

from crawl_classify.crawler.workers.page_parser import parse_page
from crawl_classify.features.page_texts import PageTexts
from crawl_classify.features.template import Blocks, Template
from crawl_classify.models.extraction.block_model import SHIPPED
from crawl_classify.store.page_store import RECORDS
from crawl_classify.store.urls import host_of, normalise

FOLDS = 5
SPEED_PAGES = 320
PACKAGE = SHIPPED.parents[3]
LAYERS = ("cli", "api", "flows", "report", "crawler", "features", "models", "store")
PEERS = {
    "trafilatura": lambda html: trafilatura.extract(html),
    "trafilatura, no comments": lambda html: trafilatura.extract(html, include_comments=False),
    "Resiliparse": lambda html: extract_plain_text(html, main_content=True, alt_texts=False, list_bullets=False),
}
MAIN_TEXTS = "SELECT fetches.url, main_text FROM fetches JOIN pages ON pages.url = coalesce(final_url, fetches.url)"


def main_texts(pages: list[Page]) -> list[str]:
    with harness.new_project() as project:
        responses = ((page.url, page.content_type or "text/html", page.body) for page in pages)
        harness.run(project, "--warc", write_responses(project / "pages.warc", responses))
        found = dict(harness.query(project, MAIN_TEXTS))
    return [found.get(page.url) or found.get(normalise(page.url)) or "" for page in pages]


def by_folds(pages: list[Page]) -> dict[str, list[str]]:
    """Each page is also given a host of its own, where no template can help or harm it."""
    import main_text_ship as ship

    examples, texts = ship.examples_of(pages), {}
    alone = [replace(page, url=f"http://page{number}.example/") for number, page in enumerate(pages)]
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, PYTHONPATH=folder):
        for layer in LAYERS:
            shutil.copytree(PACKAGE / layer, Path(folder, "crawl_classify", layer))
        for fold in range(FOLDS):
            model = ship.fit([example for example in examples if fold_of(example.url, FOLDS) != fold])
            model.save(Path(folder, "crawl_classify", SHIPPED.relative_to(PACKAGE)))
            held_out = [
                one for pair in zip(pages, alone, strict=True) if fold_of(pair[0].url, FOLDS) == fold for one in pair
            ]
            texts.update(zip((page.url for page in held_out), main_texts(held_out), strict=True))
    return {
        "crawl-classify": [texts[page.url] for page in pages],
        "each page alone": [texts[page.url] for page in alone],
    }


def peers(pages: list[Page]) -> dict[str, list[str]]:
    return {name: [extract(page.html) or "" for page in pages] for name, extract in PEERS.items()}


def print_word_scores(pages: list[Page], outputs: dict[str, list[str]], groups: dict[str, np.ndarray]) -> None:
    print(f"{'':26}{'all':>16}", *(f"{name:>13}" for name in groups))
    for name, texts in outputs.items():
        scores = np.array([word_f1(text, page.truth["text"]) for text, page in zip(texts, pages, strict=True)])
        overall = f"{scores.mean():.3f} ± {scores.std() / len(scores) ** 0.5:.3f}"
        print(f"{name:26}{overall:>16}", *(f"{scores[rows].mean():13.3f}" for rows in groups.values()))


def modern(data: Path) -> None:
    pages = read_pages(data / "modern")
    with (data / "modern" / "labels.csv").open() as file:
        type_of = dict(csv.reader(file))
    types, hosts = np.array([type_of[page.url] for page in pages]), [host_of(page.url) for page in pages]
    groups = {name: types == name for name in sorted(set(types))}
    groups["3+ on a host"] = np.array([hosts.count(host) >= 3 for host in hosts])
    print_word_scores(pages, by_folds(pages) | peers(pages), groups)


def articles(data: Path) -> None:
    pages = read_pages(data / "articles")
    print_word_scores(pages, {"crawl-classify": main_texts(pages)} | peers(pages), {})


def multilingual(data: Path) -> None:
    pages = read_pages(data / "multilingual")
    for name, texts in ({"crawl-classify": main_texts(pages)} | peers(pages)).items():
        counts = Counter(
            (kind, " ".join(snippet.split()) in " ".join(text.split()))
            for text, page in zip(texts, pages, strict=True)
            for kind in ("with", "without")
            for snippet in page.truth[kind]
        )
        right, leaked, missed = counts["with", True], counts["without", True], counts["with", False]
        f1, precision, recall = (
            2 * right / (2 * right + leaked + missed),
            right / (right + leaked),
            right / (right + missed),
        )
        print(f"{name:26}F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}")


def to_markdown(pages: list[Page]) -> None:
    """What the parser and the stage `features` do to a page, in this process."""
    parsed = [parse_page(page.url, page.body, page.content_type, "html", id(page), 0, ()) for page in pages]
    records, hosts = pa.Table.from_pylist([row for row, _ in parsed], RECORDS), [host_of(page.url) for page in pages]
    template = Template.learn(Blocks.of(records["block_hashes"].combine_chunks(), hosts), hosts)
    PageTexts(records, hosts, template).markdown(pa.array([links[-1] for _, links in parsed], pa.large_string()))


def speed(data: Path) -> None:
    everything = read_pages(data / "modern")
    jobs = {
        "crawl-classify": to_markdown,
        "trafilatura": lambda pages: [
            trafilatura.extract(page.body, output_format="markdown", include_links=True, with_metadata=True)
            for page in pages
        ],
        "trafilatura, text only": lambda pages: [trafilatura.extract(page.body) for page in pages],
        "Resiliparse, text only": lambda pages: [PEERS["Resiliparse"](page.html) for page in pages],
    }
    pages, costs = everything[:: len(everything) // SPEED_PAGES + 1], {}
    for name, job in jobs.items():
        job(everything[1:3])
        started = time.process_time()
        job(pages)
        costs[name] = 1000 * (time.process_time() - started) / len(pages)
        print(f"{name:26}{costs[name]:6.1f} ms of CPU a page, {costs[name] / costs['crawl-classify']:.1f} times ours")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (modern, articles, multilingual, speed)}
    for chosen in sys.argv[2:] or parts:
        print(chosen, flush=True)
        parts[chosen](Path(sys.argv[1]))
