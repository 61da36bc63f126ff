"""Evolution on one core against Operon and gplearn, for the same population, generations and rows.

python benchmarks/spam_evolution.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
from gplearn.genetic import SymbolicClassifier
from pyoperon.sklearn import SymbolicRegressor
from threadpoolctl import threadpool_limits
from uk2007 import pooled_figures, print_row, read_hosts

from crawl_classify.models import GPClassifier
from crawl_classify.models.gp.expression import scaled_inputs

POPULATION, GENERATIONS = 500, 40


def ours(X, y, _domains, test, seed):
    # No validation split, so that every program is scored on all rows, as the peers' are.
    model = GPClassifier(POPULATION, GENERATIONS, 1, 6, validation_fraction=0, calibration_fraction=0)
    model.set_params(random_state=seed).fit(X, y)
    return model.decision_function(test), model.predict(test)


def operon(X, y, _domains, test, seed):
    model = SymbolicRegressor(
        population_size=POPULATION,
        generations=GENERATIONS - 1,  # Operon does not count the random first generation
        max_depth=7,  # and counts the leaves as a level
        optimizer_iterations=0,
        n_threads=1,
        random_state=seed,
    ).fit(np.asfortranarray(X), y.astype(float))
    scores = np.nan_to_num(model.predict(np.asfortranarray(test)))
    return scores, scores > 0.5


def gplearn(X, y, _domains, test, seed):
    model = SymbolicClassifier(
        population_size=POPULATION, generations=GENERATIONS, class_weight="balanced", random_state=seed
    ).fit(X, y)
    return model.predict_proba(test)[:, 1], model.predict(test)


def on_our_scale(method):
    """A peer on raw columns, from 1e-9 to 1e6, would lose for a reason that has nothing to do with evolution."""

    def scaled(X, y, domains, test, seed):
        inputs = scaled_inputs(X)
        X, test = (np.column_stack([column(rows) for column in inputs]) for rows in (X, test))
        return method(X, y, domains, test, seed)

    return scaled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--shuffles", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--gplearn-shuffles", type=int, default=1, help="it is slow; 0 leaves it out")
    arguments = parser.parse_args()
    hosts = read_hosts(arguments.data)
    GPClassifier(10, 2, 1).fit(hosts.X, hosts.spam)  # loads the compiled code
    seconds = {}
    for name, method, shuffles in (
        ("GPClassifier", ours, arguments.shuffles),
        ("Operon", on_our_scale(operon), arguments.shuffles),
        ("gplearn", on_our_scale(gplearn), arguments.shuffles[: arguments.gplearn_shuffles]),
    ):
        if runs := [pooled_figures(method, hosts, shuffle) for shuffle in shuffles]:
            print_row(name, [{key: run[key] for key in ("CPU s a fold", "ROC-AUC")} for run in runs], not seconds)
            seconds[name] = np.mean([run["CPU s a fold"] for run in runs])
    print()
    for name, taken in seconds.items():
        rate = POPULATION * GENERATIONS / taken
        print(f"{name}: {rate:,.0f} programs a second, {taken / seconds['GPClassifier']:.1f} times our time")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
