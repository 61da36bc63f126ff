"""`explain`"""

import json
from typing import Annotated, Literal

from cyclopts import Parameter

from ..api import Project, explanation_paragraphs, printable
from .options import HERE, ProjectOption
from .terminal import bold, replace_missing_characters

_MARGIN = 11


def explain(
    url: str,
    /,
    *,
    project: ProjectOption = HERE,
    format: Literal["text", "json"] = "text",
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Say all that is known about a page or a host, and why; or why it is missing.

    Parameters
    ----------
    url
        An address, or only a host name, such as example.org.
    format
        What to print.
    as_json
        The same as --format json.
    """
    facts = Project(project).explain(url)
    if as_json or format == "json":
        print(json.dumps(facts, indent=2, default=lambda moment: moment.isoformat()))
        return
    replace_missing_characters()
    for heading, lines in explanation_paragraphs(facts):
        margin = bold(heading.ljust(_MARGIN))
        print(margin + ("\n" + " " * _MARGIN).join(map(printable, lines)))
