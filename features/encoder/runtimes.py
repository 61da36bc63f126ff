"""Runs a model with ONNX Runtime, or else with sentence-transformers.

One text is encoded at a time, on one thread. So its vector depends neither on other texts nor on the number of cores.
"""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .model_files import MAX_TOKENS, ModelFiles, pooling_of, read_config

Model = Callable[[str], np.ndarray]
"""Several threads may call it at once."""


def load_model(files: ModelFiles) -> Model:
    return _onnx_model(files.folder, files.onnx) if files.onnx else _torch_model(files.folder)


def _onnx_model(folder: Path, weights: Path) -> Model:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or it reports its use to Microsoft.
    import onnxruntime
    from tokenizers import Tokenizer

    config, pooling = read_config(folder / "sentence_bert_config.json"), pooling_of(folder)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    length = (
        config.get("max_seq_length")
        or (tokenizer.truncation or {}).get("max_length")
        or read_config(folder / "tokenizer_config.json").get("model_max_length", MAX_TOKENS)
    )
    positions = read_config(folder / "config.json").get("max_position_embeddings", MAX_TOKENS)
    tokenizer.enable_truncation(min(length, positions, MAX_TOKENS))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    names = [given.name for given in session.get_inputs()]

    def encode(text: str) -> np.ndarray:
        (tokens,) = tokenizer.encode_batch([text.lower() if config.get("do_lower_case") else text])
        known = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        known["position_ids"] = list(range(len(tokens.ids)))
        output = np.asarray(session.run(None, {name: np.array([known[name]], np.int64) for name in names})[0])[0]
        if output.ndim == 1:  # The model pools for itself.
            return output
        return output[0] if pooling == "cls" else output.mean(axis=0)

    return encode


def _torch_model(folder: Path) -> Model:
    # The tests' environment lacks these, since they take minutes to install.
    import torch  # pyright: ignore[reportMissingImports]
    from sentence_transformers import SentenceTransformer  # pyright: ignore[reportMissingImports]
    from transformers.utils.logging import disable_progress_bar  # pyright: ignore[reportMissingImports]

    disable_progress_bar()
    options = {"use_safetensors": True, "dtype": torch.float32}
    model = SentenceTransformer(
        str(folder), device="cpu", trust_remote_code=False, local_files_only=True, model_kwargs=options
    )
    if (model.max_seq_length or 0) > MAX_TOKENS:
        model.max_seq_length = MAX_TOKENS

    def encode(text: str) -> np.ndarray:
        torch.set_num_threads(1)
        return np.asarray(model.encode(text, show_progress_bar=False))

    encode("")  # The first call configures the tokenizer, which threads cannot do at once.
    return encode
