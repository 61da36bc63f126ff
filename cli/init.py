"""`init`"""

import sys
from pathlib import Path

from ..api import Project


def init(folder: Path, /) -> None:
    """Make a project folder with commented settings. Files that exist are left as they are.

    Parameters
    ----------
    folder
        Where to make it.
    """
    seeds = Project(folder).init().paths.seeds
    print(f"Put your URLs in {seeds}, then: crawl-classify run --project {folder}", file=sys.stderr)
    print("To read an archive instead, add --warc FILE.", file=sys.stderr)
