"""Measures a batch of wiki edits and applies a detector to it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...features.edits.evidence import WIKI_SOURCES, diffs_of, edit_evidence, edit_facts, with_revision_measures
from ...features.edits.wikitext import broken_markup, only_adds_markup
from ...features.edits.word_lists import WordLists
from ...models.vandalism.decisions import decide
from ...models.vandalism.detector import Detector
from ...models.vandalism.reasons import LIST_PHRASES, UNREADABLE, edit_reasons


@dataclass(frozen=True)
class EditPredictor:
    detector: Detector
    lists: WordLists

    def predict(self, edits: pa.Table) -> pa.Table:
        """Adds `score`, `decision`, `reasons`, `inserted_text` and `removed_text`."""
        diffs = diffs_of(edits, self.lists)
        edits = with_revision_measures(edits, diffs, self.lists)
        wiki_sources = not self.detector.sources.isdisjoint(WIKI_SOURCES)
        evidence, facts = edit_evidence(edits, diffs, self.lists, wiki_sources), edit_facts(edits)

        def texts(rows: np.ndarray) -> list[pa.ChunkedArray]:
            return [edits[side].take(rows) for side in ("old_text", "new_text")]

        def adds_markup(rows: np.ndarray) -> list[bool]:
            return list(map(only_adds_markup, *(side.to_pylist() for side in texts(rows))))

        scores, decisions, blanking = decide(self.detector, evidence, facts, adds_markup)
        flagged = np.flatnonzero(decisions != "ok")
        measures = {name: values[flagged] for name, values in evidence.measures.items()}
        measures |= {"blanking": blanking[flagged], "broken_markup": broken_markup(*texts(flagged))}
        reasons = np.where(facts.is_readable, "", UNREADABLE).astype(object)
        reasons[flagged] = edit_reasons(measures, diffs.listed_words(flagged, list(LIST_PHRASES)))
        columns = {
            "score": pa.array(scores, mask=~facts.is_readable),
            "decision": pa.array(decisions.tolist(), pa.string()),
            "reasons": pa.array(reasons, pa.string()),
            "inserted_text": pa.array(diffs.inserted_sample, pa.string()),
            "removed_text": pa.array(diffs.removed_sample, pa.string()),
        }
        for name, column in columns.items():
            edits = edits.append_column(name, column)
        return edits
