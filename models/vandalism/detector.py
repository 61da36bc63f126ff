"""A fitted detector, and its file: arrays and a JSON header, so that it outlives library upgrades and runs no code."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from .evidence import Evidence, source_of
from .parts import BagScorer, Lexicon, Linear, Trees

FORMAT = 1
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
        return np.mean([member.log_odds(X) for member in self.members], axis=0)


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
        arrays: dict[str, Any] = {}

        def stored(part: Any) -> dict[str, Any]:
            key = str(len(arrays))
            arrays.update({f"{key}.{name}": values for name, values in vars(part).items()})
            return {"kind": type(part).__name__, "key": key}

        stacks = [
            {
                "names": stack.names,
                "scorers": {name: stored(part) for name, part in stack.scorers.items()},
                "lexicons": {name: stored(part) for name, part in stack.lexicons.items()},
                "members": [stored(part) for part in stack.members],
            }
            for stack in self.stacks
        ]
        header = {"format": FORMAT, "about": self.about, "calibration": asdict(self.calibration), "stacks": stacks}
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)

    @staticmethod
    def load(file: Path | IO[bytes]) -> "Detector":
        kinds = {kind.__name__: kind for kind in (BagScorer, Lexicon, Linear, Trees)}
        with np.load(file, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(f"it has format {header['format']}, and this version reads format {FORMAT}")

            def part(entry: dict[str, str]) -> Any:
                kind = kinds[entry["kind"]]
                return kind(*(arrays[f"{entry['key']}.{array.name}"] for array in fields(kind)))

            stacks = [
                Stack(
                    stack["names"],
                    {name: part(entry) for name, entry in stack["scorers"].items()},
                    {name: part(entry) for name, entry in stack["lexicons"].items()},
                    [part(entry) for entry in stack["members"]],
                )
                for stack in header["stacks"]
            ]
        return Detector(stacks, Calibration(**header["calibration"]), header["about"])


@cache
def shipped(name: str) -> Detector:
    """`edits` reads wiki edits; `pages` has never seen an editor, a comment or the text around an insertion."""
    return Detector.load(Path(__file__).parent / "shipped" / f"{name}.npz")
