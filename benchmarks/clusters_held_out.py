"""Whether the default's constants carry over: each data set is scored with those that are best on the others.

python benchmarks/clusters_held_out.py DATA [--cache FOLDER]

Each set also gives harder draws: some of its classes, fewer or rewired links, fewer words, or two hops from a few
pages. Each constant is tried below and above its value. A setting's figure is its mean AMI over the other sets' draws.
"""

import argparse
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import clusters_common as common
import numpy as np
from harness import run
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize

from crawl_classify.models import CommunityClustering
from crawl_classify.models.clustering import granularity, links

TRIED = [
    (links, "_BONUS", (0.0, 0.1)),
    (links, "_DEGREE_POWER", (0.35, 1.0)),
    (granularity, "_ENTROPY_POWER", (0.5, 0.9)),
    (granularity, "_RESOLUTION_PER_SIGNAL", (2.5, 6.0)),
    (granularity, "_MIN_RESOLUTION", (0.6, 1.2)),
]
SEEDS = 2
rng = np.random.default_rng(1)


class Draw(NamedTuple):
    terms: Any
    links: Any
    eligible: np.ndarray
    truth: np.ndarray

    def only(self, is_kept: np.ndarray) -> "Draw":
        rows = np.flatnonzero(is_kept)
        return Draw(self.terms[rows], self.links[rows][:, rows], self.eligible[rows], self.truth[rows])

    def largest_classes(self, count: int) -> "Draw":
        return self.only(np.isin(self.truth, np.argsort(-np.bincount(self.truth[self.truth >= 0]))[:count]))

    def with_links(self, per_page: float, rewired: float = 0) -> "Draw":
        pairs = sparse.triu(self.links + self.links.T, 1).tocoo()
        kept = rng.permutation(pairs.nnz)[: int(per_page * len(self.truth) / 2)]
        sources, targets, is_moved = pairs.row[kept], pairs.col[kept], rng.random(len(kept)) < rewired
        targets[is_moved] = rng.permutation(targets[is_moved])
        return self._replace(links=sparse.csr_array((np.ones(len(kept)), (sources, targets)), pairs.shape))

    def with_terms(self, per_page: int) -> "Draw":
        terms = self.terms.copy()
        for weights in np.split(terms.data, terms.indptr[1:-1]):
            weights[np.argsort(rng.exponential(size=len(weights)) / weights)[per_page:]] = 0
        terms.eliminate_zeros()
        return self._replace(terms=normalize(terms))

    def two_hops(self, seeds: int) -> "Draw":
        reached = np.isin(np.arange(len(self.truth)), rng.choice(len(self.truth), seeds)).astype(float)
        for _ in range(2):
            reached += self.links.T @ reached
        return self.only(reached > 0)

    def score(self, labels: np.ndarray) -> float:
        return adjusted_mutual_info_score(self.truth[self.truth >= 0], labels[self.truth >= 0])

    def default(self) -> float:
        models = (CommunityClustering(random_state=seed) for seed in range(SEEDS))
        found = (model.fit_predict(self.terms, links=self.links, eligible=self.eligible) for model in models)
        return float(np.mean([self.score(labels) for labels in found]))


def whole(folder: Path, column: str, cache: Path) -> Draw:
    path = cache / f"{folder.name}.pickle"
    if not path.exists():
        with tempfile.TemporaryDirectory() as name:
            run(project := Path(name), "--warc", folder / "pages.warc.gz")
            terms, given = common.fit_arguments(project)
            truth = common.classes(project, folder, column)
            path.write_bytes(pickle.dumps((terms, given["links"], given["eligible"], truth)))
    return Draw(*pickle.loads(path.read_bytes()))


def draws_of(name: str, pages: Draw) -> Iterator[tuple[str, Draw]]:
    yield "whole", pages
    yield "five classes", pages.largest_classes(5)
    if name == "german":
        yield "60% of the pages", pages.only(rng.random(len(pages.truth)) < 0.6)
        return
    yield "six classes, 35 terms, 2.8 links", pages.largest_classes(6).with_terms(35).with_links(2.8, 0.1)
    yield "two hops", pages.two_hops({"cora": 50, "wiki-graph": 15, "wikispeedia": 3}[name])
    if name != "wikispeedia":
        yield "half of the links rewired", pages.with_links(10, 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the parsed pages for the next time")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        draws = {
            (name, kind): draw
            for name, (column, _) in common.DATA_SETS.items()
            for kind, draw in draws_of(name, whole(args.data / name, column, args.cache or Path(scratch)))
        }
    settings = {"as shipped": nullcontext()} | {
        f"{constant.strip('_').lower()} = {value}": patch.object(module, constant, value)
        for module, constant, values in TRIED
        for value in values
    }
    scores = {}
    for setting, applied in settings.items():
        with applied:
            scores[setting] = np.array([draw.default() for draw in draws.values()])
        print(f"{setting}: {scores[setting].mean():.3f}", flush=True)

    print("\n| Data | Draw | As shipped | Held out | Chosen on the others | k-means |\n|---|---|---|---|---|---|")
    sets = np.array([name for name, _ in draws])
    for number, ((name, kind), draw) in enumerate(draws.items()):
        best = max(scores, key=lambda setting: scores[setting][sets != name].mean())
        k = min(len(set(draw.truth) - {-1}), common.DATA_SETS[name][1])
        kmeans = np.mean([draw.score(labels) for labels in common.kmeans_on_terms(draw.terms, k)])
        figures = f"{scores['as shipped'][number]:.3f} | {scores[best][number]:.3f} | {best} | {kmeans:.3f}"
        print(f"| {name} | {kind} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
