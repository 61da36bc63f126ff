"""[clusters]"""

from typing import Literal

from pydantic import Field

from .section import Section


class ClusterSettings(Section):
    model: Literal["auto", "bipartite"] = "auto"
    """One of "auto", "bipartite". "auto" has nothing to set: the other settings belong to "bipartite"."""
    p: int = Field(3, ge=1, le=1000)
    """The links to a community's centres that each of its fans must have."""
    q: int = Field(3, ge=1, le=1000)
    """The links from a community's fans that each of its centres must have."""
    threshold: int = Field(3, ge=1, le=1000)
    """The link targets that a page must share with another to be gathered as a fan."""
    radius: float = Field(0.7, gt=0, lt=1)
    """DBSCAN's radius, as a cosine distance between pages' terms."""
    min_pages: int = Field(4, ge=1, le=1000)
    """The pages within that radius, itself included, that make a page a core page."""
    max_distance: float = Field(0.9, gt=0, lt=1)
    """A page further than this cosine distance from every centre is unclassified."""
    max_idf: float = Field(8.0, gt=0)
    """Terms are kept if log(pages / pages with the term) is at most this."""
