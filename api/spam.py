"""`Project.spam`: spam models on a table of features."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any, Literal, get_args

import pyarrow as pa

from ..flows.results import TrainedSpamModel
from ..flows.spam_tables import LabelledTable, TableModel
from ..models.spam import ModelName
from ..store.errors import UserError
from ..store.project import ProjectFolder
from .arguments import AnyPath, OnText, as_tuple, check_choice, check_range, discard

Files = AnyPath | Iterable[AnyPath]
Columns = str | Iterable[str]
Model = Literal["auto", "boosting", "gp", "gp-ensemble"]


class Spam:
    """The `spam` commands. Their methods share these parameters.

    Parameters
    ----------
    files
        A table of features (CSV, spreadsheet or ARFF). Several are joined by host or id.
    model
        The method. "auto" is "boosting".
    model_file
        Where the model is saved. Default: spam.model in the project.
    label
        The column of labels. Default: `label` or `class`.
    ignore, use
        Columns to leave out, and columns to keep although they look like an id or a label.
    seed
        The random seed.
    on_message
        Gets the lines that the commands print on standard error, such as which columns were left out.
    """

    def __init__(self, folder: ProjectFolder) -> None:
        self._folder = folder

    def train(
        self,
        files: Files,
        *,
        model: Model = "auto",
        model_file: AnyPath | None = None,
        label: str | None = None,
        ignore: Columns = (),
        use: Columns = (),
        seed: int = 0,
        on_message: OnText = discard,
    ) -> TrainedSpamModel:
        """Trains a model on the labelled rows, and saves it for `score`."""
        name, path = _model_name(model), self._model_path(model_file)
        trained = TableModel.train(_examples(files, label, ignore, use, on_message), name, _checked(seed))
        trained.save(path)
        return TrainedSpamModel(path, trained.formula)

    def evaluate(
        self,
        files: Files,
        *,
        model: Model = "auto",
        shuffles: int = 1,
        label: str | None = None,
        ignore: Columns = (),
        use: Columns = (),
        seed: int = 0,
        on_message: OnText = discard,
    ) -> pa.Table:
        """Cross-validates a method in five folds that keep each site whole, `shuffles` times.

        The result has the columns `metric`, `mean` and `spread` (the standard deviation over the shuffles).
        """
        check_range("shuffles", shuffles, 1, 100)
        name, seeds = _model_name(model), range(_checked(seed), seed + shuffles)
        runs = _examples(files, label, ignore, use, on_message).evaluate(name, seeds)
        values = {metric: [run[metric] for run in runs] for metric in runs[0]}
        rows = [(metric, round(fmean(each), 4), round(pstdev(each), 4)) for metric, each in values.items()]
        return _table(("metric", "mean", "spread"), rows)

    def score(self, files: Files, *, model_file: AnyPath | None = None, on_message: OnText = discard) -> pa.Table:
        """Scores every row. The result has the row's host or id, `score` and `decision` ("spam" or "nonspam")."""
        header, *rows = TableModel.load(self._model_path(model_file)).score(_paths(files), on_message)
        return _table(header, rows)

    def evolve(
        self,
        files: Files,
        *,
        features: int = 10,
        label: str | None = None,
        ignore: Columns = (),
        use: Columns = (),
        seed: int = 0,
        on_message: OnText = discard,
    ) -> pa.Table:
        """Evolves new features from those of the table. The result has the columns `name`, `formula` and `sql`."""
        check_range("features", features, 1, 200)
        rows = _examples(files, label, ignore, use, on_message).evolve(features, _checked(seed))
        return _table(("name", "formula", "sql"), rows)

    def _model_path(self, model_file: AnyPath | None) -> Path:
        return Path(model_file) if model_file else self._folder.folder / "spam.model"


def _model_name(model: Model) -> ModelName:
    check_choice("model", model, get_args(Model))
    return "boosting" if model == "auto" else model


def _checked(seed: int) -> int:
    check_range("seed", seed, 0, 2**31 - 1)
    return seed


def _paths(files: Files) -> list[Path]:
    if not (paths := [Path(file) for file in as_tuple(files)]):
        raise UserError("`files` is empty. Name a table of features.")
    return paths


def _examples(files: Files, label: str | None, ignore: Columns, use: Columns, on_message: OnText) -> LabelledTable:
    return LabelledTable.read(_paths(files), label, as_tuple(use), as_tuple(ignore), on_message)


def _table(names: Sequence[Any], rows: Sequence[Sequence[object]]) -> pa.Table:
    return pa.table([[row[column] for row in rows] for column in range(len(names))], names=list(names))
