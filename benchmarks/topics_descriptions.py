"""Topics from descriptions through the installed command, beside the nearest description in LSA.

Usage: python benchmarks/topics_descriptions.py DATA [words labels encoder german] [--draws 5]

`encoder` and `german` need the extra [embeddings], and download a model each.
"""

import argparse
import csv
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from topics_common import Archive, print_header, print_row

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_LABELS = np.zeros(0, int)


class Described:
    """A data set whose descriptions.csv is in its project. Pages of topics that it does not describe are not scored."""

    def __init__(self, data: Path, project: Path) -> None:
        self.archive, self._file = Archive(data, project), data / "descriptions.csv"
        with self._file.open(encoding="utf-8") as file:
            self.texts = {row["topic"]: row["description"] for row in csv.DictReader(file)}
        self.is_scored = np.isin(self.archive.labels, list(self.texts))

    def score(self, rows: np.ndarray = NO_LABELS, encoder: str = "", described: bool = True) -> list[float]:
        """Accuracy, mean confidence and the share refused, on the pages that are not among the labelled `rows`."""
        own = self.archive.project / "labels" / "descriptions.csv"
        own.parent.mkdir(exist_ok=True)
        own.unlink(missing_ok=True)
        if described:
            shutil.copyfile(self._file, own)
        found, test = self.archive.train(rows, encoder=encoder), np.setdiff1d(np.flatnonzero(self.is_scored), rows)
        return [column[test].mean() for column in (found.best == self.archive.labels, found.confidence, found.refused)]

    def nearest_in_lsa(self) -> float:
        words = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english")
        pages = words.fit_transform(self.archive.of_pages("title || ' ' || text"))
        lsa = TruncatedSVD(100, random_state=0).fit(pages)
        topics = normalize(lsa.transform(words.transform(self.texts.values())))
        best = np.array(list(self.texts))[(lsa.transform(pages) @ topics.T).argmax(axis=1)]
        return (best == self.archive.labels)[self.is_scored].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds wikispeedia/ and german/")
    parser.add_argument("tasks", nargs="*", default=["words", "labels", "encoder", "german"])
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    print_header("From descriptions", "Accuracy", "Mean confidence", "Refused", "Each draw")
    with tempfile.TemporaryDirectory() as scratch:
        data = cache(lambda name: Described(options.data / name, Path(scratch) / name))
        if "words" in options.tasks:
            print_row("Wikispeedia, no download", *data("wikispeedia").score(), "")
            print_row("Wikispeedia, the nearest description in LSA", data("wikispeedia").nearest_in_lsa(), "", "", "")
        if "labels" in options.tasks:
            draws = [data("wikispeedia").archive.draw(5, seed) for seed in range(options.draws)]
            for name, described in (("with five labels a topic", True), ("the five labels alone", False)):
                found = np.array([data("wikispeedia").score(rows, described=described) for rows in draws])
                print_row(f"Wikispeedia, {name}", *found.mean(axis=0), " ".join(f"{one:.3f}" for one in found[:, 0]))
        if "encoder" in options.tasks:
            print_row(f"Wikispeedia, with {ENGLISH}", *data("wikispeedia").score(encoder=ENGLISH), "")
        if "german" in options.tasks:
            print_row(f"German pages, with {MULTILINGUAL}", *data("german").score(encoder=MULTILINGUAL), "")


if __name__ == "__main__":
    main()
