"""Collects all measures of a batch of edits, under the names that detectors use."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...models.vandalism.decisions import EditFacts
from ...models.vandalism.evidence import Evidence
from . import metadata, paper, style, wikitext
from .arrow import numbers
from .edit import MAX_CHARACTERS
from .edit_diffs import EditDiffs
from .history import RECORD
from .paper import Columns
from .word_lists import WordLists

BAG_TOKENS = 150  # of an insertion or a removal

# Each bag of inserted text, and the bag of the text before the edit that it is compared with.
LEXICONS = {f"inserted.{bag}": f"accepted.{bag}" for bag in ("words", "pairs", "grams")}
INSERTED_BAGS = ("inserted.words", "inserted.grams")
EDIT_BAGS = ("inserted.words", "change.novel_grams", "change.removed_words", "comment.words")
OPTIONAL_SOURCES = ("editor", "comment", "title", "size")
WIKI_SOURCES = ("markup", "record", "revision")  # what only real wikitext and histories give


def insertion_evidence(diffs: EditDiffs, for_training: bool = False) -> Evidence:
    """The evidence from the inserted text alone."""
    vocabulary, bags = diffs.vocabulary, {}
    texts = {"inserted": diffs.inserted.first(BAG_TOKENS)} | ({"accepted": diffs.old} if for_training else {})
    *grams, novel_grams = vocabulary.grams(*texts.values(), diffs.inserted[diffs.is_novel].first(BAG_TOKENS))
    for (source, tokens), own_grams in zip(texts.items(), grams, strict=True):
        bags[f"{source}.words"], bags[f"{source}.pairs"] = vocabulary.word_bag(tokens), vocabulary.pair_bag(tokens)
        bags[f"{source}.grams"] = own_grams
    bags["change.novel_grams"] = novel_grams
    return Evidence(_named("inserted", paper.inserted_text_features(diffs) | style.wording_features(diffs)), bags)


def edit_evidence(
    edits: pa.Table, diffs: EditDiffs, lists: WordLists, wiki_sources: bool = False, for_training: bool = False
) -> Evidence:
    column = {name: edits[name].combine_chunks() for name in edits.column_names}
    insertion = insertion_evidence(diffs, for_training)
    in_lines = paper.revision_features(diffs)
    comment_measures, comment_words = metadata.comment_features(column["comment"], lists)
    increment, old_size = diffs.new_length - diffs.old_length, numbers(column["old_size"])
    measures = (
        insertion.measures
        | _named("change", in_lines | {"size_increment": increment} | style.context_features(diffs))
        | _named("size", paper.size_features(increment, old_size))
        | _named("comment", comment_measures)
        | _named("editor", metadata.editor_features(column["editor"], column["anonymous"]))
        | _named("title", metadata.title_features(column["title"]))
    )
    if wiki_sources:
        increment = numbers(column["new_characters"]) - numbers(column["old_characters"])
        sizes = {"size_increment": increment} | paper.size_features(increment, old_size)
        measures |= _named("markup", wikitext.markup_features(*_texts(edits)) | sizes)
        measures |= _named("record", _unpacked(column["record"], RECORD))
        # Where the source gave only the changed lines, they are all there is of the revision.
        in_page = _unpacked(column["in_revision"], paper.REVISION_FEATURES)
        known = column["in_revision"].is_valid().to_numpy(zero_copy_only=False)
        measures |= _named("revision", {name: np.where(known, in_page[name], in_lines[name]) for name in in_page})
    removed_words = diffs.vocabulary.word_bag(diffs.removed.first(BAG_TOKENS))
    return Evidence(measures, insertion.bags | {"change.removed_words": removed_words, "comment.words": comment_words})


def edit_facts(edits: pa.Table) -> EditFacts:
    size, old, new = (numbers(edits[name]) for name in ("old_size", "old_characters", "new_characters"))
    return EditFacts(
        is_readable=pc.and_(edits["old_text"].is_valid(), edits["new_text"].is_valid()).to_numpy(),
        restores=numbers(edits["restores"]) == 1,
        is_housekeeping=numbers(pc.match_substring_regex(edits["new_text"], r"^\s*(#\pL+:?\s*\[\[|\{\{)")) == 1,
        page_bytes=size,
        old_bytes=np.maximum(old, numbers(pc.binary_length(edits["old_text"])) * np.maximum(old / MAX_CHARACTERS, 1)),
        old_characters=old,
        new_characters=new,
    )


def diffs_of(edits: pa.Table, lists: WordLists) -> EditDiffs:
    old_texts, new_texts = _texts(edits)
    uncut = [np.maximum(numbers(edits[f"{side}_characters"]) / MAX_CHARACTERS, 1) for side in ("old", "new")]
    return EditDiffs(old_texts.to_pylist(), new_texts.to_pylist(), lists, uncut)


def with_revision_measures(edits: pa.Table, diffs: EditDiffs, lists: WordLists) -> pa.Table:
    """Replaces each whole revision by the few numbers that need it, so that an edit is small enough to keep."""
    known = edits["revision"].is_valid().to_numpy()
    if not known.any():
        return edits
    measures = paper.revision_features(diffs, [text or "" for text in edits["revision"].to_pylist()], lists)
    values = np.column_stack([measures[name] for name in paper.REVISION_FEATURES]).tolist()
    replacements = {
        "in_revision": [row if is_known else None for row, is_known in zip(values, known, strict=True)],
        "revision": [None] * len(edits),
    }
    for name, cells in replacements.items():
        field = edits.schema.field(name)
        edits = edits.set_column(edits.schema.get_field_index(name), field, pa.array(cells, field.type))
    return edits


def paper_measures() -> list[str]:
    """The names of the paper's 28 features."""
    sources = {"anonymous": "editor", "comment_length": "comment", "size_increment": "markup", "size_ratio": "markup"}
    sources |= dict.fromkeys(paper.REVISION_FEATURES, "revision")
    return [f"{sources.get(name, 'inserted')}.{name}" for name in paper.FEATURES]


def _texts(edits: pa.Table) -> tuple[pa.Array, pa.Array]:
    return pc.fill_null(edits["old_text"], "").combine_chunks(), pc.fill_null(edits["new_text"], "").combine_chunks()


def _named(source: str, columns: Columns) -> Columns:
    return {f"{source}.{name}": np.asarray(values, np.float32) for name, values in columns.items()}


def _unpacked(lists: pa.Array, names: tuple[str, ...]) -> Columns:
    values = np.full((len(lists), len(names)), np.nan)
    values[lists.is_valid().to_numpy(zero_copy_only=False)] = numbers(lists.flatten()).reshape(-1, len(names))
    return dict(zip(names, values.T, strict=True))
