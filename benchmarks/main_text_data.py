"""Reads the data sets of main text, and scores an extractor's output."""

import gzip
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from archives import read_responses

from crawl_classify.features.documents.parse import decode
from crawl_classify.store.urls import host_of, normalise, site_of


@dataclass
class Page:
    url: str
    body: bytes
    content_type: str | None
    truth: dict

    @property
    def html(self) -> str:
        return decode(self.body, self.content_type)[1]


def read_pages(folder: Path) -> list[Page]:
    with gzip.open(folder / "truth.jsonl.gz") as lines:
        truths = {truth["url"].replace(" ", "%20"): truth for truth in map(json.loads, lines)}
    responses = read_responses(folder / "pages.warc.gz")
    return [Page(url, body, content_type, truths[url]) for url, content_type, body in responses if url in truths]


def fold_of(url: str, folds: int) -> int:
    """All pages of a site are in one fold."""
    return crc32(site_of(host_of(normalise(url) or url)).encode()) % folds


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def word_f1(found: str, truth: str) -> float:
    ours, true = Counter(words(found)), Counter(words(truth))
    return 2 * (ours & true).total() / (ours.total() + true.total()) if ours or true else 1.0
