"""[clusters]"""

from typing import Literal

from .section import Section


class ClusterSettings(Section):
    model: Literal["auto", "bipartite"] = "auto"
    """One of "auto", "bipartite"."""
