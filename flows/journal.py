"""Failed runs. They publish nothing, so they wait here until a later run takes them into `runs`."""

import contextlib
import json
from datetime import UTC, datetime
from typing import Any

from ..store.files import read_json, write_private
from ..store.project import Project

_KEPT = 1000


def failed_runs(project: Project) -> list[dict[str, Any]]:
    return read_json(project.failures, [])


def record_failure(project: Project, run_id: int, started_at: datetime, message: str) -> None:
    times = {"started_at": started_at.isoformat(), "finished_at": datetime.now(UTC).isoformat()}
    rows = [*failed_runs(project)[-_KEPT:], {"run_id": run_id, "status": "failed", "message": message, **times}]
    with contextlib.suppress(OSError):  # The failure may be a full disk.
        write_private(project.failures, json.dumps(rows))
