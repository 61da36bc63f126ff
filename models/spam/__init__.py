"""Classifiers of spam hosts, and their validation."""

from typing import Literal

ModelName = Literal["boosting", "gp", "gp-ensemble"]
