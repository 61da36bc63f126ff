"""A fitted detector of vandalism, which can be saved and loaded."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...store.model_file import read_model, write_model
from ..common.trees import Trees
from .evidence import Evidence, source_of
from .parts import BagScorer, Lexicon, Linear

_KINDS: dict[str, type] = {"BagScorer": BagScorer, "Lexicon": Lexicon, "Linear": Linear, "Trees": Trees}
NEVER = 2.0  # a threshold that no probability reaches


@dataclass(frozen=True)
class Stack:
    """Bags become measures through linear scorers and lexicons; the members then vote on all measures."""

    names: list[str]
    scorers: dict[str, BagScorer]
    lexicons: dict[str, Lexicon]
    members: list[Trees | Linear]

    def log_odds(self, evidence: Evidence) -> np.ndarray:
        measures = dict(evidence.measures)
        for name, scorer in self.scorers.items():
            measures[name] = scorer.score(evidence.bags[name])
        for name, lexicon in self.lexicons.items():
            measures |= {f"{name}_{kind}": values for kind, values in lexicon.familiarity(evidence.bags[name]).items()}
        X = matrix(measures, self.names)
        distinct = {id(member): member for member in self.members}  # A member with two votes is listed twice.
        votes = {key: member.log_odds(X) for key, member in distinct.items()}
        return np.mean([votes[id(member)] for member in self.members], axis=0)


def matrix(measures: dict[str, np.ndarray], names: Iterable[str]) -> np.ndarray:
    """The named measures as columns. Where a source's first measure is unknown, so are the rest."""
    first_of_source: dict[str, np.ndarray] = {}
    columns = []
    for name in names:
        first = first_of_source.setdefault(source_of(name), measures[name])
        columns.append((measures[name] + first * 0).astype(np.float32))
    return np.array(columns).T


@dataclass(frozen=True)
class Calibration:
    """Turns log-odds into a probability at the true rate of vandalism, and holds the thresholds on it."""

    slope: float
    intercept: float
    base_rate: float
    review_from: float
    vandalism_from: float

    def calibrated(self, log_odds: np.ndarray) -> np.ndarray:
        return np.clip(self.slope * log_odds + self.intercept, -30, 30)

    def probability(self, log_odds: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-self.calibrated(log_odds)))


@dataclass(frozen=True)
class Detector:
    stacks: list[Stack]
    calibration: Calibration
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def sources(self) -> set[str]:
        return {source_of(name) for stack in self.stacks for name in stack.names}

    def log_odds(self, evidence: Evidence) -> np.ndarray:
        return np.mean([stack.log_odds(evidence) for stack in self.stacks], axis=0)

    def probability(self, evidence: Evidence) -> np.ndarray:
        return self.calibration.probability(self.log_odds(evidence))

    def save(self, file: Path | IO[bytes]) -> None:
        stacks = [vars(stack) for stack in self.stacks]
        write_model(file, {"about": self.about, "calibration": vars(self.calibration), "stacks": stacks}, _KINDS)

    @staticmethod
    def load(file: Path | IO[bytes]) -> "Detector":
        header = read_model(file, _KINDS)
        stacks = [Stack(**stack) for stack in header["stacks"]]
        return Detector(stacks, Calibration(**header["calibration"]), header["about"])


@cache
def shipped(name: str) -> Detector:
    """`edits` reads wiki edits; `pages` has never seen an editor, a comment or the text around an insertion."""
    return Detector.load(Path(__file__).parent / "shipped" / f"{name}.npz")
