"""The shipped model on PAN-WVC-10's test rows and on a real history, through the installed command.

python benchmarks/vandalism_edits.py DATA
"""

import csv
import io
import subprocess
import sys
import tempfile
from operator import itemgetter
from pathlib import Path

import numpy as np
import pan
from harness import COMMAND
from sklearn.metrics import precision_recall_curve, roc_auc_score

from crawl_classify.crawler.sources.wikis.files import open_edits
from crawl_classify.models.common.metrics import decision_metrics, ranking_metrics


def scored(path: Path, project: str) -> tuple[np.ndarray, np.ndarray]:
    output = subprocess.check_output([COMMAND, "edits", "score", path, "--project", project], text=True)
    rows = list(csv.DictReader(io.StringIO(output)))
    return np.array([float(row["score"] or "nan") for row in rows]), np.array([row["decision"] for row in rows])


def on_pan(data: Path, project: str) -> None:
    is_test, edits = pan.column(data, "split") == "test", pan.edits(data, "test")
    scores, decisions = (column[is_test] for column in scored(pan.edits_file(data), project))
    y, weights, anonymous = (edits[name].to_numpy() for name in ("label", "weight", "anonymous"))
    winner = pan.column(data, "molavelasco_score")[is_test].astype(float)
    print("| PAN-WVC-10 test rows, weighted | ROC-AUC | PR-AUC | Precision at recall 0.25 |\n|---|---|---|---|")
    for name, values in (("Shipped model", scores), ("The 2010 winner, with the full text", winner)):
        precision, recall, _ = precision_recall_curve(y, values, sample_weight=weights)
        figures = [*ranking_metrics(values, y, weights).values(), precision[recall >= 0.25][-1]]
        print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")

    draws = np.random.default_rng(0).integers(len(y), size=(300, len(y)))
    margins = [
        np.subtract(*(list(ranking_metrics(s[rows], y[rows], weights[rows]).values()) for s in (scores, winner)))
        for rows in draws
    ]
    for name, (low, high) in zip(("ROC-AUC", "PR-AUC"), np.quantile(margins, (0.025, 0.975), axis=0).T, strict=True):
        print(f"\nMargin in {name}, 95% bootstrap interval: {low:+.3f} to {high:+.3f}")

    print("\n| Decision | Precision | Recall | False alarms: anonymous | Registered |\n|---|---|---|---|---|")
    for name, flagged in (("vandalism", decisions == "vandalism"), ("review or vandalism", decisions != "ok")):
        cells = [f"{figure:.3f}" for figure in itemgetter("precision", "recall")(decision_metrics(flagged, y, weights))]
        cells += [f"{flagged[rows].sum()} of {rows.sum()}" for rows in (~y & anonymous, ~y & ~anonymous)]
        print(f"| {name} | {' | '.join(cells)} |")


def on_history(data: Path, project: str) -> None:
    path = pan.history_file(data)
    scores, decisions = scored(path, project)
    with open_edits(path) as source:
        reverted, weak = np.array([(edit.reverted, edit.label) for edit in source.edits], float).T
    print("\n| History, against | Edits | Positive | ROC-AUC | Precision of `vandalism` |\n|---|---|---|---|---|")
    for name, y in (("Any identity revert", reverted), ("Prompt reverts by others, edit wars left out", weak)):
        rows = ~np.isnan(y + scores)
        auc, precision = roc_auc_score(y[rows], scores[rows]), y[rows & (decisions == "vandalism")].mean()
        print(f"| {name} | {rows.sum():,} | {y[rows].sum():,.0f} | {auc:.3f} | {precision:.3f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        on_pan(Path(sys.argv[1]), folder)
        on_history(Path(sys.argv[1]), folder)
