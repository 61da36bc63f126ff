"""Failed runs and trials. The next night does not build on them, so they wait here to be taken into its `runs`."""

import contextlib
import json
from datetime import datetime
from typing import Any

from ..store.files import read_json, write_private
from ..store.project import ProjectFolder

_KEPT = 1000


def side_runs(project: ProjectFolder) -> list[dict[str, Any]]:
    return read_json(project.journal, [])


def erase_messages(project: ProjectFolder) -> None:
    """For `forget`, since an error may quote a page."""
    if rows := side_runs(project):
        erased = [row | {"message": "(forgotten)"} if row.get("message") else row for row in rows]
        write_private(project.journal, json.dumps(erased))


def record_side_run(project: ProjectFolder, row: dict[str, Any]) -> None:
    earlier = side_runs(project)[-_KEPT:]
    if all(other["run_id"] != row["run_id"] for other in earlier):
        with contextlib.suppress(OSError):  # The failure may be a full disk.
            write_private(project.journal, json.dumps([*earlier, row], default=datetime.isoformat))
