"""An edit as every source gives it, and batches of edits as Arrow tables."""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import lru_cache

import pyarrow as pa

MAX_CHARACTERS = 20_000  # read and kept of each side of an edit; sizes still count the rest


@dataclass(slots=True)
class Edit:
    """None means unknown. The two texts are the changed lines only; `old_size` is the whole page's, in bytes."""

    edit_id: str
    old_text: str | None = None
    new_text: str | None = None
    title: str | None = None
    editor: str | None = None
    anonymous: bool | None = None
    comment: str | None = None
    timestamp: datetime | None = None
    old_size: int | None = None
    diff_url: str | None = None
    reverted: bool | None = None
    restores: bool | None = None  # puts back a revision that nobody had reverted
    label: bool | None = None  # True: vandalism
    weight: float | None = None
    record: Sequence[float] | None = None  # see history.RECORD
    revision: str | None = None  # the whole new text, where a model needs it
    in_revision: Sequence[float] | None = None  # what was measured on `revision`; see paper.REVISION_FEATURES
    old_characters: int = 0  # of `old_text` before it was cut
    new_characters: int = 0

    def set_texts(self, old_lines: bytes, new_lines: bytes) -> None:
        old, new = old_lines.decode(errors="replace"), new_lines.decode(errors="replace")
        self.old_text, self.old_characters = old[:MAX_CHARACTERS], len(old)
        self.new_text, self.new_characters = new[:MAX_CHARACTERS], len(new)


SCHEMA = pa.schema(
    {
        "edit_id": pa.string(),
        "old_text": pa.string(),
        "new_text": pa.string(),
        "title": pa.string(),
        "editor": pa.string(),
        "anonymous": pa.bool_(),
        "comment": pa.string(),
        "timestamp": pa.timestamp("us", "UTC"),
        "old_size": pa.int64(),
        "diff_url": pa.string(),
        "reverted": pa.bool_(),
        "restores": pa.bool_(),
        "label": pa.bool_(),
        "weight": pa.float64(),
        "record": pa.list_(pa.float32()),
        "revision": pa.string(),
        "in_revision": pa.list_(pa.float32()),
        "old_characters": pa.int64(),
        "new_characters": pa.int64(),
    }
)


def as_table(edits: Sequence[Edit]) -> pa.Table:
    return pa.table({field.name: [getattr(edit, field.name) for edit in edits] for field in fields(Edit)}, SCHEMA)


# MediaWiki's temporary accounts, and the masked addresses of its oldest histories.
_UNREGISTERED = re.compile(r"~\d{4}-[\d-]+|\d{1,3}\.\d{1,3}\.\d{1,3}\.xxx")


@lru_cache(maxsize=4096)
def is_anonymous(editor: str | None) -> bool | None:
    if not editor:
        return None
    if editor[0].isdigit() or ":" in editor:
        try:
            return bool(ipaddress.ip_address(editor))
        except ValueError:
            pass
    return bool(_UNREGISTERED.fullmatch(editor))
