"""What the topic benchmarks share: a labelled archive behind the installed command, and the usual tools."""

import csv
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from archives import read_responses
from clusters_common import latent_vectors
from harness import query, run
from scipy import sparse
from selectolax.lexbor import LexborHTMLParser
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

WEBKB_FOUR = ("student", "faculty", "course", "project")


class Verdicts(NamedTuple):
    best: np.ndarray
    confidence: np.ndarray
    novelty: np.ndarray
    refused: np.ndarray


class Archive:
    """A data set in a project of its own. Arrays have an element for each page, in the order of their addresses."""

    def __init__(self, data: Path, project: Path) -> None:
        self.project, self._archive = project, data / "pages.warc.gz"
        project.mkdir(exist_ok=True)
        run(project, "--warc", self._archive)
        self.urls = [url for (url,) in query(project, "SELECT url FROM pages ORDER BY url")]
        self._final = dict(query(project, "SELECT url, final_url FROM fetches"))
        with (data / "labels.csv").open(encoding="utf-8") as file:
            self._rows = {self._final[row["url"]]: row for row in csv.DictReader(file)}
        self.labels = self.column("label")

    def column(self, name: str) -> np.ndarray:
        """Of labels.csv; empty for a page that it does not list."""
        return np.array([self._rows.get(url, {}).get(name, "") for url in self.urls])

    def of_pages(self, expression: str) -> list:
        return [value for (value,) in query(self.project, f"SELECT {expression} FROM pages ORDER BY url")]

    def draw(self, each: int, seed: int, without: tuple[str, ...] = ()) -> np.ndarray:
        rng, topics = np.random.default_rng(seed), sorted(set(self.labels) - {"", *without})
        return np.concatenate([rng.choice(np.flatnonzero(self.labels == name), each, replace=False) for name in topics])

    def others(self, rows: np.ndarray) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(self.labels != ""), rows)

    def train(self, rows: np.ndarray, model: str = "auto", encoder: str = "") -> Verdicts:
        """Runs the command with the labels of these pages, and no others."""
        (self.project / "labels").mkdir(exist_ok=True)
        with (self.project / "labels" / "topics.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("url", "label"), *((self.urls[row], self.labels[row]) for row in rows)])
        (self.project / "crawl-classify.toml").write_text(f'[topics]\nmodel = "{model}"\nencoder = "{encoder}"\n')
        run(self.project, "--no-crawl")
        sql = "SELECT best_topic, confidence, novelty, topic IS NULL FROM page_topics ORDER BY url"
        return Verdicts(*map(np.array, zip(*query(self.project, sql), strict=True)))

    def queue(self) -> list[int]:
        """The pages of review_queue, in its order, less those that the data set has no label for."""
        place = {url: row for row, url in enumerate(self.urls)}
        items = query(self.project, "SELECT item FROM review_queue WHERE kind = 'topic' ORDER BY priority DESC")
        return [place[url] for (url,) in items if self.labels[place[url]]]

    @cached_property
    def tfidf(self) -> sparse.csr_matrix:
        return TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(self.of_pages("title || ' ' || text"))

    @cached_property
    def tfidf_with_fields(self) -> sparse.csr_matrix:
        """Also the title, the incoming anchors and the address's character n-grams."""
        return self._with_fields(self.of_pages("title"), self.urls)

    @cached_property
    def tfidf_with_headings(self) -> sparse.csr_matrix:
        """As `tfidf_with_fields`, with the headings and without the host's name."""
        return self._with_fields(self._headings(), [url.split("/", 3)[3] for url in self.urls])

    def _with_fields(self, titles: list[str], addresses: list[str]) -> sparse.csr_matrix:
        incoming = "coalesce((SELECT string_agg(anchor, ' ' ORDER BY anchor) FROM links WHERE target_url = url), '')"
        words = [TfidfVectorizer(sublinear_tf=True).fit_transform(field) for field in (titles, self.of_pages(incoming))]
        grams = TfidfVectorizer(analyzer="char", ngram_range=(3, 5), min_df=2, sublinear_tf=True)
        return sparse.hstack([self.tfidf, *(0.5 * part for part in [*words, grams.fit_transform(addresses)])], "csr")

    def _headings(self) -> list[str]:
        found = {}
        for url, _, body in read_responses(self._archive):
            found[self._final[url]] = " ".join(node.text() for node in LexborHTMLParser(body).css("title, h1, h2, h3"))
        return [found.get(url, "") for url in self.urls]

    @cached_property
    def latent(self) -> np.ndarray:
        return latent_vectors(self.of_pages("text"))

    def svm(self, features: sparse.csr_matrix | np.ndarray, rows: np.ndarray) -> LinearSVC:
        return LinearSVC(class_weight="balanced", random_state=0).fit(features[rows], self.labels[rows])


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
