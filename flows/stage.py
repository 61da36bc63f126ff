"""Makes a function a stage: timed, in a transaction, and a task under Prefect."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import wraps
from typing import Concatenate

import duckdb

from ..store.errors import UserError
from ..store.memory import release_memory
from ..store.project import ProjectFolder
from ..store.wording import stage_name
from .context import Arguments, RunContext
from .runner import Result

Stage = Callable[Concatenate[RunContext, Arguments], Result]


def stage(
    transaction: bool = True, may_retry: bool = True
) -> Callable[[Stage[Arguments, Result]], Stage[Arguments, Result]]:
    """The function's name is the stage's. Its arguments are the context, then the results of earlier stages."""

    def decorate(function: Stage[Arguments, Result]) -> Stage[Arguments, Result]:
        name = function.__name__

        @wraps(function)
        def run_stage(run: RunContext, /, *inputs: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            def attempt() -> Result:
                run.notes[:] = [note for note in run.notes if note.stage != name]
                with disk_errors(run.project), run.db.transaction() if transaction else nullcontext():
                    result = function(replace(run, stage=name), *inputs, **kwargs)
                release_memory()
                repeated = run.reminders.repeated
                for note in run.notes:
                    if note.stage == name and note not in repeated:
                        run.runner.log(f"{stage_name(name)}: {note.text}")
                return result

            started_at = time.monotonic()
            run.runner.stage_started(name)
            result = run.runner.stage(name, attempt, inputs, may_retry)
            run.seconds[name] = time.monotonic() - started_at
            return result

        return run_stage

    return decorate


@contextmanager
def disk_errors(project: ProjectFolder) -> Iterator[None]:
    """Turns a full or read-only disk into a message."""
    try:
        yield
    except (OSError, duckdb.Error) as error:
        known = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
        if cause := next((text for text in map(os.strerror, known) if text in str(error)), None):
            raise UserError(
                f"Cannot write in {project.folder}: {cause}. The published results are whole. Fix that and run "
                "again: what was fetched is not fetched again."
            ) from error
        raise
