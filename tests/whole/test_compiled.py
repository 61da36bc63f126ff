"""Kernels are compiled once, ahead of their first call, and also where nothing can be saved."""

import fcntl
import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from kit import page, prose, write_warc

from crawl_classify.models.common import compiled

_MODULE = """
import numpy as np
from crawl_classify.models.common.compiled import Vector, kernel

@kernel
def last(values: Vector[np.int32]) -> int:
    return values[-1]
"""

_RUN = """
import json, sys
from crawl_classify.api import Project
from crawl_classify.features.documents.parse import parse
from crawl_classify.models.common import compiled

def signatures():
    return {each.__name__: len(compiled._dispatcher(each).signatures) for each in compiled._KERNELS}

def note(text):
    if not text.startswith("crawl") and not after_crawl:
        after_crawl.update(signatures())

# The parser may hold a kernel's lock at that moment, and the run would then leave the kernel to it.
prepare = compiled._Kernel.prepare
compiled._Kernel.prepare = lambda kernel, wait: prepare(kernel, wait=True)

after_crawl = {}
Project(sys.argv[1]).run(warc=sys.argv[2], on_progress=note)
parse("<h1>A title</h1><p>Some <a href=x>text</a>" + " " * 100_000)
late = [name for name, count in signatures().items() if count > after_crawl.get(name, 0)]
print(json.dumps([late, "sklearn" in sys.modules]))
"""


@pytest.fixture
def last(tmp_path, monkeypatch):
    (tmp_path / "own_kernel.py").write_text(_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(compiled, "_KERNELS", [])
    yield importlib.import_module("own_kernel").last
    del sys.modules["own_kernel"]


def test_a_kernel_is_left_to_the_process_that_holds_its_lock(last):
    dispatcher = compiled._dispatcher(last)
    with Path(dispatcher.stats.cache_path, "own_kernel.last.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert (compiled.compile_kernels(wait=False), dispatcher.signatures) == (False, [])
    assert compiled.compile_kernels(wait=False)
    assert (last(np.arange(3, dtype=np.int32)), len(dispatcher.signatures)) == (2, 1)


def test_a_kernel_runs_where_no_folder_can_be_written(last, tmp_path, monkeypatch):
    # Files in the folders' places stop root too.
    shutil.rmtree(blocked := tmp_path / "__pycache__", ignore_errors=True)
    blocked.touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    assert not compiled.compile_kernels(wait=True)
    assert (last(np.arange(3, dtype=np.int32)), compiled._dispatcher(last).stats.cache_path) == (2, None)


def test_a_run_needs_no_kernel_that_was_not_compiled_during_its_crawl(project):
    """If this fails, correct the kernel's annotations, or add its module to flows/stages/crawl/start_up.py."""
    rows = [(f"http://{subject}.example/{number}", subject) for subject in "xy" for number in range(6)]
    project.write(project.topic_labels, "\n".join(["url,label", *map(",".join, rows)]))
    pages = {url: page(url, *dict(rows), text=prose(url, 60, subject)) for url, subject in rows}
    command = [sys.executable, "-Pc", _RUN, project.folder, write_warc(project.folder / "a.warc", pages)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    late_kernels, has_loaded_scikit_learn = json.loads(done.stdout)
    assert late_kernels == []
    assert not has_loaded_scikit_learn, "its import is a fifth of a small run"
