"""Fitted models between runs. They are a cache: whatever cannot be loaded is trained again."""

import pickle
from functools import cache
from importlib.metadata import version
from typing import Any

from ..store.database import Database
from ..store.files import replacing
from ..store.project import Project


class StoredModels:
    """The results name the files, so a model counts only once its run has published."""

    def __init__(self, project: Project, database: Database, run_id: int) -> None:
        self._folder, self._database, self._run_id = project.models, database, run_id

    def load(self, name: str) -> Any | None:
        """None if there is none, or if another version of the code or its libraries made it."""
        rows = self._database.rows(
            "FROM internal.models WHERE name = $name AND libraries = $libraries",
            {"name": name, "libraries": libraries()},
        )
        if not rows or not (path := self._folder / rows[0]["file"]).exists():
            return None
        try:
            with path.open("rb") as file:
                return pickle.load(file)
        except (pickle.UnpicklingError, EOFError, ImportError, AttributeError):
            return None

    def store(self, name: str, model: Any) -> None:
        row = {"name": name, "file": f"{name}-{self._run_id}.pickle", "libraries": libraries()}
        with replacing(self._folder / row["file"]) as scratch, scratch.open("wb") as file:
            pickle.dump(model, file, pickle.HIGHEST_PROTOCOL)
        self._database.execute("DELETE FROM internal.models WHERE name = $name", row)
        self._database.append("models", [row])


@cache
def libraries() -> str:
    return " ".join(f"{name} {version(name)}" for name in ("crawl-classify", "scikit-learn", "numpy", "scipy"))
