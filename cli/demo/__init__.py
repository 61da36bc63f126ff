"""`demo`"""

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
