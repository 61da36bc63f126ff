"""An answer that the review page sends, and the checked rows that it comes to."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from ...store.errors import UserError
from ...store.formulas import FORMULA
from ...store.urls import from_typed
from ...store.user_files import spam_labels
from ...store.user_files.descriptions import DESCRIPTIONS
from ...store.user_files.forgotten import entry_for
from ...store.user_files.topic_labels import meant_label
from .label_text import Cells
from .seed_text import ADDED, REFUSED

MAX_NAME_CHARACTERS = 200
MAX_DESCRIPTION_CHARACTERS = 2000
MAX_ITEMS = 1000
_VERDICTS = {"spam": ("spam", "nonspam"), "edits": ("vandalism", "regular"), "seeds": (ADDED,), "refusals": (REFUSED,)}
_FORMULA = re.compile(FORMULA)

LabelFileName = Literal["topics", "spam", "edits"]
File = Literal[LabelFileName, "descriptions", "seeds", "refusals"]


class Labelling(BaseModel):
    """One action of a person."""

    file: File
    items: list[str] = Field(min_length=1, max_length=MAX_ITEMS)
    """Pages, hosts, the ids of edits, or a topic to describe."""
    label: str
    """For a topic it is the description, and an empty one removes it."""
    besides: dict[str, str] = {}
    """Further items, each with a label of its own."""
    wiki: str = ""
    group: str = ""
    """The cluster or proposal that the answer is about. Such an answer never changes a label given by hand."""
    is_check: bool = False
    """The person looked at a page's label a second time, so it is not doubted again."""
    seen: dict[str, str] = {}
    """The labels that the page showed for items, "" for none. The answer is refused if the file has others now."""


def row_for(action: Labelling, item: str) -> Cells:
    """The cells that name an item, and its `label`."""
    return _item_cells(action, item) | {"label": _checked_label(action.file, action.besides.get(item, action.label))}


def _checked_label(file: File, typed: str) -> str:
    if file == "descriptions":
        return _checked_text(typed, "description", MAX_DESCRIPTION_CHARACTERS)
    if file == "topics":
        return _checked_name(typed)
    if typed not in _VERDICTS[file]:
        raise UserError(f"The label must be {' or '.join(_VERDICTS[file])}.")
    return typed


def _checked_name(typed: str) -> str:
    name = _checked_text(typed, "name", MAX_NAME_CHARACTERS)
    if not name.strip("/ "):
        raise UserError("A topic needs a name.")
    return meant_label(name)


def _checked_text(typed: str, what: str, max_characters: int) -> str:
    text = " ".join(typed.split())
    if len(text) > max_characters or not re.sub("[\u200c-\u200f\xad]", "", text).isprintable():
        raise UserError(f"A topic's {what} takes up to {max_characters:,} printable characters.")
    if _FORMULA.match(text):
        raise UserError(f"A spreadsheet would take a {what} that starts with {text[0]} for a formula. Change it.")
    return text


def _item_cells(action: Labelling, item: str) -> Cells:
    if action.file == "descriptions":
        if (topic := _checked_name(item)).startswith(DESCRIPTIONS.comments):
            raise UserError(f"A line that starts with {topic[0]} is a comment. Choose another name.")
        return {"topic": topic}
    if action.file == "edits":
        if all(text.strip() and text.isprintable() and not _FORMULA.match(text) for text in (item, action.wiki)):
            return {"edit_id": item, "label": "", "wiki": action.wiki}
    elif url := from_typed(item if "://" in item else f"http://{item}/"):
        if action.file == "refusals":
            return {"url": url if "://" in item else entry_for(item)}
        if action.file != "spam":
            return {"url": url}
        if "://" in item:
            return {"host": spam_labels.cell_for_page(url)}
        if host := spam_labels.target_of(url):
            return {"host": url if _FORMULA.match(host) else host}
    raise UserError(f"{item[:80]!r} cannot be written as a row of the label file.")
