"""A cache of fitted models between runs. A model is loaded only by the code and libraries that made it."""

import hashlib
import pickle
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle

from .database import Database
from .files import replacing
from .project import ProjectFolder

MODEL_PACKAGES = ("features", "flows", "models", "store")
_LIBRARIES = (
    "bm25s",
    "duckdb",
    "icu4py",
    "numba",
    "numpy",
    "pyarrow",
    "pydantic",
    "pystemmer",
    "rjieba",
    "scikit-learn",
    "scipy",
    "stopwordsiso",
)
_SOURCE_ROOT = Path(__file__).parent.parent


class ModelStore:
    """The results name the files, so a model counts only once its run has published."""

    def __init__(self, project: ProjectFolder, database: Database, run_id: int) -> None:
        self._folder, self._database, self._run_id = project.models, database, run_id

    def load(self, name: str, user_code: str = "") -> Any | None:
        """None if there is none, if it is damaged, or if other code made it. `user_code` identifies the user's."""
        if (path := self.find(name, user_code)) is None:
            return None
        try:
            with path.open("rb") as file:
                return pickle.load(file)
        except Exception:  # noqa: BLE001 - unpickling a damaged file can raise anything
            return None

    def find(self, name: str, user_code: str = "") -> Path | None:
        """The file that `load` would read."""
        rows = self._database.rows(
            "FROM internal.models WHERE name = $name AND libraries = $libraries",
            {"name": name, "libraries": code_version() + user_code},
        )
        return path if rows and (path := self._folder / rows[0]["file"]).exists() else None

    def store(self, name: str, model: Any, user_code: str = "") -> None:
        row = {"name": name, "file": f"{name}-{self._run_id}.pickle", "libraries": code_version() + user_code}
        with replacing(self._folder / row["file"]) as scratch, scratch.open("wb") as file:
            cloudpickle.dump(model, file)  # Unlike pickle, it includes a class from the project's folder.
        self._database.execute("DELETE FROM internal.models WHERE name = $name", row)
        self._database.append("models", [row])


def source_hash(*packages: str) -> str:
    """A hash of these packages' code and word lists. Installs from git share a version number, but not this."""
    digest = hashlib.sha256()
    for path in sorted(path for package in packages for path in (_SOURCE_ROOT / package).rglob("*")):
        if path.suffix in (".py", ".sql", ".txt"):
            digest.update(path.relative_to(_SOURCE_ROOT).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:12]


@cache
def code_version() -> str:
    """Changes with the code and the libraries that analyse pages."""
    return " ".join([f"code {source_hash(*MODEL_PACKAGES)}", *(f"{name} {version(name)}" for name in _LIBRARIES)])
