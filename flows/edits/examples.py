"""The labelled edits that a project learns from: those of the last training file, and those of labels/edits.csv."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...crawler.sources.wikis.files import open_edits
from ...crawler.sources.wikis.source import batches, storable_name
from ...features.edits.edit import SCHEMA, Edit, as_table
from ...features.edits.evidence import diffs_of, with_revision_measures
from ...features.edits.word_lists import WordLists
from ...store.edits import open_store
from ...store.files import replacing
from ...store.project import ProjectFolder
from ...store.user_files.edit_labels import EditLabels
from ..settings.vandalism import VandalismSettings

MAX_OF_A_CLASS = 10_000

# `weight` restores the true rate of vandalism. It is 0 for an edit that came through the review queue.
EXAMPLES = SCHEMA.append(pa.field("wiki", pa.string()))


def examples_file(project: ProjectFolder) -> Path:
    return project.edits / "examples.parquet"


def kept_examples(project: ProjectFolder) -> pa.Table:
    path = examples_file(project)
    return pq.ParquetFile(path).read().cast(EXAMPLES) if path.exists() else EXAMPLES.empty_table()


def keep_examples(project: ProjectFolder, examples: pa.Table) -> None:
    with replacing(examples_file(project)) as scratch:
        pq.write_table(examples, scratch, compression="zstd")


def erase_examples(project: ProjectFolder, is_forgotten: Callable[[str], bool]) -> bool:
    """Removes the examples of the wikis whose name passes the test. Returns whether there were any."""
    examples = kept_examples(project)
    if wikis := list(filter(is_forgotten, examples["wiki"].unique().to_pylist())):
        keep_examples(project, examples.filter(~pc.field("wiki").isin(wikis)))
    return bool(wikis)


def file_examples(
    path: Path, wiki: str | None, settings: VandalismSettings, labels: EditLabels, lists: WordLists
) -> tuple[pa.Table, str]:
    """A bounded sample of the file's labelled edits, and a sentence on where the labels came from."""
    with open_edits(path, settings.namespaces, settings.reads_whole_revisions, with_labels=True) as source:
        wiki, left_out = storable_name(wiki or "") or source.wiki, Counter[str]()

        def labelled() -> Iterator[Edit]:
            for edit in source.edits:
                if edit.old_text is None:
                    left_out["whose text is hidden or missing"] += 1
                elif edit.label is None and labels.of(wiki, edit.edit_id) is None:
                    left_out["with no label"] += 1
                else:
                    yield edit

        edits = _measured(labelled(), lists) if settings.reads_whole_revisions else labelled()
        sample = as_table(_sample(edits, lambda edit: labels.of(wiki, edit.edit_id)))
    summary = f"{path.name}: labels from {'its reverts, which are weak' if source.weak_labels else 'its label column'}"
    summary += "".join(f"; left out {count:,} {reason}" for reason, count in (left_out + source.skipped).items())
    return sample.append_column("wiki", pa.array([wiki] * len(sample), pa.string())), summary + "."


def _measured(edits: Iterable[Edit], lists: WordLists) -> Iterator[Edit]:
    for batch in batches(edits):
        table = as_table(batch)
        measures = with_revision_measures(table, diffs_of(table, lists), lists)["in_revision"].to_pylist()
        for edit, values in zip(batch, measures, strict=True):
            edit.revision, edit.in_revision = None, values
            yield edit


def _sample(edits: Iterable[Edit], own_label: Callable[[Edit], bool | None]) -> list[Edit]:
    """Of each class, the edits whose ids hash highest, weighted to represent the rest. Hand-labelled ones all stay."""
    heaps: dict[bool | None, list[tuple[bytes, int, Edit]]] = {False: [], True: [], None: []}
    totals = Counter[bool | None]()
    for position, edit in enumerate(edits):
        kind = edit.label if own_label(edit) is None else None
        totals[kind] += 1
        entry = (hashlib.blake2b(edit.edit_id.encode(), digest_size=8).digest(), position, edit)
        (heapq.heappush if kind is None or len(heaps[kind]) < MAX_OF_A_CLASS else heapq.heappushpop)(heaps[kind], entry)
    for kind, heap in heaps.items():
        for _, _, edit in heap:
            edit.weight = (edit.weight or 1) * totals[kind] / len(heap)
    return [edit for _, _, edit in sorted((entry for heap in heaps.values() for entry in heap), key=lambda e: e[1])]


def with_own_labels(project: ProjectFolder, examples: pa.Table, labels: EditLabels) -> tuple[pa.Table, list[str]]:
    """Lets labels/edits.csv overrule the examples and add stored edits to them. Also gives notes on unused labels."""
    rows = examples.to_pylist()
    present = {(row["wiki"], row["edit_id"]) for row in rows}
    wanted = labels.of_wiki_edits()
    with open_store(project) as store:
        stored = store.with_contents(sorted({edit_id for _, edit_id in wanted}))
        rows += [
            row | {"weight": 0.0}
            for row in stored
            if (row["wiki"], row["edit_id"]) not in present and row["old_text"] is not None
        ]
    matches = Counter[tuple[str, str]]()
    for row in rows:
        if (label := labels.of(row["wiki"], row["edit_id"])) is not None:
            row["label"] = label
            matches.update([(row["wiki"].lower(), row["edit_id"]), ("", row["edit_id"])])
    notes = list(labels.conflicts)
    for ids, problem in (
        ([key[1] for key in wanted if not matches[key]], "name edits whose text the project doesn't hold"),
        ([key[1] for key in wanted if matches[key] > 1], "match edits of several wikis, because `wiki` is missing"),
    ):
        if ids:
            notes.append(f"Labels in labels/edits.csv that {problem}: {len(ids):,} ({', '.join(ids[:3])}).")
    return pa.Table.from_pylist([row for row in rows if row.get("label") is not None], EXAMPLES), notes
