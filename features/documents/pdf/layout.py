"""Text with its place on a page. Positions are in points, from the corner where reading starts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class PdfWord(NamedTuple):
    text: str
    left: float
    right: float
    link: str | None = None


@dataclass(slots=True)
class TextRun:
    """Words on one baseline, with no wide gap between them."""

    words: list[PdfWord]
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    is_monospaced: bool
    number: int
    """Its place in the order of drawing."""


@dataclass
class TextRow:
    """The runs on one baseline, in the order of reading."""

    runs: list[TextRun]

    @cached_property
    def words(self) -> list[PdfWord]:
        return [word for run in self.runs for word in run.words]

    @cached_property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])

    @cached_property
    def widest(self) -> TextRun:
        """It gives the row's baseline and size."""
        return max(self.runs, key=lambda run: run.right - run.left)

    @cached_property
    def is_code(self) -> bool:
        return all(run.is_monospaced for run in self.runs)

    @property
    def left(self) -> float:
        return self.runs[0].left

    @property
    def right(self) -> float:
        return self.runs[-1].right


@dataclass
class PageLayout:
    runs: list[TextRun]
    height: float
    turned: list[TextRun]
    """Text that runs in another direction than the rest, such as the label of a chart's axis."""
    links: list[str]


def rows_of(runs: Iterable[TextRun]) -> list[TextRow]:
    """From the top. Raised and lowered text stays in its row."""
    groups: list[list[TextRun]] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if groups and run.baseline - (last := groups[-1][-1]).baseline < 0.55 * min(
            max(run.size, last.size), 1.5 * min(run.size, last.size)
        ):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [TextRow(sorted(group, key=lambda run: run.left)) for group in groups]
