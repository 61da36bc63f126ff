"""Prints rows in the formats that programs read, or as a table."""

import json
import shutil
import sys
from collections.abc import Sequence
from typing import Any, Literal

from ..api import table_text, write_csv


def print_rows(
    columns: Sequence[str], rows: Sequence[dict[str, Any]], format: Literal["table", "csv", "json", "jsonl"]
) -> None:
    chosen = [{name: row[name] for name in columns} for row in rows]
    if format == "table":
        print(table_text(columns, chosen, shutil.get_terminal_size().columns if sys.stdout.isatty() else None))
    elif format == "csv":
        write_csv([columns, *(list(row.values()) for row in chosen)])
    elif format == "json":
        print(json.dumps(chosen, indent=2))
    else:
        sys.stdout.writelines(f"{json.dumps(row)}\n" for row in chosen)
