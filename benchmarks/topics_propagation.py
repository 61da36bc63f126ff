"""Noise-aware label propagation: the paper's experiments on UCI data, and its cost beside `LabelSpreading`.

Usage: python benchmarks/topics_propagation.py [uci] [speed]
"""

import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize, scale
from sklearn.semi_supervised import LabelPropagation, LabelSpreading

from crawl_classify.models import NoiseAwareLabelPropagation

DRAWS = range(10)
SETS = ("iris", "wine", "breast_cancer", "digits")


def uci_set(name: str) -> tuple[np.ndarray, np.ndarray]:
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return (X / 16 if name == "digits" else scale(X)), y


def five_labels(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    taught = np.full(len(y), -1)
    for label in np.unique(y):
        taught[rng.choice(np.flatnonzero(y == label), 5, replace=False)] = label
    return taught


def trial(name: str, model: object, noise: float = 0, share: float = 1) -> np.ndarray:
    """Accuracy on unlabelled real points (called noise is wrong), the share of them called noise, and noise found."""
    X, y = uci_set(name)
    figures = []
    for seed in DRAWS:
        rng = np.random.default_rng(seed)
        taught = five_labels(y, rng)
        kept = (taught >= 0) | (rng.random(len(y)) < share)
        added = rng.uniform(X.min(axis=0), X.max(axis=0), (int(noise * len(y)), X.shape[1]))
        found = model.fit(np.vstack([X[kept], added]), np.append(taught[kept], np.full(len(added), -1))).transduction_
        real, fake = np.split(found, [kept.sum()])
        tested = taught[kept] < 0
        figures.append(
            [np.mean((real == y[kept])[tested]), np.mean(real[tested] < 0), np.mean(fake < 0) if noise else 0]
        )
    return np.mean(figures, axis=0)


def uci() -> None:
    from topics_common import print_header, print_row

    warnings.simplefilter("ignore", ConvergenceWarning)  # On a full graph it takes thousands of rounds.

    def ours(k: int | str = "auto", threshold: float | str = "auto") -> NoiseAwareLabelPropagation:
        return NoiseAwareLabelPropagation(k, threshold=threshold, random_state=0)

    print_header(
        "With 10% added noise", "LabelSpreading", "No threshold", "Noise-aware", "Real called noise", "Noise found"
    )
    for name in SETS:
        peer, original = (trial(name, model, 0.1)[0] for model in (LabelSpreading("knn"), ours(threshold=0)))
        print_row(name, peer, original, *trial(name, ours(), 0.1))
    choices = (2, 4, 7, 12, 20, 50, "auto")
    print_header("Accuracy by k, no threshold", *map(str, choices), "Full graph")
    for name in SETS:
        full = LabelPropagation(gamma=4 / uci_set(name)[0].var(axis=0).sum(), max_iter=300)
        print_row(name, *(trial(name, model)[0] for model in [*(ours(k, 0) for k in choices), full]))
    shares = (0.1, 0.25, 0.5, 1)
    print_header("Accuracy by unlabelled points kept", *(f"{share:.0%}" for share in shares))
    for name in SETS:
        print_row(name, *(trial(name, ours(), share=share)[0] for share in shares))


def timed(name: str, pages: int) -> tuple[float, float, float, int]:
    """In a process of its own. Vectors like those of pages: 14 topics of 10 overlapping subjects, 100 dimensions."""
    rng = np.random.default_rng(0)
    subject = rng.integers(140, size=pages)
    centres = np.repeat(rng.normal(size=(14, 100)), 10, axis=0) + 1.2 * rng.normal(size=(140, 100))
    X = normalize((centres[subject] + 2.5 * rng.normal(size=(pages, 100))) / np.arange(3, 103) ** 0.5).astype(
        np.float32
    )
    y = subject // 10
    taught = np.where(rng.random(pages) < 0.02, y, -1)
    model = LabelSpreading(kernel="knn") if name == "LabelSpreading" else NoiseAwareLabelPropagation(random_state=0)
    wall, cpu = time.perf_counter(), time.process_time()
    found = model.fit(X, taught).transduction_
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return wall, cpu, np.mean((found == y)[taught < 0]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def speed() -> None:
    print("\n| Model | Pages | Seconds | CPU seconds | Accuracy | Peak MB |\n|---|---|---|---|---|---|")
    ours = "NoiseAwareLabelPropagation"
    for name, pages in (("LabelSpreading", 50_000), (ours, 50_000), (ours, 12_500), (ours, 200_000)):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            wall, cpu, accuracy, megabytes = process.submit(timed, name, pages).result()
        print(f"| {name} | {pages:,} | {wall:.2f} | {cpu:.2f} | {accuracy:.3f} | {megabytes} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "uci"):
        {"uci": uci, "speed": speed}[part]()
