"""SAE-LBP: the paper's ablation against plain back-propagation, and its time beside `MLPClassifier`.

Usage: python benchmarks/topics_sae_lbp.py DATA
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from archives import read_responses
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits
from topics_common import WEBKB_FOUR, Archive, print_header, print_row

from crawl_classify.features.documents.parse import decode, parse
from crawl_classify.features.text.tokens import count_words
from crawl_classify.models import SAELBPClassifier
from crawl_classify.models.topics.tag_weights import fit_tag_weights, weigh_by_tag
from crawl_classify.store.urls import normalise

ROLES = ("text", "title", "headings", "emphasis", "anchor_text", "description")
PLAIN = {"autoencoder": False, "adaptive_rate": False, "layerwise": False}
ABLATION = {
    "Plain back-propagation": PLAIN,
    "+ tag weights": PLAIN | {"tags": True},
    "+ auto-encoder": PLAIN | {"autoencoder": True},
    "+ adaptive rate": PLAIN | {"adaptive_rate": True},
    "+ layer-wise": PLAIN | {"layerwise": True},
    "All four": {"tags": True},
    "Plain, at the adaptive rate's ceiling": PLAIN | {"learning_rate": 0.5},
}


def counts_by_role(path: Path, urls: list[str]) -> list:
    """Over the 5,000 commonest stems."""
    records = {normalise(url): parse(decode(body, kind)[1]) for url, kind, body in read_responses(path)}
    counts = [count_words([getattr(records[url], role) for url in urls]).stemmed() for role in ROLES]
    vocabulary = counts[0].words.take(np.argsort(-np.bincount(counts[0].matrix.indices), kind="stable")[:5_000])
    return [role.over(vocabulary) for role in counts]


def seconds_of(work: Callable, *arguments: object, **options: object) -> float:
    started = time.process_time()
    work(*arguments, **options)
    return time.process_time() - started


def measure(task: str, roles: list, y: np.ndarray, splits: list) -> None:
    idf = (1 + np.log(len(y) / np.bincount(roles[0].indices))).astype(np.float32)
    plain = weigh_by_tag(roles, np.eye(len(roles))[0], idf)
    figures: dict[str, list] = {}
    for seed, (train, test) in enumerate(splits):
        tagged = weigh_by_tag(roles, fit_tag_weights([role[train] for role in roles], y[train]), idf)
        taught = np.full(len(y), -1)
        taught[train] = y[train]
        for name, parts in ABLATION.items():
            X = tagged if parts.get("tags") else plain
            model = SAELBPClassifier(random_state=seed, **{key: on for key, on in parts.items() if key != "tags"})
            seconds = seconds_of(model.fit, X, taught)
            figures.setdefault(name, []).append([model.score(X[test], y[test]), seconds, model.n_iter_])
        peer = MLPClassifier(random_state=seed)
        seconds = seconds_of(peer.fit, tagged[train], y[train])
        target = peer.score(tagged[test], y[test])
        figures.setdefault("`MLPClassifier`", []).append([target, seconds, peer.n_iter_])
        # The peer at its best: stopped, with hindsight, in the first epoch that reaches its final accuracy.
        peer, seconds, epochs, accuracy = MLPClassifier(random_state=seed), 0.0, 0, 0.0
        while accuracy < target and epochs < 200:
            seconds += seconds_of(peer.partial_fit, tagged[train], y[train], classes=np.unique(y[train]))
            epochs, accuracy = epochs + 1, peer.score(tagged[test], y[test])
        figures.setdefault("`MLPClassifier`, stopped with hindsight", []).append([accuracy, seconds, epochs])
    print_header(task, "Accuracy", "CPU seconds", "Epochs")
    for name, found in figures.items():
        accuracy, seconds, epochs = np.mean(found, axis=0)
        print_row(name, accuracy, seconds, round(epochs))


def main(data: Path) -> None:
    SAELBPClassifier().fit(np.eye(4), [0, 0, 1, 1])  # Compiles.
    for name in ("webkb", "wikispeedia"):
        with tempfile.TemporaryDirectory() as scratch:
            archive = Archive(data / name, Path(scratch))
        if name == "webkb":
            task, used, university = (
                "WebKB, 4 classes",
                np.isin(archive.labels, WEBKB_FOUR),
                archive.column("university"),
            )
            held_out = [university == name for name in sorted(set(university) - {"misc", ""})]
            splits = [(np.flatnonzero(used & ~out), np.flatnonzero(used & out)) for out in held_out]
        else:
            task = "Wikispeedia, 20 labels a topic"
            splits = [(train := archive.draw(20, seed), archive.others(train)) for seed in range(4)]
        roles = counts_by_role(data / name / "pages.warc.gz", archive.urls)
        with threadpool_limits(1):
            measure(task, roles, np.unique(archive.labels, return_inverse=True)[1], splits)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
