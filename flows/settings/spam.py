"""[spam]"""

from typing import Literal

from .section import Section


class SpamSettings(Section):
    model: Literal["auto", "gp", "gp-ensemble"] = "auto"
    """One of "auto", "gp", "gp-ensemble"."""
