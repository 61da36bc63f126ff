"""Rows reshaped for the report's charts and matrices."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..store.sql_text import identifier, literal
from ..store.wording import counted, percent
from .named_queries import Queries, Row
from .wording import DROP_NAMES, OUTCOME_NAMES

_MAX_MATRIX_TOPICS = 20
_MAX_CLUSTER_BARS = 16
_GOOD_YIELD = 0.25
_TASKS = ("topics", "clusters", "spam", "vandalism")
_COUNTS = ("labelled", "validated", "clusters", "reclustered")


class Cell(NamedTuple):
    pages: int
    is_right: bool


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    predicted: list[str]
    cells: list[list[Cell]]
    """A row for each label."""
    others: int
    """How many topics share the last row."""


def confusion(rows: list[Row]) -> Confusion:
    """The topics with the fewest labels are added up. A mistake between two of them is still shown as a mistake."""
    sizes: Counter[str] = Counter()
    for row in rows:
        sizes.update({row["predicted"]: 0})
        sizes[row["label"]] += row["pages"]
    named = sorted(name for name, _ in sizes.most_common(_MAX_MATRIX_TOPICS))
    places, rest, others = {name: place for place, name in enumerate(named)}, len(named), len(sizes) - len(named)
    pages: Counter[tuple[int, int]] = Counter()
    for row in rows:
        label, answer = str(row["label"]), str(row["predicted"])
        pages[places.get(label, rest), places.get(answer, rest + (label != answer))] += row["pages"]
    labels, predicted = [*named, "all others"], named + ["others, right", "others, wrong"] * bool(others)
    asked = sorted({line for line, _ in pages})
    cells = [[Cell(pages[line, column], line == column) for column in range(len(predicted))] for line in asked]
    return Confusion([labels[line] for line in asked], predicted, cells, others)


def metric_queries(queries: Queries) -> dict[str, str]:
    """For each task, a query with a row for each candidate model and a column for each figure that it has."""
    columns: dict[str, dict[str, list[float]]] = {task: {} for task in _TASKS}
    for row in queries.rows("metrics"):
        columns.setdefault(row["task"], {}).setdefault(row["metric"], []).append(row["value"])

    def column(metric: str, values: list[float]) -> str:
        is_count = (max(values) > 1 or metric.startswith(_COUNTS)) and all(value.is_integer() for value in values)
        return f",\n    max(value) FILTER (metric = {literal(metric)}){'::BIGINT' * is_count} AS {identifier(metric)}"

    return {
        f"{task}_metrics": queries.sql["candidates"].format(
            task=literal(task), figures="".join(column(*figure) for figure in figures.items())
        )
        for task, figures in columns.items()
    }


class Bar(NamedTuple):
    code: str | int
    words: str
    number: int


def bars(queries: Queries) -> dict[str, list[Bar]]:
    """The crawl's pages by hop and by verdict, and the addresses that gave no page by cause."""
    hops, verdicts, causes = ([tuple(row.values()) for row in queries.rows(n)] for n in ("hops", "verdicts", "causes"))
    return {
        "hops": [Bar(hop, f"hop {hop}" if hop else "hop 0, the seeds", pages) for hop, pages in hops],
        "verdicts": [Bar(code, DROP_NAMES.get(code) or code, pages) for code, pages in verdicts],
        "causes": [Bar(code, OUTCOME_NAMES.get(code) or code, addresses) for code, addresses in causes],
    }


def largest(clusters: list[Row]) -> list[Bar]:
    return [Bar(cluster["name"], cluster["name"], cluster["size"]) for cluster in clusters[:_MAX_CLUSTER_BARS]]


def yield_in_words(rounds: list[Row]) -> str:
    """The last round may have one page, so the end of the crawl is the rounds that hold its last fifth."""
    pages, share = rounds[-1]["pages_so_far"], rounds[-1]["share_so_far"]
    late = [row for row in rounds if row["pages_so_far"] > 0.8 * pages]
    late_share = sum(row["on_topic"] for row in late) / sum(row["pages"] for row in late)
    advice = (
        "If it stopped at [crawl] max_pages, a larger value is likely to find more."
        if late_share >= _GOOD_YIELD
        else "So new seeds may find more than a larger [crawl] max_pages would."
    )
    return (
        f"Of the {counted(pages, 'page')} that it chose, {percent(share)} looked on topic to it, "
        f"and {percent(late_share)} towards the end. {advice}"
    )


def charts(queries: Queries) -> dict[str, Any]:
    """What static/charts.js draws."""
    sizes = queries.rows("cluster_sizes")
    return {
        "clusters": queries.rows("map_clusters"),
        "pages": [list(row.values()) for row in queries.rows("map_pages")],
        "sizes": [row | {"started_at": f"{row['started_at']:%b %-d}"} for row in sizes],
        "rounds": queries.rows("yield") if queries.has_view("crawl_rounds") else [],
    }
