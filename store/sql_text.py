"""Text within SQL, for the statements that take no parameters. Imports nothing heavy, so that `sql` starts at once."""

from pathlib import Path


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
