"""Shares `[compute] memory_gb` out. It decides how much runs at once and what spills to disk, never a result."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from ..crawler.workers.local import usable_cores
from ..store.errors import UserError
from ..store.project import ProjectFolder
from ..store.wording import counted
from .settings import load_settings
from .settings.operations import MIN_MEMORY_GB, ComputeSettings

_PARENT_GB, _WORKER_GB, _BATCH_GB = 1.0, 1.0, 0.5
_MIN_DATABASE_GB, _DATABASE_SHARE = 0.5, 1 / 40
_ANALYSIS_GB, _PAGE_GB = 1.3, 3.5e-6  # See docs/scaling.md.
_MACHINE_SHARE = 0.75
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class MemoryBudget(NamedTuple):
    memory_gb: float
    processes: int
    """That crawl and parse on this machine. They end before the analysis starts."""
    batches: int
    """How many batches of pages may be in memory at once."""
    database_gb: float

    @classmethod
    def of(cls, settings: ComputeSettings) -> Self:
        memory_gb = settings.memory_gb or max(_MACHINE_SHARE * _machine_gb(), MIN_MEMORY_GB)
        spare_gb = memory_gb - _PARENT_GB
        return cls(
            memory_gb,
            settings.processes or min(usable_cores(), int(spare_gb / _WORKER_GB)),
            max(int(spare_gb / 2 / _BATCH_GB), 1),
            max(_DATABASE_SHARE * memory_gb, _MIN_DATABASE_GB),
        )

    @property
    def report_gb(self) -> float:
        """For DuckDB once the results are published, when no batch is in memory any more."""
        return 2 * self.database_gb

    def export_gb(self) -> float:
        """For DuckDB in an export: half of what this process leaves free, since DuckDB does not count all it takes."""
        return max((self.memory_gb - psutil.Process().memory_info().rss / 1e9) / 2, self.report_gb)

    def check(self, pages: int) -> None:
        if (needed_gb := _ANALYSIS_GB + _PAGE_GB * pages) > self.memory_gb:
            raise UserError(
                f"Analysing {counted(pages, 'page')} takes about {needed_gb:.1f} GB, and [compute] memory_gb is "
                f"{self.memory_gb:.1f}. Raise it, or use fewer pages. What was fetched is not fetched again."
            )


def reader_gb(project: ProjectFolder) -> float:
    """For DuckDB in `export` and `review`, which also work while the settings have a mistake."""
    with suppress(UserError):
        return MemoryBudget.of(load_settings(project).compute).export_gb()
    return MemoryBudget.of(ComputeSettings.model_validate({})).export_gb()


def _machine_gb() -> float:
    sizes = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # There is no such limit.
            sizes.append(int(Path(path).read_text()))
    return min(sizes) / 1e9
