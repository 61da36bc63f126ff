"""Where a run's shards, folds and populations go: this machine's cores, or a Dask cluster."""

import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from ..crawler.workers.dask_cluster import DaskWorkers
from ..crawler.workers.launching import stop_early_worker
from ..crawler.workers.local import LocalWorkers, Workers, usable_cores
from ..models.common.parallel import BatchRunner
from ..store.errors import UserError
from ..store.model_store import MODEL_PACKAGES, source_hash
from .budget import MemoryBudget
from .runner import Runner
from .settings.operations import ComputeSettings

_CONNECT_WITHIN_S = 10
_MUST_AGREE = ("crawl-classify", "distributed", "numba", "numpy", "pyarrow", "scikit-learn", "scipy", "selectolax")


@contextmanager
def workers_for(settings: ComputeSettings, runner: Runner) -> Iterator[Workers]:
    if not settings.dask_address:
        with closing(LocalWorkers(MemoryBudget.of(settings).processes)) as workers:
            yield workers
        return
    from joblib import parallel_config

    stop_early_worker()
    with _connected(settings.dask_address, runner) as client, closing(DaskWorkers(client)) as workers:
        watch = _Watch(client, workers, settings)
        while not watch.look():
            runner.progress("waiting for a Dask worker")
            time.sleep(0.5)
        with watch.running(), client.as_current(), parallel_config(backend="dask", client=client):
            yield workers


def batch_runner_for(workers: Workers, budget: MemoryBudget) -> BatchRunner:
    if isinstance(workers, DaskWorkers):
        return BatchRunner(min(workers.count, budget.batches), workers.call)
    return BatchRunner(min(usable_cores(), budget.batches))


def _connected(address: str, runner: Runner) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # Of versions, which are checked below.
            return runner.dask_client(address, timeout=_CONNECT_WITHIN_S, set_as_default=False)
    except ImportError as error:
        raise UserError("[compute] dask_address needs Dask. Install crawl-classify with its extra: [dask]") from error
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address} ({str(error).partition(chr(10))[0]}). Start one, or remove "
            "[compute] dask_address to use this machine."
        ) from error


class _Watch:
    """Counts and checks the workers as they come and go. Dask itself would wait for ever for one."""

    def __init__(self, client: Any, workers: DaskWorkers, settings: ComputeSettings) -> None:
        self._client, self._workers, self._settings = client, workers, settings
        self._checked: set[str] = set()
        self._staffed_at = time.monotonic()
        self._over = threading.Event()

    def look(self) -> bool:
        address, patience_s = self._settings.dask_address, self._settings.dask_wait_s
        try:
            threads = self._client.nthreads()
        except (OSError, AttributeError) as error:  # A client whose scheduler is gone has none.
            raise UserError(f"The Dask scheduler at {address} stopped answering. Start it and run again.") from error
        if new := sorted(threads.keys() - self._checked):
            self._check(new)
        if threads:
            self._workers.count, self._staffed_at = sum(threads.values()), time.monotonic()
        elif time.monotonic() - self._staffed_at > patience_s:
            raise UserError(f"The Dask cluster at {address} had no worker for {patience_s:g} s. Start one.")
        return bool(threads)

    @contextmanager
    def running(self) -> Iterator[None]:
        failures: list[UserError] = []

        def keep_looking() -> None:
            try:
                while not self._over.wait(1):
                    self.look()
            except UserError as error:
                if not self._over.is_set():
                    failures.append(error)
                    self._workers.fail(error)
                    self._client.close()  # Ends the wait of a fold or population too.

        threading.Thread(target=keep_looking, daemon=True).start()
        try:
            yield
        except Exception as error:
            if not failures and not isinstance(error, UserError) and self._client.status != "running":
                self.look()
            if failures:
                raise failures[0] from None
            raise
        finally:
            self._over.set()

    def _check(self, addresses: list[str]) -> None:
        def ask() -> dict[str, str]:  # Local, so that it travels by value to a worker that lacks this package.
            import importlib

            return importlib.import_module(module).versions()

        module, ours = __name__, versions()
        for address, theirs in self._client.run(ask, workers=addresses, on_error="return").items():
            if isinstance(theirs, OSError):
                continue  # It died meanwhile.
            if isinstance(theirs, Exception):
                raise UserError(f"The Dask worker {address} cannot load crawl-classify ({theirs}). Install it there.")
            if differing := [
                f"{name} {theirs.get(name)} (here {own})" for name, own in ours.items() if theirs.get(name) != own
            ]:
                raise UserError(f"The Dask worker {address} has {', '.join(differing)}. Install the same versions.")
            self._checked.add(address)


@cache
def versions() -> dict[str, str]:
    code = source_hash("crawler", *MODEL_PACKAGES)
    return {name: version(name) for name in _MUST_AGREE} | {"crawl-classify code": code}
