"""Where an export may go, and writing it whole or not at all."""

import gzip
import io
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from ...store.errors import UserError
from ...store.files import expand_home, read_json, replacing
from ...store.project import ProjectFolder


def ending_of(path: Path, allowed: Collection[str]) -> str:
    if ending := next((ending for ending in allowed if path.name.lower().endswith(ending)), None):
        return ending
    raise UserError(f"The ending of {path.name or path} must name its format: {', '.join(allowed)}.")


@contextmanager
def exporting(project: ProjectFolder, path: Path) -> Iterator[Path]:
    """Yields a scratch path. A failure leaves the earlier file as it was."""
    try:
        target = expand_home(path).resolve()
        _refuse_project_file(project, target)
        if target.exists() and not target.is_file():
            raise UserError(f"Cannot write {path}: it is not a plain file.")
        with replacing(target) as scratch:
            scratch.touch()
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
    except import_module("duckdb").IOException as error:  # `edits score` starts sooner without DuckDB.
        raise UserError(f"Cannot write {path}: {error}") from error


def write_text(path: Path, pieces: Iterable[str], gzipped: bool = False) -> None:
    with path.open("wb") as file:
        stream = gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) if gzipped else file
        with io.TextIOWrapper(stream, encoding="utf-8", newline="") as text:
            text.writelines(pieces)


def _refuse_project_file(project: ProjectFolder, target: Path) -> None:
    own = [project.settings, project.seeds, project.forgotten, project.refused_seeds]
    own += [project.topic_labels, project.descriptions, project.spam_labels, project.edit_labels]
    for inputs in read_json(project.state / "inputs.json", {}).values():
        seeds = inputs["seeds"] if isinstance(inputs["seeds"], list) else [inputs["seeds"]]  # The release stored one.
        own += [project.folder / name for name in (*seeds, inputs["labels"], inputs["spam_labels"]) if name]
    is_input = target.is_file() and any(path.is_file() and path.samefile(target) for path in own)
    if is_input or target == project.report or target.is_relative_to(project.state.resolve()):
        raise UserError(f"{target} is one of the project's own files, and would be lost. Choose another name.")
