"""The one exception whose message is meant for users."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_OWN_CODE = Path(__file__).parent.with_name("flows")


class UserError(Exception):
    """Says what was found, where, what was expected and what to do next. Shown without a traceback."""


@contextmanager
def user_errors(what_failed: str) -> Iterator[None]:
    """Turns an exception in the user's code into a UserError that says where it was raised."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        file = Path(place.filename)
        name = file.name if file.suffix else place.name  # Code that was sent to a worker has no file there.
        where = "" if file.is_relative_to(_OWN_CODE) else f" ({name}, line {place.lineno})"
        raise UserError(f"{what_failed}: {type(error).__name__}: {error}{where}") from error
