"""`review`"""

import os
import sys
import webbrowser

from .options import HERE, ProjectFolder


def review(*, project: ProjectFolder = HERE, port: int | None = None, no_browser: bool = False) -> None:
    """Serve the report on this machine, with keys and buttons that write labels.

    Parameters
    ----------
    port
        Default: 8750, or any free one if that is taken.
    no_browser
        Only print the address.
    """
    from ..flows.reviewing import review_app
    from ..report.review.server import listen, serve
    from ..store.project import Project

    app = review_app(Project(project))
    with listen(port) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"Reviewing at {address} (Ctrl-C stops; every label is saved as you give it)", file=sys.stderr)
        if sys.stderr.isatty() and not no_browser and _has_screen():
            webbrowser.open(address)
        serve(app, listener)


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform == "darwin" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
