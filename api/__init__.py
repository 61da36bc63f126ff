"""`Project`: all that the commands do, as plain Python. Each method imports its libraries when it is called."""

from ..flows.results import (
    Classification,
    EditScore,
    EditTraining,
    Erasure,
    ExportedFile,
    Note,
    RunSummary,
    TrainedSpamModel,
)
from ..report.printable import printable
from ..report.search.hits import SearchHit
from ..store.errors import UserError
from .project import Project
from .snapshot import Snapshot
from .text import explanation_paragraphs, table_text, write_csv

__all__ = [
    "Classification",
    "EditScore",
    "EditTraining",
    "Erasure",
    "ExportedFile",
    "Note",
    "Project",
    "RunSummary",
    "SearchHit",
    "Snapshot",
    "TrainedSpamModel",
    "UserError",
    "explanation_paragraphs",
    "printable",
    "table_text",
    "write_csv",
]
