"""The WEBSPAM-UK2007 training set, and the protocol that the spam benchmarks share."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import (
    accuracy_score,
    average_precision_score,
    f1_score,
    precision_recall_curve,
    recall_score,
    roc_auc_score,
)
from sklearn.model_selection import StratifiedGroupKFold

CONTENT, LINK, TRANSFORMED = slice(0, 96), slice(96, 137), slice(137, 275)

# (training columns, labels, domains, test columns, seed) -> the test rows' scores and decisions
Method = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Hosts:
    X: np.ndarray
    spam: np.ndarray
    domains: np.ndarray

    def folds(self, shuffle: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return StratifiedGroupKFold(5, shuffle=True, random_state=shuffle).split(self.X, self.spam, self.domains)

    def balanced(self, seed: int) -> "Hosts":
        """All spam hosts, and as many others."""
        others = np.random.default_rng(seed).permutation(np.flatnonzero(~self.spam))[: self.spam.sum()]
        rows = np.concatenate([np.flatnonzero(self.spam), others])
        return Hosts(self.X[rows], self.spam[rows], self.domains[rows])


def read_hosts(data: Path) -> Hosts:
    names = ("content", "link", "transformed")
    tables = [pd.read_csv(data / "webspam-uk2007" / f"{name}.csv.gz", index_col="host") for name in names]
    content = tables[0]
    X = np.hstack([table.loc[content.index].drop(columns=["domain", "label"]).to_numpy(float) for table in tables])
    return Hosts(X, (content.label == "spam").to_numpy(), content.domain.to_numpy(str))


def pooled_figures(method: Method, hosts: Hosts, shuffle: int) -> dict[str, float]:
    """Five stratified folds, grouped by domain, with their scores pooled."""
    scores, decisions = np.zeros(len(hosts.spam)), np.zeros(len(hosts.spam), bool)
    started = time.process_time()
    for train, test in hosts.folds(shuffle):
        training = hosts.X[train], hosts.spam[train], hosts.domains[train]
        scores[test], decisions[test] = method(*training, hosts.X[test], shuffle)
    seconds = time.process_time() - started
    precision, recall, _ = precision_recall_curve(hosts.spam, scores)
    return {
        "CPU s a fold": seconds / 5,
        "ROC-AUC": roc_auc_score(hosts.spam, scores),
        "PR-AUC": average_precision_score(hosts.spam, scores),
        "Recall": recall_score(hosts.spam, decisions),
        "F-measure": f1_score(hosts.spam, decisions),
        # A peer that decides at one half loses F-measure to its threshold alone. This column takes that away.
        "F at its best threshold": np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12)),
        "Accuracy": accuracy_score(hosts.spam, decisions),
    }  # pyright: ignore


def print_row(name: str, runs: list[dict[str, float]], header: bool = False) -> None:
    """A row of a Markdown table: the mean and standard deviation over the shuffles."""
    if header:
        print("\n| Method | " + " | ".join(runs[0]) + " |\n|" + "---|" * (len(runs[0]) + 1))
    figures = pd.DataFrame(runs)
    cells = [
        f"{values.mean():.2f}" if "CPU" in str(metric) else f"{values.mean():.3f} ± {values.std(ddof=0):.3f}"
        for metric, values in figures.items()
    ]
    print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
