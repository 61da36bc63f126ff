import os
import shutil
import signal
from contextlib import closing, nullcontext
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
import pytest
from hypothesis import settings
from kit import Folder, Web

from crawl_classify.crawler.workers import launching
from crawl_classify.crawler.workers.local import LocalWorkers
from crawl_classify.features.encoder.model_files import find_model
from crawl_classify.flows import lifecycle
from crawl_classify.flows.stages import clusters, report, search, spam, topics, vandalism
from crawl_classify.store import generations
from crawl_classify.store.database import Database

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
_OWN_ENVIRONMENT = dict(os.environ)
# A shell starts a background job with Ctrl-C ignored, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _proxy():
    """No test can reach another machine: every host but 127.0.0.1 is served by this proxy."""
    with closing(Web()) as web, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("PREFECT_")]:
            patch.delenv(name)
        quiet = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}
        for name, value in {
            "http_proxy": web.origin,
            "https_proxy": web.origin,
            "no_proxy": "127.0.0.1,localhost,::1",
            **quiet,
        }.items():
            patch.setenv(name, value)
        yield web


@pytest.fixture(scope="session", autouse=True)
def _quick_schema(tmp_path_factory):
    """Making the schema is a quarter of a small run. Runs in this process start from a copy of an empty database."""
    empty, attach, create = (
        tmp_path_factory.mktemp("empty") / "next.duckdb",
        generations._attach_tonight,
        Database.create_schema,
    )
    with duckdb.connect() as connection:
        attach(connection, empty)
        create(Database(connection.execute("USE tonight")))
    copied = []

    def attach_a_copy(connection, path):
        if not Path(path).exists():
            shutil.copyfile(empty, path)
            copied[:] = [connection]
        attach(connection, path)

    def create_unless_copied(database, views=True):
        if not (views and database.connection in copied):
            create(database, views)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generations, "_attach_tonight", attach_a_copy)
        patch.setattr(Database, "create_schema", create_unless_copied)
        yield


@pytest.fixture(scope="session")
def _workers(_proxy):
    with closing(LocalWorkers(2)) as workers:
        yield workers


@pytest.fixture(scope="session")
def download_model():
    """These downloads are the only requests of the tests that leave the machine, and the hub's client caches them."""
    from huggingface_hub import close_session

    def download(name):
        close_session()  # A session keeps the proxy settings that it started with.
        with mock.patch.dict(os.environ, _OWN_ENVIRONMENT, clear=True):
            find_model(name, Path.cwd())
        close_session()
        return name

    return download


@pytest.fixture(scope="session")
def encoder_name(download_model):
    return download_model("Xenova/all-MiniLM-L6-v2")


@pytest.fixture
def web(_proxy):
    """Set `web["http://a.example/"] = page("A")`."""
    _proxy.reset()
    return _proxy


@pytest.fixture
def project(tmp_path, _workers, monkeypatch):
    """Its runs share real worker processes with other tests, which saves their start-up."""
    monkeypatch.setattr(_workers, "stop_idle", lambda: None)
    monkeypatch.setattr(launching, "early_worker", nullcontext)
    workers_for = lifecycle.workers_for
    monkeypatch.setattr(
        lifecycle,
        "workers_for",
        lambda compute, runner: workers_for(compute, runner) if compute.model_fields_set else nullcontext(_workers),
    )
    return Folder(tmp_path / "project")


@pytest.fixture
def days(monkeypatch):
    """`days.pass_(n)` makes the runs of this process start n days later."""

    class Later(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + cls.ahead

        @classmethod
        def pass_(cls, days=1):
            cls.ahead += timedelta(days=days)

    monkeypatch.setattr(lifecycle, "datetime", Later)
    return Later


@pytest.fixture
def only_stages(monkeypatch):
    """Call it with the model stages that a test needs. The others, and the report, then do nothing."""

    def no_spam(run, crawled, pages):
        return spam.SpamResult(np.zeros(len(pages.corpus), bool), pages.corpus.is_original, frozenset(), [])

    def keep(*names):
        for module in (spam, topics, clusters, vandalism, search, report):
            if (name := module.__name__.rpartition(".")[2]) not in names:
                monkeypatch.setattr(module, name, no_spam if module is spam else lambda *_: None)

    return keep


@pytest.fixture
def backbone_only(only_stages):
    """For tests of crawling and storing."""
    only_stages()


@pytest.fixture
def vandalism_only(only_stages):
    only_stages("vandalism")
