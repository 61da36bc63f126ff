"""`sql`"""

import csv
import json
import sys
from typing import Literal

from .options import HERE, ProjectFolder


def sql(query: str, /, *, project: ProjectFolder = HERE, format: Literal["table", "csv", "json"] = "table") -> None:
    """Query the results."""
    import duckdb

    from ..store.errors import UserError
    from ..store.project import Project
    from ..store.reading import open_results

    connection = open_results(Project(project))
    try:
        result = connection.sql(query)
        if format == "table":
            result.show(max_rows=100)
        elif format == "csv":
            csv.writer(sys.stdout).writerows([result.columns, *result.fetchall()])
        else:
            print(json.dumps([dict(zip(result.columns, row, strict=True)) for row in result.fetchall()], default=str))
    except duckdb.Error as error:
        raise UserError(str(error)) from error
