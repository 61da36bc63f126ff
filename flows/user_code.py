"""Loads the user's own code, which the settings name as "package.module:name"."""

import hashlib
import sys
import warnings
from functools import cache
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from types import ModuleType
from typing import Any

from ..store.errors import UserError, user_errors


def is_reference(text: str) -> bool:
    """Whether it has the form "package.module:name"."""
    module, _, name = text.partition(":")
    return all(part.isidentifier() for part in [*module.split("."), name])


def load_object(project_folder: Path, reference: str) -> Any:
    """The module is a file in the project's folder, or else installed. No other file of that folder is imported."""
    module, name = _module(project_folder, reference), reference.partition(":")[2]
    if not hasattr(module, name):
        raise UserError(f'"{reference}" cannot be loaded: {getattr(module, "__file__", "its module")} has no `{name}`.')
    return getattr(module, name)


def check_classifier(project_folder: Path, reference: str) -> None:
    """Raises a UserError unless it is a classifier that takes sparse input and can be stored."""
    import cloudpickle
    import numpy as np
    from scipy import sparse
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    make = load_object(project_folder, reference)
    with user_errors(f'"{reference}" must be a classifier that can be made with no arguments, but making it failed'):
        model = make()
    gives_scores = hasattr(model, "predict_proba") or hasattr(model, "decision_function")
    if not (gives_scores and hasattr(model, "fit")):
        raise UserError(f'"{reference}" is no classifier: it needs `fit`, and `predict_proba` or `decision_function`.')
    if isinstance(model, BaseEstimator) and (kind := get_tags(model).estimator_type) not in ("classifier", None):
        raise UserError(f'"{reference}" is no classifier: its kind is {kind}.')
    y = np.arange(30) % 3
    X = np.eye(3, 300, dtype=np.float32)[y] + np.eye(30, 300, 3, np.float32)
    # If dense rows fail too, this sample may just be too small for it.
    if (error := _fit_error(model, sparse.csr_matrix(X), y)) and not _fit_error(make(), X, y):
        raise UserError(f'"{reference}" cannot take sparse input, and the term matrix is sparse ({error}).')
    with user_errors(f'"{reference}" cannot be stored between runs'):
        cloudpickle.dumps(model)


def code_key(project_folder: Path, reference: str) -> str:
    """Changes when the module is edited, or any package is installed or upgraded."""
    file = getattr(_module(project_folder, reference), "__file__", None)
    packages = " ".join(sorted(f"{package.name}={package.version}" for package in distributions()))
    return hashlib.sha256(packages.encode() + (Path(file).read_bytes() if file else b"")).hexdigest()[:12]


def _module(project_folder: Path, reference: str) -> ModuleType:
    if not is_reference(reference):
        raise UserError(f'"{reference}" is not of the form "package.module:name".')
    name = reference.partition(":")[0]
    if (project_folder / name).is_file() and name.endswith(".py"):
        name = name.removesuffix(".py")
    path = project_folder.joinpath(*name.split("."))
    with user_errors(f'"{reference}" cannot be imported'):
        try:
            for file in (path.with_suffix(".py"), path / "__init__.py"):
                if file.is_file():
                    return _executed(file, file.read_bytes())
            return import_module(name)
        except ModuleNotFoundError as error:
            if f"{name}.".startswith(f"{error.name}."):
                advice = f"Install it, or put it at {path.with_suffix('.py')}."
            else:
                advice = "Install it. Of the project's folder, only the files that the settings name are imported."
            raise UserError(f'"{reference}" cannot be imported: there is no module `{error.name}`. {advice}') from error


@cache
def _executed(file: Path, source: bytes) -> ModuleType:
    """The module stays out of `sys.modules`. So it hides no library, and Dask sends its code along to the workers."""
    module = ModuleType(f"project_{file.stem}_{hashlib.sha256(source).hexdigest()[:12]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # Dataclasses look for it there while they are defined.
    try:
        exec(compile(source, file, "exec"), vars(module))
    finally:
        del sys.modules[module.__name__]
    return module


def _fit_error(model: Any, X: Any, y: Any) -> Exception | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            model.fit(X, y)
    except Exception as error:  # noqa: BLE001 (the user's class may raise anything)
        return error
    return None
