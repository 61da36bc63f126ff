"""What it costs to train the topic model on a sample, as a large crawl does. The sample is made smaller instead.

Usage: python benchmarks/topics_large_crawl.py DATA [cora wikispeedia] [--shares 1 0.25 0.05] [--without walks|links]
"""

import argparse
import csv
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from one_subject import SUBJECTS
from sklearn.metrics import f1_score
from topics_common import print_header, print_row

from crawl_classify.api import Project
from crawl_classify.flows.stages import clusters, report, search, vandalism
from crawl_classify.flows.stages.topics import training_set
from crawl_classify.models.topics import ranking, walks
from crawl_classify.store.urls import from_typed


class SampledArchive:
    """Runs in this process, since the size of the sample is no setting. Arrays have an element for each label."""

    def __init__(self, data: Path, folder: Path) -> None:
        self._data, self._project = data, Project(folder).init()
        self._pages = self._project.run(warc=data / "pages.warc.gz").pages
        with (data / "labels.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        self._urls = [from_typed(row["url"]) for row in rows]
        self._labels, self._subtopics = (
            np.array([row.get(name, "") for row in rows]) for name in ("label", "subtopic")
        )

    def from_labels(self, seed: int, share: float) -> float:
        rng, names = np.random.default_rng(seed), np.unique(self._labels)
        rows = np.concatenate([rng.choice(np.flatnonzero(self._labels == name), 5, replace=False) for name in names])
        best = self._run("best_topic", share, {row: self._labels[row] for row in rows})
        return np.delete(best == self._labels, rows).mean()

    def from_descriptions(self, share: float) -> float:
        descriptions = (self._data / "descriptions.csv").read_text(encoding="utf-8")
        return np.mean(self._run("best_topic", share, {}, descriptions) == self._labels)

    def one_subject(self, seed: int, subject: str, share: float) -> float:
        is_on_topic = np.char.startswith(self._subtopics, subject)
        rows = np.random.default_rng(seed).choice(np.flatnonzero(is_on_topic), 8, replace=False)
        is_kept = self._run("topic NOTNULL", share, dict.fromkeys(rows, subject))
        return f1_score(np.delete(is_on_topic, rows), np.delete(is_kept, rows))

    def _run(self, column: str, share: float, labels: Mapping[int, str], descriptions: str = "") -> np.ndarray:
        """`labels` are by row. Returns this column of page_topics."""
        training_set.SAMPLE_PAGES, paths = round(share * self._pages), self._project.paths
        paths.descriptions.write_text(descriptions or "topic,description\n", encoding="utf-8")
        with paths.topic_labels.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("url", "label"), *((self._urls[row], name) for row, name in labels.items())])
        self._project.run(no_crawl=True)
        found = dict(self._project.sql(f"SELECT url, {column} FROM page_topics").fetchall())
        return np.array([found[url] for url in self._urls])


def print_means(name: str, tasks: Iterable[Callable[[float], float]], shares: list[float]) -> None:
    print_row(name, *np.mean([[task(share) for share in shares] for task in tasks], axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds cora/ and wikispeedia/")
    parser.add_argument("sets", nargs="*", default=["cora", "wikispeedia"])
    parser.add_argument("--shares", nargs="+", type=float, default=[1, 0.25, 0.05])
    parser.add_argument("--without", choices=["walks", "links"], help="links are left out only with several topics")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    for stage in (clusters, report, search, vandalism):  # Topics need none of them.
        setattr(stage, stage.__name__.rpartition(".")[2], lambda *_: None)
    if options.without == "walks":
        walks._WALKS = 0
    elif options.without == "links":
        ranking.MIN_AGREEMENT = np.inf
    seeds, shares = range(options.first_seed, options.first_seed + options.draws), options.shares
    print_header("Share of the pages in the sample", *(f"{share:.0%}" for share in shares))
    for name in options.sets:
        with tempfile.TemporaryDirectory() as folder:
            archive = SampledArchive(options.data / name, Path(folder))
            print_means(f"{name}: accuracy from labels", (partial(archive.from_labels, seed) for seed in seeds), shares)
            if name == "wikispeedia":
                print_means("… from descriptions", [archive.from_descriptions], shares)
                subjects = (partial(archive.one_subject, seeds[0], subject) for subject in SUBJECTS)
                print_means("… F1 of `keep` for one subject", subjects, shares)


if __name__ == "__main__":
    main()
