"""Finds a sentence-embedding model in a folder or on the Hugging Face hub, and reads how it is to be run."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from ...store.errors import UserError
from ...store.files import expand_home

Pooling = Literal["mean", "cls"]
MAX_TOKENS = 512
"""Some models take far more, but time and memory grow with the square of the length."""

_CONFIGURATION = ["*.json", "*.txt", "*.model"]
_ONNX = ["onnx/model.onnx", "model.onnx"]
_ONNX_WEIGHTS = [f"{name}{suffix}" for name in _ONNX for suffix in ("", "_data")]
_TORCH_WEIGHTS = ["*.safetensors"]  # Unlike the older *.bin files, these are no pickles.
_POOLINGS: dict[str, Pooling] = {
    "mean": "mean",
    "cls": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_cls_token": "cls",
}


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    onnx: Path | None
    """None if only PyTorch can run the model."""
    fingerprint: str
    """A hash of the weights and the configuration."""


def find_model(name: str, project_folder: Path) -> ModelFiles:
    """`name` is a folder, which may be relative to the project's, or else a name on the hub."""
    _require("huggingface_hub", "onnxruntime", "tokenizers")
    folder = project_folder / expand_home(name)
    if not folder.is_dir():
        if name.startswith((".", "/", "~")) or folder.exists():
            raise UserError(f"[topics] encoder: {folder} is no folder. Name the folder that has config.json.")
        folder = _from_hub(name if "/" in name else f"sentence-transformers/{name}", folder)
    if not _has_weights(folder):
        raise UserError(
            f'[topics] encoder: "{name}" is no sentence-embedding model that can be used. {folder} must have '
            "config.json, a tokenizer, and either onnx/model.onnx or model.safetensors."
        )
    if any(not kind.startswith("sentence_transformers.") for kind, _ in _modules(folder)):
        raise UserError(f'[topics] encoder: "{name}" needs code of its own, which is never run. Choose another model.')
    onnx = _onnx_file(folder)
    if not onnx:
        _require("sentence_transformers")
    return ModelFiles(folder, onnx, _fingerprint(folder, _ONNX_WEIGHTS if onnx else _TORCH_WEIGHTS))


def pooling_of(folder: Path) -> Pooling | None:
    """How the tokens' vectors become the text's. None if the model needs more than ONNX gives, such as a prompt."""
    paths = {kind.rpartition(".")[2]: path for kind, path in _modules(folder)}
    if not paths:
        return "mean"  # As sentence-transformers does with such a model.
    has_prompt = read_config(folder / "config_sentence_transformers.json").get("default_prompt_name")
    if has_prompt or paths.keys() - {"Normalize"} != {"Transformer", "Pooling"}:
        return None
    config = read_config(folder / paths["Pooling"] / "config.json")
    modes = config.get("pooling_mode") or [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    return _POOLINGS.get(modes if isinstance(modes, str) else "+".join(modes))


def read_config(path: Path) -> Any:
    """Empty if there is no such file."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise UserError(f"[topics] encoder: {path} is damaged ({error}). Get the model again.") from error


def _require(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UserError(
            "[topics] encoder needs the extra [embeddings]. Run `pip install '.[embeddings]'` in crawl-classify's "
            "folder, or remove the setting."
        )


def _from_hub(name: str, missing_folder: Path) -> Path:
    """The hub is asked only if its cache lacks the model, so the model stays the same from night to night."""
    with suppress(OSError, ValueError):
        if _has_weights(folder := _snapshot(name, local_files_only=True)):
            return folder
    try:
        return _snapshot(name, local_files_only=False)
    except UserError:
        raise
    except Exception as error:  # The hub's client lets those of its HTTP library through.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(
            f'[topics] encoder: "{name}" could not be downloaded from the Hugging Face hub ({cause}), and '
            f"{missing_folder} is no folder. Check the name and the connection. A private model needs HF_TOKEN."
        ) from error


def _snapshot(name: str, local_files_only: bool) -> Path:
    """Gets one kind of weights only, and gets it last: if the weights are there, so is all the rest."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    def get(patterns: list[str]) -> Path:
        wanted = ["config.json", *patterns]  # The client warns if no file matches.
        with disable_progress_bars():
            return Path(snapshot_download(name, allow_patterns=wanted, local_files_only=local_files_only))

    folder = get(_CONFIGURATION)
    return folder if pooling_of(folder) and _onnx_file(get(_ONNX_WEIGHTS)) else get(_TORCH_WEIGHTS)


def _modules(folder: Path) -> list[tuple[str, str]]:
    """The class and the subfolder of each step of a sentence-transformers model."""
    try:
        return [(str(module["type"]), str(module["path"])) for module in read_config(folder / "modules.json")]
    except (KeyError, TypeError) as error:
        raise UserError(f"[topics] encoder: {folder / 'modules.json'} is damaged. Get the model again.") from error


def _onnx_file(folder: Path) -> Path | None:
    can_run = pooling_of(folder) and (folder / "tokenizer.json").is_file()
    return next((folder / name for name in _ONNX if can_run and (folder / name).is_file()), None)


def _has_weights(folder: Path) -> bool:
    has_config = (folder / "config.json").is_file() or (folder / "modules.json").is_file()
    return has_config and bool(_onnx_file(folder) or _files(folder, _TORCH_WEIGHTS))


def _files(folder: Path, patterns: list[str]) -> list[Path]:
    parts = {folder, *(folder / path for _, path in _modules(folder))}
    return sorted({path for part in parts for pattern in patterns for path in part.glob(pattern) if path.is_file()})


def _fingerprint(folder: Path, weights: list[str]) -> str:
    digest = hashlib.sha256()
    for path in _files(folder, _CONFIGURATION + weights):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
