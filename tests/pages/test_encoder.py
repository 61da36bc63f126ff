"""The encoder, with a real model."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from kit import page

from crawl_classify.api import Project
from crawl_classify.features import encoder as encoders
from crawl_classify.features.encoder import Encoder, model_files
from crawl_classify.flows.stages import spam
from crawl_classify.store.errors import UserError
from crawl_classify.store.page_store import PageStore

TEXTS = {
    "http://a.example/": "Knead the dough, let it rise overnight and bake the loaf in a hot oven.",
    "http://b.example/": "Sourdough bread needs only flour, water, salt and a lively starter.",
    "http://c.example/": "The telescope showed the rings of Saturn and four moons of Jupiter.",
}
TRANSFORMER = {"type": "sentence_transformers.models.Transformer", "path": ""}
POOLING = {"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}


@pytest.fixture
def model_folder(encoder_name, project):
    """Makes a folder in the project with the model's files. Some may be replaced, or left out with None."""

    def make(name, changes=()):
        source, changes = model_files.find_model(encoder_name, Path.cwd()).folder, dict(changes)
        for file in {"config.json", "tokenizer.json", "onnx/model.onnx"} - changes.keys():
            (project.folder / name / file).parent.mkdir(parents=True, exist_ok=True)
            (project.folder / name / file).symlink_to(source / file)
        for file, content in changes.items():
            if content is not None:
                project.write(f"{name}/{file}", content if isinstance(content, str) else json.dumps(content))
        return name

    return make


def test_pages_are_encoded_once_and_erased_by_forget(project, web, encoder_name, backbone_only, monkeypatch):
    seen, no_spam = [], spam.spam

    def look(run, crawled, pages):
        seen.append(pages.corpus.embeddings(np.arange(len(pages.corpus))))
        return no_spam(run, crawled, pages)

    monkeypatch.setattr(spam, "spam", look)
    for url, text in TEXTS.items():
        web[url] = page("Notes", text=text)
    project.run(*TEXTS)
    assert seen.pop() is None

    project.set(topics={"encoder": encoder_name})
    assert "3 pages encoded" in project.run()
    first = seen.pop()
    assert np.linalg.norm(first, axis=1) == pytest.approx(1)
    assert first[0] @ first[1] > first[0] @ first[2] + 0.2

    with monkeypatch.context() as patch:
        patch.setattr(encoders, "_encode", None)
        assert "encoded" not in project.run()
    assert np.array_equal(seen.pop(), first)

    web["http://a.example/"] = page("Notes", text="A comet passes the Sun once in seventy years.")
    assert "1 page encoded" in project.run()

    def stored():
        return b"".join(path.read_bytes() for path in (project.page_store / "vectors").iterdir())

    assert first[2].tobytes() in stored()
    Project(project.folder).forget("c.example")
    assert first[1].tobytes() in stored()
    assert first[2].tobytes() not in stored()
    assert first[0].tobytes() not in stored()


def test_a_vector_depends_on_its_text_alone(encoder_name, tmp_path, monkeypatch):
    monkeypatch.setattr(encoders, "_TEXTS_A_TASK", 1)
    monkeypatch.setattr(encoders, "_TEXTS_A_ROUND", 4)
    texts = [*TEXTS.values(), "", "ラーメン \x00", "star " * 100_000, "star " * 200, ""]
    alone = Encoder(encoder_name, tmp_path, n_jobs=1)
    together = Encoder(encoder_name, tmp_path, PageStore(tmp_path).vectors, n_jobs=3).encode(texts)
    assert np.array_equal(together, np.vstack([alone.encode([text]) for text in texts]))
    assert np.array_equal(together[5], together[6])
    assert alone.encode([]).shape == (0, 384)


def test_a_folders_own_pooling_and_length_count(encoder_name, project, model_folder):
    texts = ["bread and butter for breakfast", "bread and butter among the stars"]
    usual = Encoder(encoder_name, project.folder).encode(texts)
    own = {"modules.json": [TRANSFORMER, POOLING], "1_Pooling/config.json": {"pooling_mode_mean_tokens": True}}
    short = Encoder(model_folder("short", own | {"sentence_bert_config.json": {"max_seq_length": 5}}), project.folder)
    assert np.array_equal(*short.encode(texts))
    assert np.array_equal(short.encode(["bread"]), Encoder(encoder_name, project.folder).encode(["bread"]))
    first_token = Encoder(model_folder("cls", own | {"1_Pooling/config.json": {"pooling_mode": "cls"}}), project.folder)
    assert first_token.fingerprint != short.fingerprint
    assert 0.2 < first_token.encode(texts)[0] @ usual[0] < 0.9


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the extra [embeddings], with PyTorch")
def test_a_model_with_no_onnx_file_gives_the_same_vectors(encoder_name, download_model, tmp_path, monkeypatch):
    texts = [*TEXTS.values(), ""] * 2
    expected = Encoder(encoder_name, tmp_path).encode(texts)
    monkeypatch.setattr(model_files, "_ONNX", [])
    monkeypatch.setattr(encoders, "_TEXTS_A_TASK", 1)
    name = download_model("sentence-transformers/all-MiniLM-L6-v2")
    found = Encoder(name, tmp_path, n_jobs=3).encode(texts)
    assert found == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(found, Encoder(name, tmp_path, n_jobs=1).encode(texts))


def test_mistakes_are_named_before_the_crawl(project, web, model_folder, monkeypatch):
    own_code = {"modules.json": [{"type": "custom.Model", "path": ""}], "custom.py": "", "model.safetensors": ""}
    mistakes = {
        "nobody/nothing": "could not be downloaded",  # The tests' proxy has no hub.
        "not a name": "could not be downloaded",
        "./missing": "is no folder",
        "seeds.csv": "is no folder",
        ".": "no sentence-embedding model",
        model_folder("no-weights", {"onnx/model.onnx": None}): "no sentence-embedding model",
        model_folder("cut", {"onnx/model.onnx": "version https://git-lfs"}): "cannot be run",
        model_folder("broken", {"modules.json": "[{"}): "is damaged",
        model_folder("own-code", own_code): "never run",
    }
    for name, message in mistakes.items():
        project.set(topics={"encoder": name})
        with pytest.raises(UserError, match=message):
            project.run("http://a.example/")
    monkeypatch.setattr(model_files, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r"extra \[embeddings\]"):
        project.run()
    assert not any("a.example" in url for url in web.asked)


def test_no_library_of_the_encoder_is_loaded_without_one():
    libraries = {"huggingface_hub", "onnxruntime", "tokenizers", "torch", "transformers"}
    code = f"import sys, crawl_classify.flows.pipeline\nassert not {libraries} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
