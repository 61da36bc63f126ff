"""`search`"""

import sys
from difflib import get_close_matches
from inspect import signature
from typing import Annotated, Literal

from cyclopts import Parameter

from ..api import Project, SearchHit, UserError, printable
from .options import HERE, ProjectOption
from .rows import print_rows
from .terminal import bold, replace_missing_characters

_COLUMNS = ("url", "title", "score", "snippet", "topic", "cluster_name", "drop_reason")


def search(
    *words: Annotated[str, Parameter(allow_leading_hyphen=True)],
    project: ProjectOption = HERE,
    like: str | None = None,
    topic: list[str] | None = None,
    cluster: list[int] | None = None,
    host: list[str] | None = None,
    language: list[str] | None = None,
    kept: bool = False,
    where: str = "",
    limit: int = 10,
    format: Literal["text", "table", "csv", "json", "jsonl"] = "text",
) -> None:
    """Find pages by their words, or pages like another. The best come first, each with a snippet.

    Parameters
    ----------
    words
        What to look for. Case, accents and punctuation do not matter.
    like
        The address of a page. Gives the most similar pages; with WORDS, only those that match them.
    topic
        Only pages of this topic and its subtopics. May be given again.
    cluster
        Only pages of the cluster with this id. May be given again.
    host
        Only pages of this host and its subdomains. May be given again.
    language
        Only pages in this language, such as en. May be given again.
    kept
        Only pages that are kept: no spam, duplicates, noindex or off-topic pages.
    where
        Only pages that meet this SQL condition on the columns of `results` and `pages`.
    limit
        The most pages to show.
    format
        What to print.
    """
    if not words and like is None:
        raise UserError("Give the words to look for, or --like with the address of a page.")
    _refuse_mistyped_options(words)
    hits = Project(project).search(
        " ".join(words),
        like=like,
        topic=topic,
        cluster=cluster,
        host=host,
        language=language,
        kept=kept,
        where=where,
        limit=limit,
    )
    if format != "text":
        print_rows(_COLUMNS, [{name: getattr(hit, name) for name in _COLUMNS} for hit in hits], format)
    elif hits:
        replace_missing_characters()
        print("\n\n".join(_paragraph(rank, hit) for rank, hit in enumerate(hits, 1)))
    else:
        print("No page matches.", file=sys.stderr)


def _refuse_mistyped_options(words: tuple[str, ...]) -> None:
    """Words may start with hyphens, as in "git push --force", so a mistyped option would become one."""
    options = list(signature(search).parameters)[1:]
    for word in words:
        if word.startswith("--") and (near := get_close_matches(word[2:].partition("=")[0], options, 1, 0.8)):
            raise UserError(f"There is no option {word}. Did you mean --{near[0]}? To search for it, leave out the --.")


def _paragraph(rank: int, hit: SearchHit) -> str:
    def shown(text: str, is_bold: bool = False) -> str:
        return bold(printable(text)) if is_bold else printable(text)

    notes = ", ".join(filter(None, [hit.topic, hit.drop_reason and f"not kept: {hit.drop_reason}"]))
    lines = [
        shown(hit.title or "(no title)", True) + (shown(f"  [{notes}]") if notes else ""),
        shown(hit.url),
        "".join(shown(*piece) for piece in hit.pieces()),
    ]
    return f"{rank:2}. " + "\n    ".join(filter(None, lines))
