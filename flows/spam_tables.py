"""The spam models on a researcher's own table of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..models.common.folds import N_FOLDS, grouped_folds
from ..models.gp.classifier import GPClassifier
from ..models.gp.ensemble import GPEnsembleClassifier
from ..models.gp.features import GPFeatures
from ..models.spam import ModelName
from ..models.spam.metrics import spam_metrics
from ..models.spam.parts import KINDS, Calibrated
from ..models.spam.released_pickle import MARK, read_pickled_model
from ..models.spam.validation import evaluate_spam, train_spam
from ..store.errors import UserError
from ..store.files import replacing
from ..store.model_file import read_model, write_model
from ..store.user_files.feature_table import plain, read_feature_table
from ..store.user_files.spam_labels import SPAM, UNLABELLED
from ..store.wording import counted, listed

Say = Callable[[str], None]


@dataclass(frozen=True)
class LabelledTable:
    """The labelled rows of a table."""

    names: list[str]
    X: np.ndarray
    spam: np.ndarray
    groups: np.ndarray

    @classmethod
    def read(
        cls, files: Sequence[Path], label: str | None, use: Sequence[str], ignore: Sequence[str], say: Say
    ) -> "LabelledTable":
        table = read_feature_table(files, label)
        labels = table.labels()
        known = labels != UNLABELLED
        spam = labels[known] == SPAM
        counts = f"{spam.sum():,} spam and {(~spam).sum():,} nonspam rows"
        if spam.all() or not spam.any():
            raise UserError(f"{table.source} has {counts}. Both kinds are needed.")
        names, X, left_out = table.features([plain(name) for name in use], [plain(name) for name in ignore])
        say(f"{counts}, with {counted(len(names), 'feature')}")
        for cause in dict.fromkeys(left_out.values()):
            say(f"Left out, as {cause}: {listed((name for name, why in left_out.items() if why == cause), 10)}")
        for count, cause in ((int((~known).sum()), "with no label"), (table.unjoined, "that some of the files lack")):
            if count:
                say(f"Left out: {counted(count, 'row')} {cause}")
        return cls(names, X[known], spam, table.groups()[known])

    def evaluate(self, name: ModelName, seeds: Sequence[int]) -> list[dict[str, float]]:
        """For each seed, the metrics of held-out scores, pooled over folds that keep each site whole."""
        if min(len(set(self.groups[side])) for side in (self.spam, ~self.spam)) < N_FOLDS:
            raise UserError(f"Evaluation needs spam and nonspam rows from at least {N_FOLDS} sites each.")
        runs = []
        for seed in seeds:
            folds = grouped_folds(self.spam, self.groups, seed=seed)
            held_out = evaluate_spam(name, [self.X] * N_FOLDS, self.spam, self.groups, folds, seed)
            runs.append(spam_metrics(self.spam, *held_out))
        return runs

    def evolve(self, n_features: int, seed: int) -> list[tuple[str, str, str]]:
        """Each feature's name, formula and SQL."""
        evolved = GPFeatures(n_features, n_jobs=-1, random_state=seed).fit(self.X, self.spam)
        sql = evolved.to_sql(self.names)
        return [(name, formula, sql[name]) for name, formula in evolved.formulas(self.names).items()]


@dataclass(frozen=True)
class TableModel:
    """A model, and the names of the columns that it reads."""

    names: list[str]
    model: Calibrated
    formula: str | None = None

    @classmethod
    def train(cls, examples: LabelledTable, name: ModelName, seed: int) -> "TableModel":
        estimator, formula = train_spam(name, examples.X, examples.spam, examples.groups, seed), None
        if isinstance(estimator, GPClassifier):
            formula = estimator.formula(examples.names)
        elif isinstance(estimator, GPEnsembleClassifier):
            formula = estimator.formula()
        return cls(examples.names, estimator.model_, formula)

    def save(self, path: Path) -> None:
        if path.exists():
            try:
                self.load(path)
            except UserError as error:
                raise UserError(
                    f"{path} is no readable spam model, so it is left as it is. Remove it, or name another file."
                ) from error
        try:
            with replacing(path) as scratch, scratch.open("wb") as file:
                write_model(file, vars(self), KINDS)
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}.") from error

    @classmethod
    def load(cls, path: Path) -> "TableModel":
        try:
            with path.open("rb") as file:
                if file.read(len(MARK)) == MARK:
                    return cls(*read_pickled_model(file.read()))
            header = read_model(path, KINDS)
            return cls(header["names"], header["model"], header["formula"])
        except (OSError, ValueError, KeyError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UserError(
                f"There is no spam model at {path} ({cause}). Make one with `crawl-classify spam train`."
            ) from error

    def score(self, files: Sequence[Path], say: Say) -> list[tuple[object, ...]]:
        """A header, then each row's name, its probability of being spam, and the decision."""
        table = read_feature_table(files, expected=self.names)
        X = table.matrix(self.names)
        if table.unjoined:
            say(f"Left out: {counted(table.unjoined, 'row')} that some of the files lack")
        keys = table.cells[table.key] if table.key else range(1, len(table) + 1)
        scores = self.model.probabilities(X)[:, 1].round(6).tolist()
        decisions = np.where(self.model.margin(X) > 0, "spam", "nonspam").tolist()
        return [(table.key or "row", "score", "decision"), *zip(keys, scores, decisions, strict=True)]
