"""Imports point down, and the package holds all that it needs."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from crawl_classify.store.queries import SQL

ROOT = Path(__file__).parents[2]
LAYERS = ["cli", "api", "flows", "report", "crawler", "features", "models", "store"]
FOREIGN_TO_MODELS = {"scrapy", "duckdb", "selectolax", "bs4", "lxml"}


def imports(path, source=None):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(source or path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            within = package[: len(package) - node.level + 1] if node.level else ()
            yield [*within, *(node.module or node.names[0].name).split(".")][0]


def test_imports_point_down():
    for place, layer in enumerate(LAYERS):
        for path in (ROOT / layer).rglob("*.py"):
            forbidden = {*LAYERS[:place], "crawl_classify", *(FOREIGN_TO_MODELS if layer == "models" else ())}
            forbidden |= set() if "orchestration" in path.parts else {"prefect", "prefect_dask"}
            assert forbidden.isdisjoint(imports(path)), path


def test_the_commands_use_only_the_api():
    for path in (ROOT / "cli").rglob("*.py"):
        # `--help` loads cli/__init__.py alone, so that file takes UserError from where it is defined.
        source = path.read_text().replace("from ..store.errors import UserError\n", "")
        assert set(imports(path, source)) & set(LAYERS) <= {"cli", "api"}, path


def test_help_and_models_load_nothing_heavy():
    code = (
        "import sys, crawl_classify.cli as cli\ncli.main(['run', '--help'])\n"
        "from crawl_classify.api import *\nProject('.').paths\n"
        "assert not {'duckdb', 'numpy', 'pyarrow', 'pydantic'} & set(sys.modules)\n"
        "from crawl_classify.models import *\nassert not {'prefect', 'scrapy', 'duckdb'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_the_wheel_holds_every_file_of_the_source(tmp_path):
    source = tmp_path / "source"
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, source / layer, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {f"crawl_classify/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    code = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-Pc", code], cwd=source, check=True, capture_output=True)
    assert expected - set(zipfile.ZipFile(next(source.glob("dist/*.whl"))).namelist()) == set()


def test_every_import_is_declared_with_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    required, optional = (
        {canonicalize_name(need.name) for need in map(Requirement, lines) if ">=" in str(need.specifier)}
        for lines in (
            project["dependencies"],
            [line for name in ("dask", "browser", "onnx", "embeddings") for line in extras[name]],
        )
    )
    assert len(required) == len(project["dependencies"])
    # Python 3.14 has `compression`, and earlier versions have `backports` instead.
    ignored = {*sys.stdlib_module_names, *LAYERS, "compression", "backports"}
    distributions = packages_distributions()
    for layer in LAYERS:
        for path in (ROOT / layer).rglob("*.py"):
            for module in set(imports(path)) - ignored:
                assert (required | optional) & set(map(canonicalize_name, distributions.get(module, [module]))), path


def test_sql_lives_in_the_store_and_every_query_is_used():
    flows, features, store = (
        "\n".join(path.read_text() for path in (ROOT / layer).rglob("*.py")) for layer in ("flows", "features", "store")
    )
    names = set(re.findall(r'SQL\["(\w+)"\]', flows + features + store))
    assert {name for name in SQL if not name.endswith("_artifact")} == names
    assert not re.search(r"(?:FROM|UPDATE|INTO) (?:previous\.)?internal\.", flows + features)


def test_no_two_classes_share_a_name():
    paths = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    names = Counter(name for path in paths for name in re.findall(r"(?m)^class _?(\w+)", path.read_text()))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_two_queries_share_a_name():
    names = re.findall(r"(?m)^-- name: (\w+)", "\n".join(map(Path.read_text, ROOT.glob("store/queries/*.sql"))))
    assert len(names) == len(set(names)) > 0
