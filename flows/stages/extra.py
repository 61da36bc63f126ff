"""The stage `extra`: the user's own functions, which may add tables to tonight's results."""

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
    references = run.settings.pipeline.extra_stages
    try:
        with custom_schema(run.db) as connect:
            for reference in references:
                run.runner.progress(reference)
                function = load_object(run.project.folder, reference)
                with (
                    connect() as connection,
                    user_errors(f'The extra stage "{reference}" failed, so nothing was published'),
                ):
                    function(connection)
    except duckdb.Error as error:
        raise UserError(
            f"What {listed(references)} created cannot be stored, so nothing was published: {error}"
        ) from error
    run.note(f"ran {listed(references, 10)}")
    return replace(recorded)  # A new object, so that Prefect's graph shows `publish` after this stage.
