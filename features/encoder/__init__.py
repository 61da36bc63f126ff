"""Vectors of pages and other texts, by the sentence-embedding model that [topics] encoder names."""

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...store.errors import UserError
from ...store.ids import id_of
from ...store.keyed_table import KeyedTable
from ...store.page_store import VECTORS
from .model_files import MAX_TOKENS, ModelFiles, find_model
from .runtimes import Model, load_model

PAGE_COLUMNS = ("title", "main_text")
_MAX_CHARACTERS = 8 * MAX_TOKENS
_MAX_TITLE_CHARACTERS = 200
_TEXTS_A_TASK = 16
_TEXTS_A_ROUND = 2048


class Encoder:
    """Gives float32 rows of length 1, or zeros for an empty text. The model is loaded only if a text is not stored.

    Making one downloads the model if needed, and raises a UserError if it cannot be used. Without `stored`, nothing
    is written.
    """

    def __init__(
        self,
        name: str,
        project_folder: Path,
        stored: KeyedTable | None = None,
        n_jobs: int = -1,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._name, self._project_folder, self._stored = name, project_folder, stored
        self._n_jobs, self._progress = n_jobs, progress
        progress(f"getting the encoder {name}")
        self.fingerprint = find_model(name, project_folder).fingerprint
        """Changes with the model's files. Vectors can be compared only if it is the same."""
        self.used: set[int] = set()
        """The keys of the stored vectors that were asked for."""
        self.newly_encoded = 0
        self.dimensions: int = self._vectors(["A text that shows whether the model works."]).shape[1]
        self.newly_encoded = 0  # That text does not count.

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text. Only its start is read."""
        rounds = range(0, len(texts), _TEXTS_A_ROUND)
        empty = np.zeros((0, self.dimensions), np.float32)
        return np.vstack([empty, *(self._vectors(texts[first : first + _TEXTS_A_ROUND]) for first in rounds)])

    def encode_pages(self, tables: Iterable[pa.Table]) -> np.ndarray:
        """A row for each page, from its title and the start of its main text. The tables have `PAGE_COLUMNS`."""
        return self.encode([text for table in tables for text in page_texts(table)])

    def keys_of(self, texts: Sequence[str]) -> list[int]:
        """Under which their vectors are stored."""
        return [id_of(f"{self.fingerprint} {_start_of(text)}".encode()) for text in texts]

    def _vectors(self, texts: Sequence[str]) -> np.ndarray:
        texts, keys = list(map(_start_of, texts)), self.keys_of(texts)
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in (self._stored or ())}
        found = dict(zip(new, self._run_model(list(new.values())), strict=True))
        self.used.update(keys)
        self.newly_encoded += len(new)
        if self._stored is not None:
            if found:
                self._stored.add(pa.table([list(found), list(found.values())], schema=VECTORS))
                self._stored.flush()  # A run that is stopped keeps what it has done.
            for rows in self._stored.scan(set(keys) - found.keys()):
                found.update(zip(rows["vector_id"].to_pylist(), rows["vector"].to_pylist(), strict=True))
        vectors = np.frombuffer(b"".join(found[key] for key in keys), "<f4").reshape(len(keys), -1)
        return vectors * np.array([[bool(text)] for text in texts])

    def _run_model(self, texts: list[str]) -> list[bytes]:
        if not texts:
            return []
        from joblib import Parallel, delayed

        self._progress(f"encoding: {self.newly_encoded:,} texts done")
        model = (self._name, self._project_folder, self.fingerprint)
        tasks = [texts[first : first + _TEXTS_A_TASK] for first in range(0, len(texts), _TEXTS_A_TASK)]
        parts: Any = Parallel(self._n_jobs, prefer="threads")(delayed(_encode)(*model, task) for task in tasks)
        return [vector for part in parts for vector in part]


def page_texts(table: pa.Table) -> list[str]:
    """What the encoder reads of each page."""
    titles = pc.utf8_slice_codeunits(table["title"], 0, _MAX_TITLE_CHARACTERS).to_pylist()
    texts = pc.utf8_slice_codeunits(table["main_text"].fill_null(""), 0, _MAX_CHARACTERS).to_pylist()
    return [f"{title}\n{text}" for title, text in zip(titles, texts, strict=True)]


def _start_of(text: str) -> str:
    return text[:_MAX_CHARACTERS].strip()


_loaded: dict[str, Model] = {}
"""The one model of this process, which may be a Dask worker, by its fingerprint."""
_lock = threading.Lock()


def _encode(name: str, project_folder: Path, fingerprint: str, texts: list[str]) -> list[bytes]:
    try:
        with _lock:
            if fingerprint not in _loaded:
                _loaded.clear()
                _loaded[fingerprint] = load_model(_same_files(name, project_folder, fingerprint))
            model = _loaded[fingerprint]
        return [_unit(model(text)).astype("<f4").tobytes() for text in texts]
    except UserError:
        raise
    except Exception as error:  # These libraries raise plain Exceptions for a damaged file.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f'[topics] encoder: "{name}" cannot be run ({type(error).__name__}: {cause}). Get the model again, or '
            "choose another one."
        ) from error


def _same_files(name: str, project_folder: Path, fingerprint: str) -> ModelFiles:
    files = find_model(name, project_folder)
    if files.fingerprint != fingerprint:
        raise UserError(f'[topics] encoder: a worker has another version of "{name}", in {files.folder}. Replace it.')
    return files


def _unit(vector: np.ndarray) -> np.ndarray:
    """A vector with no direction becomes zeros."""
    length = np.linalg.norm(vector.astype(np.float64))
    return vector / length if 0 < length < np.inf else np.zeros_like(vector)
