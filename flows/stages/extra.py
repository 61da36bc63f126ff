"""The stage `extra`: the user's own functions, which may add tables to tonight's results."""

from collections.abc import Sequence
from dataclasses import replace

import duckdb

from ...store.errors import UserError, user_errors
from ...store.generations import custom_schema
from ...store.wording import listed
from ..context import RunContext
from ..stage import stage
from ..user_code import load_object
from .history import HistoryResult


@stage(transaction=False, may_retry=False)
def extra(run: RunContext, recorded: HistoryResult) -> HistoryResult:
    """A failure stops the run, except that of `forget`: a removal must not wait until the user's code works."""
    references = run.settings.pipeline.extra_stages
    try:
        _run_functions(run, references)
        run.note(f"ran {listed(references, 10)}")
    except UserError as error:
        if not run.request.erase:
            raise UserError(f"Nothing was published. {error}") from error
        run.attention(
            "the pages were erased, but the results have no tables of extra stages until you fix this and run "
            f"`crawl-classify run --no-crawl`. {error}"
        )
    return replace(recorded)  # A new object, so that Prefect's graph shows `publish` after this stage.


def _run_functions(run: RunContext, references: Sequence[str]) -> None:
    try:
        with custom_schema(run.db) as connect:
            for reference in references:
                run.runner.progress(reference)
                function = load_object(run.project.folder, reference)
                with connect() as connection, user_errors(f'The extra stage "{reference}" failed'):
                    function(connection)
    except duckdb.Error as error:
        raise UserError(f"What {listed(references)} created cannot be stored: {error}") from error
