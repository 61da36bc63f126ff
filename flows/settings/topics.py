"""[topics]"""

from typing import Literal

from .section import Section


class TopicSettings(Section):
    model: Literal["auto", "linear", "sae-lbp", "propagation"] = "auto"
    """One of "auto", "linear", "sae-lbp", "propagation"."""
