"""The `crawl-classify` command: arguments in, messages out."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from ..store.errors import UserError

# Each module is imported only when its command runs.
COMMANDS = {
    "demo": ("demo:demo", "Run the whole product, offline, on a small bundled web."),
    "edits": ("edits:edits", "Find vandalism in wiki edits: score, train, watch."),
    "forget": ("run:forget", "Erase a host or a page from the results, the history and the store, and keep it out."),
    "init": ("init:init", "Make a project folder with commented settings."),
    "run": ("run:run", "Refresh the results once."),
    "serve": ("serve:serve", "Start Prefect's server, the deployments and the nightly schedule."),
    "spam": ("spam:spam", "Train, evaluate and score spam models on a table of features."),
    "sql": ("sql:sql", "Query the results."),
    "search": ("search:search", "Find pages by their words, or pages like another."),
    "classify": ("classify:classify", "Give the topic and the cluster of files or addresses, by the current models."),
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
    atexit.register(gc.freeze)  # A last collection of them all would only delay the exit.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments)
        sys.stdout.flush()
    except UserError as error:
        from ..api import printable

        print(printable("\n".join([f"error: {error}", *getattr(error, "__notes__", ())])), file=sys.stderr)
        return 1
    except (KeyboardInterrupt, RuntimeError) as error:
        if isinstance(error, RuntimeError) and str(error) != "Query interrupted":  # Ctrl-C, as DuckDB reports it
            raise
        print("Stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
