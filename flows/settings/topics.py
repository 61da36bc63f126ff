"""[topics]"""

from pydantic import Field, field_validator

from ..user_code import is_reference
from .section import Section, plain_name

_MODELS = ("auto", "linear", "sae-lbp", "propagation")


class TopicSettings(Section):
    model: str = "auto"
    """One of "auto", "linear", "sae-lbp", "propagation"; or any scikit-learn classifier, as "package.module:Class"."""
    encoder: str = ""
    """A sentence-embedding model: its name on the Hugging Face hub, or a folder. Needs the extra [embeddings]."""
    recall_weight: float = Field(1.0, ge=0.1, le=10)
    """How much more recall counts than precision when pages are refused as off-topic. 2 keeps more, and 0.5 fewer."""
    refused_share: float | None = Field(None, ge=0, le=0.5)
    """Replaces recall_weight: at most this share of a topic's pages is refused. With 0, only `none` labels refuse."""
    retrain_share: float = Field(0.1, ge=0, le=1)
    """Train again once this share of the pages is new, changed or gone. New labels or settings always retrain."""
    tag_weights: bool = True
    """For "sae-lbp": a term counts by the tag that it appears in."""
    autoencoder: bool = True
    """For "sae-lbp": a sparse auto-encoder learns the first layer."""
    adaptive_rate: bool = True
    """For "sae-lbp": the learning rate adjusts itself."""
    layerwise: bool = True
    """For "sae-lbp": the network grows one layer at a time."""

    @field_validator("model")
    @classmethod
    def _is_ours_or_a_class(cls, text: str) -> str:
        name = text.strip() if ":" in text else plain_name(text).replace("_", "-")
        if name not in _MODELS and not is_reference(name):
            raise ValueError(f'"{text}" is not one of {", ".join(_MODELS)}, or a classifier as "package.module:Class"')
        return name

    @property
    def classifier(self) -> str | None:
        """The user's own choice of classifier, if `model` names one."""
        return None if self.model in _MODELS else self.model
