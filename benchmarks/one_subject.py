"""`keep` and `seed_suggestions` from eight seeds under one label, through the installed command, beside their peers.

Pages that the data set gives no subject, and the seeds themselves, don't count.

keep     F1 among the pages of a two-hop crawl.
pure     The share that is kept of an archive that holds only the subject.
focused  F1 among the pages of a focused crawl of 2n pages, where the subject has n.
seeds    As `keep`, and the subject's pages that five more seeds bring within two hops.
"""

import argparse
import csv
import random
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
from archives import GzippedArchive
from clusters_common import latent_vectors
from harness import REPLAY_SETTINGS, new_project, proxied, query, run, web_of
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import cross_val_predict
from sklearn.svm import OneClassSVM
from topics_common import print_header, print_row

from crawl_classify.store.urls import from_typed

SUBJECTS = (
    *("Science/Chemistry", "Design_and_Technology/Railway", "Music", "Mathematics"),
    *("Language_and_literature/Languages", "Religion", "IT", "Everyday_life/Food"),
    *("Geography/African", "Geography/Storms"),
)
SEEDS, MORE_SEEDS = 8, 5
PAGES = """
SELECT url, label IS NOT NULL, keep, novelty, confidence, main_text
FROM pages JOIN results USING (url) JOIN page_topics USING (url) ORDER BY url
"""
MOST_LINKS = """
SELECT url FROM pages JOIN results USING (url) JOIN links ON source_url = url
WHERE hop > 0 AND {} GROUP BY url ORDER BY count(*) DESC, url
"""
Figures = dict[str, float]


class DataSet:
    def __init__(self, folder: Path) -> None:
        self.archive = folder / "pages.warc.gz"
        with (folder / "labels.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        self._by_start = "subtopic" in rows[0]
        self.subjects = {from_typed(row["url"]): name for row in rows if (name := row.get("subtopic", row["label"]))}

    def pages_of(self, subject: str) -> set[str]:
        matches = str.startswith if self._by_start else str.__eq__
        return {url for url, name in self.subjects.items() if matches(name, subject)}

    def write_archive(self, path: Path, urls: set[str]) -> None:
        source = GzippedArchive(self.archive)
        source.write(path, (url for url in source.records if from_typed(url) in urls))

    @cached_property
    def links(self) -> dict[str, list[str]]:
        with new_project() as project:
            run(project, "--warc", self.archive)
            return dict(query(project, "SELECT source_url, list(target_url) FROM links GROUP BY ALL"))

    def within_two_hops(self, seeds: Iterable[str]) -> set[str]:
        reached = set(seeds)
        for _ in range(2):
            reached |= {target for url in reached for target in self.links.get(url, ())}
        return reached


def peers(vectors: np.ndarray, is_seed: np.ndarray) -> dict[str, np.ndarray]:
    """Which pages each keeps. Elkan and Noto (2008) divide a classifier of seeds by its mean on held-out seeds."""
    classifier = LogisticRegression(C=100, max_iter=1000)
    chances = cross_val_predict(classifier, vectors, is_seed, cv=is_seed.sum(), method="predict_proba")[:, 1]
    return {
        "One-class SVM": OneClassSVM(kernel="linear", nu=0.5).fit(vectors[is_seed]).predict(vectors) > 0,
        "Elkan-Noto": chances / chances[is_seed].mean() > 0.5,
    }


def keep_figures(data: DataSet, project: Path, wanted: set[str], as_share: bool) -> Figures:
    urls, is_seed, keep, novelty, confidence, texts = zip(*query(project, PAGES), strict=True)
    is_seed = np.array(is_seed)
    counts = np.array([url in data.subjects for url in urls]) & ~is_seed
    truth = np.array([url in wanted for url in urls])[counts]
    kept = {"`keep`": np.array(keep)} | peers(latent_vectors(list(texts)), is_seed)
    (project / "crawl-classify.toml").write_text("[topics]\nrefused_share = 0.05\n")
    run(project, "--no-crawl")
    kept["`refused_share = 0.05`"] = np.array([row[2] for row in query(project, PAGES)])
    if as_share:
        return {name: found[counts].mean() for name, found in kept.items()}
    precision, recall, _ = precision_recall_curve(truth, -np.array(novelty)[counts])
    confidence = np.array(confidence)[counts]
    gaps = np.bincount((confidence * 9.999).astype(int), truth - confidence)
    return {name: f1_score(truth, found[counts]) for name, found in kept.items()} | {
        "Keep all": f1_score(truth, np.ones_like(truth)),
        "Best cut, with hindsight": np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9)),
        "On topic": truth.mean(),
        "Calibration error": np.abs(gaps).sum() / len(truth),
    }


def seed_figures(data: DataSet, project: Path, wanted: set[str]) -> Figures:
    def urls(sql: str) -> list[str]:
        return [url for (url,) in query(project, sql)]

    crawled = set(urls("SELECT url FROM pages"))
    kept = urls("SELECT url FROM pages JOIN results USING (url) WHERE keep AND hop > 0 ORDER BY url")
    choices = {
        "Suggested": [urls("SELECT url FROM seed_suggestions ORDER BY score DESC, url")],
        "Random kept": [random.Random(draw).sample(kept, len(kept)) for draw in range(10)],
        "Most links": [urls(MOST_LINKS.format("true"))],
        "Kept, most links": [urls(MOST_LINKS.format("keep"))],
    }
    figures = {"Not reached": float(len(wanted - crawled))}
    for name, draws in choices.items():
        added = [(data.within_two_hops(draw[:MORE_SEEDS]) & data.links.keys()) - crawled for draw in draws]
        figures[name] = np.mean([len(pages & wanted) for pages in added])
        figures[f"{name}: all new pages"] = np.mean(list(map(len, added)))
    return figures


def measure(data: DataSet, task: str, subject: str, draw: int) -> Figures:
    wanted = data.pages_of(subject)
    seeds = random.Random(f"{subject}{draw}").sample(sorted(wanted), SEEDS)
    focused = f'strategy = "focused"\nhops = 20\nmax_pages = {2 * len(wanted) + SEEDS}\n' * (task == "focused")
    with new_project(["url,label", *(f'"{seed}",Subject' for seed in seeds)], REPLAY_SETTINGS + focused) as project:
        if task == "pure":
            data.write_archive(project / "pages.warc.gz", wanted)
        run(project, *["--warc", project / "pages.warc.gz"] * (task == "pure"))
        suggested = seed_figures(data, project, wanted) if task == "seeds" else {}
        return keep_figures(data, project, wanted, as_share=task == "pure") | suggested


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a data set, such as DATA/wikispeedia")
    parser.add_argument("task", choices=("keep", "pure", "focused", "seeds"))
    parser.add_argument("subjects", nargs="*", default=SUBJECTS, help="labels, or the starts of subtopics")
    parser.add_argument("--draws", type=int, default=1, help="of seeds, for each subject")
    options = parser.parse_intermixed_args()
    data, rows = DataSet(options.folder), []
    with proxied(web_of(data.archive)):
        for subject in options.subjects:
            for draw in range(options.draws):
                figures = measure(data, options.task, subject, draw)
                if not rows:
                    print_header("Subject", *figures)
                rows.append(list(figures.values()))
                print_row(subject, *rows[-1])
    print_row("Mean", *np.mean(rows, axis=0))
    print_row("Lowest", *np.min(rows, axis=0))


if __name__ == "__main__":
    main()
