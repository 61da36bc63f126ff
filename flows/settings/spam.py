"""[spam]"""

from typing import Literal

from .section import Section


class SpamSettings(Section):
    model: Literal["auto", "heuristic", "boosting", "gp", "gp-ensemble"] = "auto"
    """With "auto", "boosting" is used if it beats "heuristic" on held-out labels. Or "gp", or "gp-ensemble"."""
    evolve_from: Literal["content-and-link", "link"] = "content-and-link"
    """The features that gp_features is evolved from: "content-and-link" or "link"."""
    query_terms: str = ""
    """A file of search terms, the commonest first. Empty: the commonest words of titles and links are used."""
