"""The spam estimators against the usual tools on WEBSPAM-UK2007: the mean and spread over three shuffles.

python benchmarks/spam_models.py DATA [--tables default populations ensemble features]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits
from uk2007 import LINK, TRANSFORMED, Hosts, Method, pooled_figures, print_row, read_hosts

from crawl_classify.models import GPClassifier, GPEnsembleClassifier, GPFeatures, SpamClassifier
from crawl_classify.models.gp.expression import Expression, scaled_inputs


def method(make: Callable, columns: slice = slice(None)) -> Method:
    """`make` takes a seed and returns an estimator."""

    def fit_and_score(X, y, domains, test, seed):
        model, X, test = make(seed), X[:, columns], test[:, columns]
        model.fit(X, y, **({"groups": domains} if has_fit_parameter(model, "groups") else {}))
        scores = model.predict_proba(test)[:, 1] if hasattr(model, "predict_proba") else model.decision_function(test)
        return scores, model.predict(test)

    return fit_and_score


def svm(*steps):
    """An RBF machine with balanced classes, whose C is chosen within the training rows."""
    machine = make_pipeline(*steps, SVC(class_weight="balanced"))
    return GridSearchCV(machine, {"svc__C": [0.1, 1]}, scoring="roc_auc", cv=3)


def normalised():
    """Counts and ranks span many powers of ten. An SVM does best on their quantiles."""
    return QuantileTransformer(n_quantiles=200, output_distribution="normal")


class Vote(GPEnsembleClassifier):
    """The same bases, calibration and threshold, with the sum of the scaled scores in place of evolution."""

    def _combination(self, scores, positive, rng):
        first, *others = scaled_inputs(scores)
        for other in others:
            first = Expression("add", (first, other), (1.0,))
        return first


def default_table() -> dict[str, Method]:
    settings = {"n_estimators": 300, "num_leaves": 15, "learning_rate": 0.02, "colsample_bytree": 0.3}
    return {
        "SpamClassifier": method(lambda seed: SpamClassifier(random_state=seed)),
        "LightGBM": method(lambda seed: LGBMClassifier(**settings, n_jobs=1, verbose=-1, random_state=seed)),
    }


def populations_table() -> dict[str, Method]:
    """Each row breeds 84,000 programs: 21 evolutions of 4,000, 17 of 4,940, or one."""

    def evolved(size, generations, n_populations, depth, **others):
        return method(lambda seed: GPClassifier(size, generations, n_populations, depth, random_state=seed, **others))

    rows = {"SVM": method(lambda _: svm(normalised()))}
    for depth in (2, 4, 6):
        rows[f"Depth {depth}, one population"] = evolved(1000, 84, 1, depth)
        rows[f"Depth {depth}, 16 combined once"] = evolved(247, 20, 16, depth, n_combinations=1)
        rows[f"Depth {depth}, 16 combined twice"] = evolved(200, 20, 16, depth)
    return rows


def ensemble_table() -> dict[str, Method]:
    def ensemble(**settings):
        return method(lambda seed: GPEnsembleClassifier(random_state=seed, **settings))

    return {
        "Evolved, unlike bases": ensemble(),
        **{f"Evolved, only {name}": ensemble(algorithms=[name]) for name in ("boosting", "forest", "svm")},
        "Vote of the same unlike bases": method(lambda seed: Vote(random_state=seed)),
        "AdaBoost": method(lambda seed: AdaBoostClassifier(n_estimators=100, random_state=seed)),
        "Bagging": method(lambda seed: BaggingClassifier(n_estimators=20, max_features=0.5, random_state=seed)),
        "Random forest": method(lambda seed: RandomForestClassifier(random_state=seed)),
    }


def features_table() -> dict[str, Method]:
    def on_evolved(seed):
        return svm(GPFeatures(random_state=seed), StandardScaler())

    def evolved_twice(seed):
        return make_pipeline(GPFeatures(random_state=seed), GPClassifier(random_state=seed))

    content_and_link = slice(0, LINK.stop)
    return {
        "SVM, 41 link features": method(lambda _: svm(normalised()), LINK),
        "SVM, 138 transformed": method(lambda _: svm(normalised()), TRANSFORMED),
        "SVM, 10 evolved from the 41": method(on_evolved, LINK),
        "SVM, 137 content and link": method(lambda _: svm(normalised()), content_and_link),
        "SVM, 10 evolved from the 137": method(on_evolved, content_and_link),
        "GPClassifier, 41 link features": method(lambda seed: GPClassifier(random_state=seed), LINK),
        "GPClassifier, 10 evolved from the 41": method(evolved_twice, LINK),
    }


def print_table(rows: dict[str, Method], hosts_of: Callable[[int], Hosts], shuffles: list[int]) -> None:
    for position, (name, fit_and_score) in enumerate(rows.items()):
        print_row(name, [pooled_figures(fit_and_score, hosts_of(s), s) for s in shuffles], header=position == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = {
        "default": default_table,
        "populations": populations_table,
        "ensemble": ensemble_table,
        "balanced": ensemble_table,
        "features": features_table,
    }
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--shuffles", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    hosts = read_hosts(arguments.data)
    for estimator in (GPClassifier(10, 2, 1), SpamClassifier(2)):  # loads the compiled code
        estimator.fit(hosts.X[:, :5], np.asarray(hosts.spam))
    for name in arguments.tables:
        print(f"\n### {name}")
        print_table(tables[name](), hosts.balanced if name == "balanced" else lambda _: hosts, arguments.shuffles)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
