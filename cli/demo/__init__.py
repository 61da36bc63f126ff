"""`demo`"""

import sys
from pathlib import Path


def demo(folder: Path = Path("demo-project"), /) -> None:
    """Run the whole product, offline, on a small bundled web: two nights, then what they found.

    Parameters
    ----------
    folder
        Where to make the demo's project. An earlier demo there is replaced.
    """
    from .tour import tour

    tour(folder)
    print(
        f"\nTry: {Path(sys.argv[0]).as_posix()} sql --project {folder} 'SELECT topic, count(*) FROM results GROUP BY ALL'"
    )
