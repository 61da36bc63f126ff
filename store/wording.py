"""Counts, lists and names in messages."""

from collections.abc import Iterable

_STAGE_NAMES = {"features": "pages", "history": "results"}


def counted(number: int, noun: str) -> str:
    """The number and the noun, which is made plural if need be: "1 page", "1,200 pages"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith(('s', 'ch')) else 's'}"


def listed(names: Iterable[str], limit: int = 3) -> str:
    """The first few names: "a, b, c and 5 more"."""
    names = list(names)
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def percent(share: float) -> str:
    """Rounded, but never to 0% or 100%, which say "none" and "all"."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def stage_name(stage: str) -> str:
    """What a summary calls a stage."""
    return _STAGE_NAMES.get(stage, stage)
