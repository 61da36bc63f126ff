"""Scores a batch of edits, and decides what each deserves."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...models.vandalism.detector import Detector
from ...models.vandalism.evidence import Evidence
from .arrow import numbers
from .blanking import blanking_floor
from .evidence import WIKI_SOURCES, changes_of, edit_evidence, with_revision_measures
from .markup import broken_markup, only_adds_markup
from .reasons import edit_reasons
from .word_lists import WordLists

UNREADABLE = "not scored: the text before or after the edit is hidden, deleted or not in the source"


@dataclass(frozen=True)
class Judge:
    detector: Detector
    lists: WordLists

    @property
    def reads_whole_revisions(self) -> bool:
        return "revision" in self.detector.sources

    def __call__(self, edits: pa.Table) -> pa.Table:
        """Adds `score`, `decision`, `reasons`, `inserted_text` and `removed_text`."""
        changes = changes_of(edits, self.lists)
        edits = with_revision_measures(edits, changes, self.lists)
        wiki_sources = not self.detector.sources.isdisjoint(WIKI_SOURCES)
        evidence = edit_evidence(edits, changes, self.lists, wiki_sources)
        unreadable = pc.or_(edits["old_text"].is_null(), edits["new_text"].is_null()).to_numpy()
        floor = blanking_floor(edits, evidence.measures)
        scores = np.maximum(self.detector.probability(evidence), floor).round(6)
        decisions = self._decisions(np.where(unreadable, -1, scores), floor, edits, evidence)
        flagged = np.flatnonzero(decisions != "ok")
        reasons = np.where(unreadable, UNREADABLE, "").astype(object)
        broken = broken_markup(*_texts(edits, flagged))
        reasons[flagged] = edit_reasons(changes, evidence.measures | {"blanking": floor}, flagged, broken)
        columns = {
            "score": pa.array(scores, mask=unreadable),
            "decision": pa.array(decisions.tolist(), pa.string()),
            "reasons": pa.array(reasons, pa.string()),
            "inserted_text": pa.array(changes.inserted_sample, pa.string()),
            "removed_text": pa.array(changes.removed_sample, pa.string()),
        }
        for name, column in columns.items():
            edits = edits.append_column(name, column)
        return edits

    def _decisions(self, scores: np.ndarray, floor: np.ndarray, edits: pa.Table, evidence: Evidence) -> np.ndarray:
        limits, measures = self.detector.calibration, evidence.measures
        review = scores >= limits.review_from
        # Restoring an accepted revision is never sure enough to act on, whatever words come back with it.
        vandalism = (scores >= limits.vandalism_from) & (numbers(edits["restores"]) != 1)
        # Being anonymous flags nothing alone: the edit must look suspect with its editor unknown too.
        anonymous = np.flatnonzero(review & (measures["editor.anonymous"] == 1))
        on_its_merits = np.maximum(self.detector.probability(evidence[anonymous].without("editor")), floor[anonymous])
        review[anonymous] &= on_its_merits >= limits.review_from
        vandalism[anonymous] &= on_its_merits >= min(0.5, limits.vandalism_from)
        # The corpus lost its markup, so there a new link looks the same as vandalism that was hidden in one.
        mild = np.flatnonzero(review & (scores < 0.5) & (measures["change.novel_vulgar"] == 0))
        review[mild] = np.logical_not(list(map(only_adds_markup, *(side.to_pylist() for side in _texts(edits, mild)))))
        return np.select([review & vandalism, review], ["vandalism", "review"], "ok")


def _texts(edits: pa.Table, rows: np.ndarray) -> list[pa.ChunkedArray]:
    return [edits[side].take(rows) for side in ("old_text", "new_text")]
