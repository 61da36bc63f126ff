"""The `crawl-classify` command: arguments in, messages out."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from ..store.errors import UserError

# Each module is imported only when its command runs, and imports the heavy parts only inside its function.
COMMANDS = {
    "demo": ("demo:demo", "Run the whole product, offline, on a small bundled web."),
    "edits": ("edits:edits", "Find vandalism in wiki edits: score, train, watch."),
    "init": ("init:init", "Make a project folder with commented settings."),
    "run": ("run:run", "Refresh the results once."),
    "serve": ("serve:serve", "Start Prefect's server, the deployments and the nightly schedule."),
    "spam": ("spam:spam", "Train, evaluate and score spam models on a table of features."),
    "sql": ("sql:sql", "Query the results."),
    "explain": ("explain:explain", "Say all that is known about a page or host, or why it is missing."),
    "review": ("review:review", "Check and correct the results in your browser."),
    "export": ("export:export", "Write a dataset, a WARC archive, bookmarks, the link graph or a block list."),
}


def _version() -> str:
    from importlib.metadata import version

    return version("crawl-classify")


app = App(
    name="crawl-classify",
    help="Crawl from your seeds every night; query topics, spam, clusters and vandalism in DuckDB.",
    version=_version,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for _name, (_function, _help) in COMMANDS.items():
    app.command(f"{__name__}.{_function}", name=_name, help=_help)


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(50_000, 20, 20)  # Imports and runs make millions of objects and hardly any cycles.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments)
        sys.stdout.flush()
    except UserError as error:
        print(f"error: {printable(str(error))}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, RuntimeError) as error:
        if isinstance(error, RuntimeError) and str(error) != "Query interrupted":  # Ctrl-C, as DuckDB reports it
            raise
        print("Stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """A page's text must not command the terminal."""
    return text.translate(_CONTROLS)
