"""Opens a file of edits by what it holds, whatever its name."""

import io
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ....features.edits.edit import Edit, as_table, is_anonymous
from ....features.edits.lines import changed_lines
from ....store.errors import UserError
from ....store.user_files import edit_table
from ....store.user_files.unpacking import UnpackedStream, open_file
from . import export
from .source import Source, batches, file_name


class EditBatch(NamedTuple):
    wiki: str
    edits: pa.Table
    skipped: Counter[str]  # since the last batch


@contextmanager
def open_edits(
    path: Path, namespaces: Collection[int] = (0,), whole_revisions: bool = False, with_labels: bool = False
) -> Iterator[Source]:
    """`whole_revisions` keeps each edit's whole new text, which only the paper's models read."""
    with open_file(path) as file:
        yield _source(file, path, namespaces, whole_revisions, with_labels)


def read_batches(
    file: io.BufferedReader, path: Path, namespaces: Collection[int], whole_revisions: bool
) -> Iterator[EditBatch]:
    """An open file's edits as tables. The last is empty, so that a file with no edits gives its name and counts too."""
    source = _source(file, path, namespaces, whole_revisions, with_labels=False)
    for edits in chain(batches(source.edits), [[]]):
        yield EditBatch(source.wiki, as_table(edits), source.skipped.copy())
        source.skipped.clear()


def _source(
    file: io.BufferedReader, path: Path, namespaces: Collection[int], whole_revisions: bool, with_labels: bool
) -> Source:
    signature = file.peek(8)[:8]
    if signature.startswith(b"7z\xbc\xaf"):
        raise UserError(f"{path} is a 7-Zip archive. Pipe it in: 7z x -so FILE | crawl-classify edits … /dev/stdin")
    stream = io.BufferedReader(UnpackedStream(file, str(path)))
    start = stream.peek(512).lstrip(edit_table.BLANK)
    if start.startswith(b"<"):
        return export.read_export(stream, str(path), namespaces, whole_revisions)
    skipped = Counter[str]()
    if signature.startswith(b"PAR1"):
        rows = edit_table.parquet_rows(path)
    elif start.startswith((b"{", b"[")):
        rows = edit_table.json_rows(stream, str(path))
    else:
        rows = edit_table.sheet_rows(stream, str(path), skipped)
    return Source(file_name(str(path)), edits_of(rows, whole_revisions, with_labels, skipped), skipped=skipped)


def edits_of(rows: edit_table.Rows, whole_revisions: bool, with_labels: bool, skipped: Counter[str]) -> Iterator[Edit]:
    """Edits from the rows of a user's table."""
    for row in edit_table.parse_rows(rows, with_labels, skipped):
        old, new = row.old_text, row.new_text
        old_lines, new_lines = changed_lines(old, new)
        # Texts that share lines are whole revisions. Others may be no more than the changed lines of a larger page.
        is_whole = b"\n" in old and len(old_lines.split()) < len(old.split())
        edit = Edit(
            row.edit_id,
            title=row.title,
            editor=row.editor,
            anonymous=is_anonymous(row.editor),
            comment=row.comment,
            timestamp=row.timestamp,
            old_size=len(old) if row.old_size is None and is_whole else row.old_size,
            label=row.label,
            weight=row.weight,
            revision=new.decode() if whole_revisions and is_whole else None,
        )
        edit.set_texts(old_lines, new_lines)
        yield edit
